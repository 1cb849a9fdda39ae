#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <iostream>

#include "unicode.hpp"

namespace examples {

CommandLine::CommandLine(const std::string& description) : app_(new CLI::App(description)) {}
CommandLine::~CommandLine() = default;

void CommandLine::path(const char* name, std::string& value, const char* help, bool required) {
  app_->add_option(name, value, help)->capture_default_str()->required(required);
}

void CommandLine::count(const char* name, int64_t& value, const char* help, int64_t most) {
  CLI::Option* option = app_->add_option(name, value, help)->check(CLI::Range(int64_t{1}, most));
  if (value > 0) option->capture_default_str();
}

void CommandLine::flag(const char* name, bool& value, const char* help) {
  app_->add_flag(name, value, help);
}

void CommandLine::length(const char* name, double& value, const char* help) {
  app_->add_option(name, value, help)->check([](const std::string& text) -> std::string {
    const double number = std::strtod(text.c_str(), nullptr);
    return number >= 1e-6 && number <= 1e6 ? "" : "this must be a number from 1e-6 to 1e6";
  });
}

int CommandLine::run(int argc, char** argv,
                     const std::function<void(const strewn::Context&)>& body) {
  try {
    int64_t seed = 0;
    int64_t threads = 0;
    std::string device = "cpu";
    app_->add_option("--seed", seed, "For the weights and the batches")->capture_default_str();
    count("--threads", threads, "How many threads; all by default", 1024);
    app_->add_option("--device", device, "Where to run, such as cuda")->capture_default_str();
    CLI11_PARSE(*app_, argc, argv)

    const strewn::Context context;
    context.set_device(device);
    context.set_seed(seed);
    context.check(stw_set_num_threads(context.get(), threads));
    body(context);
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << tools::printable(error.what()) << '\n';
    return 1;
  }
}

}  // namespace examples
