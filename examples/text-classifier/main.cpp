// The command line of the text classifier.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <strewn/strewn.hpp>
#include <string>

#include "commands.hpp"
#include "unicode.hpp"

namespace classifier {
namespace {

// A table of this many weights takes 8 GiB with its optimizer state.
constexpr int64_t kMaxWeights = int64_t{1} << 30;
constexpr int64_t kMaxCount = 1'000'000;

std::string utf8_problem(const std::string& text) {
  return tools::find_invalid_utf8(text) == std::string::npos ? "" : "this is not UTF-8 text";
}

// A NaN would pass any check of its range.
std::string nan_problem(const std::string& text) {
  return std::isnan(std::strtod(text.c_str(), nullptr)) ? "this is not a number" : "";
}

CLI::Option* add_count(CLI::App& command, const char* name, int64_t& value, const char* help,
                       int64_t min = 1, int64_t max = kMaxCount) {
  CLI::Option* option = command.add_option(name, value, help)->check(CLI::Range(min, max));
  return value >= min ? option->capture_default_str() : option;
}

void add_text_column(CLI::App& command, Columns& columns) {
  command.add_option("--text", columns.text, "The column of texts")
      ->capture_default_str()
      ->check(utf8_problem);
  command.add_flag("--literal-quotes", columns.literal_quotes, "Quotation marks are plain text");
}

void add_labelled_file(CLI::App& command, Arguments& arguments) {
  command.add_option("file", arguments.data_path, "A CSV or TSV file with a header")->required();
  add_text_column(command, arguments.columns);
  command.add_option("--label", arguments.columns.label, "The column of labels")
      ->capture_default_str()
      ->check(utf8_problem);
  add_count(command, "--hold-out", arguments.hold_out, "Measure on every Nth row alone", 2);
}

void add_training_files(CLI::App& command, Arguments& arguments) {
  add_labelled_file(command, arguments);
  command.add_option("--test", arguments.test_path, "Measure on this file")->excludes("--hold-out");
  command.add_flag("--char-grams", arguments.recipe.hashing.char_grams,
                   "Give the network pieces of words too");
  add_count(command, "--buckets", arguments.recipe.hashing.buckets, "Rows of the network's table",
            1, kMaxWeights);
}

void add_recipe(CLI::App& command, Arguments& arguments) {
  add_count(command, "--width", arguments.recipe.width, "Columns of the network's table", 1, 4096);
  add_count(command, "--epochs", arguments.options.epochs, "Passes over the data");
  add_count(command, "--batch", arguments.recipe.batch_size, "Texts in a step of the network", 1,
            16384);
  command
      .add_option("--learning-rate", arguments.recipe.learning_rate, "The network's Adagrad rate")
      ->capture_default_str()
      ->check(nan_problem)
      ->check(CLI::Range(1e-6, 100.0));
}

int run(int argc, char** argv) {
  Arguments arguments;
  arguments.model_path = std::filesystem::path(argv[0]).replace_filename("wordnet.safetensors");
  int64_t threads = 0;
  std::string device = "cpu";
  auto* chosen = run_demo;

  CLI::App app("Trains a text classifier on a CSV or TSV file, and applies it.");
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, const char* help, auto* function) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    add_count(command, "--threads", threads, "How many threads; all by default", 1, 1024);
    command.callback([&chosen, function] { chosen = function; });
    return command;
  };

  CLI::App& train = add_command("train", "Train a model and save it", run_train);
  add_training_files(train, arguments);
  add_recipe(train, arguments);
  train.add_flag("--distributed", arguments.distributed,
                 "Share the work and the table among mpirun's ranks");
  CLI::App& eval = add_command("eval", "Measure a model's accuracy", run_eval);
  add_labelled_file(eval, arguments);
  CLI::App& predict = add_command("predict", "Classify texts", run_predict);
  predict.add_option("texts", arguments.texts, "The texts")->check(utf8_problem);
  predict.add_option("--file", arguments.data_path, "A CSV or TSV file of texts")
      ->excludes("texts");
  add_text_column(predict, arguments.columns);
  add_count(predict, "--top", arguments.top, "Labels for each text");
  CLI::App& features = add_command("features", "Save the hashed texts", run_features);
  add_training_files(features, arguments);
  features.add_option("--output", arguments.features_path, "The file to write")->required();
  CLI::App& wordnet = add_command("wordnet", "Print WordNet's definitions as CSV", run_wordnet);
  CLI::App& demo = add_command("demo", "Train on WordNet; the default", run_demo);
  demo.add_option("--model", arguments.model_path, "The model file")->capture_default_str();

  for (CLI::App* command : {&train, &eval, &predict}) {
    command->add_option("--model", arguments.model_path, "The model file")->required();
  }
  for (CLI::App* command : {&app, &train, &eval, &predict, &demo}) {
    command->add_option("--device", device, "Where to train, such as cuda")->capture_default_str();
  }
  for (CLI::App* command : {&train, &demo}) {
    command->add_option("--seed", arguments.options.seed, "For the weights and the order")
        ->capture_default_str();
  }
  for (CLI::App* command : {&wordnet, &demo}) {
    command->add_option("--dictionary", arguments.wordnet_folder, "WordNet's folder")
        ->capture_default_str();
  }

  CLI11_PARSE(app, argc, argv)
  if (train.parsed() && arguments.recipe.hashing.buckets * arguments.recipe.width > kMaxWeights) {
    throw std::runtime_error("--buckets times --width is over the limit of " +
                             std::to_string(kMaxWeights));
  }
  if (arguments.options.epochs > 0) arguments.recipe.epochs = arguments.options.epochs;

  const strewn::Context context;
  context.set_device(device);
  arguments.trains_network = context.device() != "cpu";
  for (const char* name : {"--distributed", "--buckets", "--width", "--batch", "--learning-rate"})
    arguments.trains_network |= train.count(name) > 0;
  context.set_seed(arguments.options.seed);
  context.check(stw_set_num_threads(context.get(), threads));
  chosen(context, arguments);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::runtime_error("cannot write to standard output");
  }
  return 0;
}

}  // namespace
}  // namespace classifier

int main(int argc, char** argv) {
  try {
    return classifier::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << tools::printable(error.what()) << '\n';
    return 1;
  }
}
