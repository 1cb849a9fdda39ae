// The options that the small examples share, and their `main`. CLI11 stays behind this header,
// since it is slow to compile.
//
//   CommandLine command("Fits a photograph.");
//   command.count("--steps", steps, "Training steps");
//   return command.run(argc, argv, [&](const strewn::Context& context) { fit(context, steps); });
#pragma once

#include <functional>
#include <memory>
#include <strewn/strewn.hpp>
#include <string>

namespace CLI {
class App;
}

namespace examples {

class CommandLine {
 public:
  explicit CommandLine(const std::string& description);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  // A name without dashes is a positional argument. The value that a variable holds is its default.
  void path(const char* name, std::string& value, const char* help, bool required = false);
  void count(const char* name, int64_t& value, const char* help, int64_t most = 1'000'000);
  void flag(const char* name, bool& value, const char* help);
  void length(const char* name, double& value, const char* help);

  // Parses, applies --seed, --threads and --device, and turns what `body` throws into a message.
  // Returns the exit status.
  int run(int argc, char** argv, const std::function<void(const strewn::Context&)>& body);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace examples
