// The command line of `strewn`. CLI11 is slow to compile, so it stays here and in job_options.cpp.
#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.hpp"
#include "job_options.hpp"
#include "text.hpp"

namespace command {
namespace {

int parse_and_run(int argc, char** argv) {
  Arguments arguments;
  int64_t threads = 0;
  std::string device = "cpu";
  Job job;
  std::function<void(const strewn::Context&)> chosen;

  CLI::App app(
      "Trains classifiers and recommenders on your tables. Inspects, runs, quantises and times "
      "models.",
      "strewn");
  app.set_version_flag("--version", stw_version());
  app.require_subcommand(0, 1);
  const auto add = [&](const char* name, auto* function, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&, function] {
      chosen = [&, function](const strewn::Context& context) { function(context, arguments); };
    });
  };
  const auto add_job = [&](const char* name, auto* function, auto* add_options, const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    add_options(*command, job);
    command->add_option("--threads", threads, "All by default")->check(from_one_to(1024));
    command->callback([&, command, function] {
      note_kind_flags(*command, job);
      chosen = [&, function](const strewn::Context& context) { function(context, job); };
    });
  };
  add_job("train", train, add_train_options, "Train a text classifier or a recommender on a table");
  add_job("evaluate", evaluate, add_evaluate_options, "Measure such a model beside a baseline");
  add_job("predict", predict, add_predict_options, "Label texts, or predict users' ratings");
  add_job("recommend", recommend, add_recommend_options, "List the best items for users");
  add_job("embed", embed, add_embed_options, "Turn texts into vectors");
  add("info", info, "Show the backends, the instruction set and the threads");
  CLI::App& inspecting = add("inspect", inspect, "List what a model or an archive holds");
  CLI::App& running = add("run", run, "Run a model once");
  CLI::App& quantizing = add("quantize", quantize, "Write a copy with tables of 8 or 4 bits");
  CLI::App& timing = add("bench", bench, "Measure a model's latency, and each operator's time");

  for (CLI::App* command : {&inspecting, &quantizing}) {
    command->add_option("file", arguments.file, "ONNX, safetensors, npz or npy")->required();
  }
  for (CLI::App* command : {&running, &timing}) {
    command->add_option("model", arguments.file, "An ONNX file")->required();
    command->add_option("inputs", arguments.inputs,
                        "NAME=1,2,3 or NAME=[[1,2],[3,4]] or NAME=FILE.npy, or an archive of them");
    command->add_option("--device", device, "Where to run, such as cuda")->capture_default_str();
  }
  for (CLI::App* command : {&running, &quantizing, &timing}) {
    command->add_option("--threads", threads, "All by default")->check(from_one_to(1024));
  }
  running.add_option("-o,--output", arguments.output, "Save to .npy, .npz or .safetensors");

  quantizing.add_option("-o,--output,output", arguments.output, "The file to write")->required();
  quantizing.add_option("--bits", arguments.bits, "For each value")
      ->check(CLI::IsMember({8, 4}))
      ->capture_default_str();
  quantizing.add_option("--table", arguments.tables, "Only this table; may be repeated")
      ->allow_extra_args(false);
  quantizing.add_option("--min-rows", arguments.min_rows, "Leave smaller tables as they are")
      ->check(from_one_to(INT64_MAX))
      ->capture_default_str()
      ->excludes("--table");

  timing.add_flag("--mapped", arguments.mapped, "Leave the weights in their file");
  timing.add_option("--batch", arguments.batch, "Each varying extent of inputs that are not given")
      ->check(from_one_to(1'000'000))
      ->capture_default_str();
  timing.add_option("--runs", arguments.runs, "A second's worth by default")
      ->check(from_one_to(10'000'000));

  try {
    app.parse(marked_arguments(argc, argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  if (app.get_subcommands().empty()) return app.exit(CLI::CallForHelp());

  const strewn::Context context;
  context.set_device(device);
  context.set_recording(false);
  context.check(stw_set_num_threads(context.get(), threads));
  chosen(context);
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  try {
    return command::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << command::printable(error.what()) << '\n';
    return 1;
  }
}
