#include "commands.hpp"

#include <csv.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "fit_progress.hpp"
#include "spreadsheet.hpp"
#include "stopwatch.hpp"
#include "table.hpp"
#include "unicode.hpp"
#include "wordnet.hpp"

namespace classifier {
namespace {

using strewn::Context, strewn::TextClassifier;

constexpr int64_t kDemoHoldOut = 10;
constexpr int kDemoQueryRepeats = 1000;
constexpr std::array kDemoSentences{
    "a small songbird of northern forests with a red breast",
    "a thick soup made with lentils and smoked sausage",
    "someone who repairs clocks for a living",
    "a hand tool with a steel blade for shaping wood",
    "move quickly down a slope on skis",
};

// Before the work, so that neither a long run nor an input file is lost.
void check_output(const std::string& path, const Arguments& arguments) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const auto is_output = [&](const fs::path& input) { return fs::equivalent(path, input, absent); };
  const auto dictionary = fs::directory_iterator(arguments.wordnet_folder, absent);
  if (is_output(arguments.data_path) || is_output(arguments.test_path) ||
      std::ranges::any_of(dictionary, [&](const fs::path& file) {
        return file.stem() == "data" && is_output(file);
      })) {
    throw std::runtime_error("cannot write " + path + ": it is an input file");
  }
  if (path.empty() || fs::is_directory(path)) {
    throw std::runtime_error("cannot write \"" + path + "\": give a file's name");
  }
  if (access((fs::absolute(path).parent_path() / "").c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

Dataset read_training_files(const Arguments& arguments) {
  Dataset data;
  data.add_file(arguments.data_path, arguments.columns, arguments.hold_out);
  if (data.labels.count() < 2) {
    throw std::runtime_error("every row of " + arguments.data_path + " has the label " +
                             tools::excerpt(data.labels.names()[0]) + "; two are needed");
  }
  data.labels_fixed = true;
  if (!arguments.test_path.empty()) data.add_file(arguments.test_path, arguments.columns, 1);
  return data;
}

// All that a run must share with the one whose checkpoint it resumes.
std::string signature(const Bags& texts, const Recipe& recipe, int64_t seed) {
  const auto hash = [](const std::vector<int32_t>& values) {
    return XXH3_64bits(values.data(), values.size() * sizeof(int32_t));
  };
  std::ostringstream text;
  text << "texts " << hash(texts.ids) << ", labels " << hash(texts.labels) << ", buckets "
       << recipe.hashing.buckets << ", width " << recipe.width << ", batch " << recipe.batch_size
       << ", rate " << recipe.learning_rate << ", seed " << seed;
  return text.str();
}

// Trains and saves the library's classifier. Gives the seconds that the training took.
double train_ready_made(const Dataset& data, const Arguments& arguments) {
  const Context host;
  std::vector<std::string_view> labels;
  labels.reserve(data.train.labels.size());
  for (const int32_t label : data.train.labels) labels.emplace_back(data.labels.names()[label]);
  const TextClassifier::Fit fit(host, arguments.options);
  fit.add(host, data.train.texts, labels);
  const double seconds = tools::seconds_of(host, [&] { examples::advance_to_end(host, fit); });
  fit.finish(host).save(host, arguments.model_path);
  return seconds;
}

// False in all ranks of a distributed run but the first, which goes on alone.
bool train_and_save(const Context& context, const Dataset& data, const Arguments& arguments) {
  const std::string& path = arguments.model_path;
  const Bags bags = arguments.trains_network ? Bags(data.train, arguments.recipe.hashing) : Bags();
  const auto team = arguments.distributed
                        ? mpi_team(context, path + ".checkpoint",
                                   signature(bags, arguments.recipe, context.seed()))
                        : std::make_unique<Team>();
  std::printf("training on %" PRId64 " texts with %" PRId64 " labels; %" PRId64 " held out\n",
              data.train.count(), data.labels.count(), data.test.count());
  std::fflush(stdout);
  const double seconds =
      arguments.trains_network
          ? train_network(context, *team, bags, data.labels.names(), arguments.recipe, path)
          : train_ready_made(data, arguments);
  std::printf("saved %s\ntraining steps: %.3f s\n", path.c_str(), seconds);
  const bool is_first = team->rank() == 0;
  team->finish(context);
  return is_first;
}

// How many of the test rows the model labels rightly.
int64_t count_right(const TextClassifier& model, Dataset& data) {
  const Context host;
  const Rows& rows = data.test;
  if (const auto unknown = std::ranges::count(rows.labels, tools::kUnknownLabel); unknown > 0) {
    std::cerr << "note: " << unknown << " of the texts have a label that the model never saw, "
              << "and count as wrong\n";
  }
  const auto answers = model.top(host, rows.texts, 1);
  int64_t right = 0;
  for (int64_t row = 0; row < rows.count(); ++row)
    right += data.labels.find(answers[row].at(0).id) == rows.labels[row] ? 1 : 0;
  return right;
}

void print_accuracy(const char* name, int64_t right, int64_t count) {
  std::printf("%.2f%% %s (%" PRId64 " of %" PRId64 " texts)\n",
              100 * static_cast<double>(right) / static_cast<double>(count), name, right, count);
}

void finish_training(const std::string& path, Dataset& data, const tools::Stopwatch& total) {
  const int64_t count = data.test.count();
  const int64_t right = count > 0 ? count_right(TextClassifier::load(Context(), path), data) : 0;
  std::printf("total: %.3f s\n", total.seconds());
  if (count > 0) print_accuracy("held-out accuracy", right, count);
}

std::vector<std::string> texts_to_classify(const Arguments& arguments) {
  std::vector<std::string> texts = arguments.texts;
  if (!arguments.data_path.empty()) {
    const Columns& columns = arguments.columns;
    tools::Table table(arguments.data_path, {columns.text}, columns.literal_quotes);
    while (table.next_record()) texts.push_back(table.cell(0));
    if (const auto blank = std::ranges::count_if(texts, tools::is_blank); blank > 0) {
      std::cerr << "note: " << blank << " of the texts are empty, and get the label of no words\n";
    }
    if (table.skipped() > 0) {
      std::cerr << "note: " << table.skipped()
                << " empty lines or repeated headers are no rows, and get no result\n";
    }
  } else if (texts.empty()) {
    throw std::runtime_error("give the texts to classify, or a table of them with --file");
  }
  return texts;
}

}  // namespace

void run_train(const Context& context, const Arguments& arguments) {
  const tools::Stopwatch total;
  check_output(arguments.model_path, arguments);
  Dataset data = read_training_files(arguments);
  if (train_and_save(context, data, arguments)) finish_training(arguments.model_path, data, total);
}

void run_eval(const Context& /*context*/, const Arguments& arguments) {
  const Context host;
  const auto model = TextClassifier::load(host, arguments.model_path);
  Dataset data;
  for (const std::string& label : model.labels(host)) data.labels.add_exact(label);
  data.labels_fixed = true;
  data.add_file(arguments.data_path, arguments.columns, std::max<int64_t>(arguments.hold_out, 1));
  print_accuracy("accuracy", count_right(model, data), data.test.count());
}

void run_predict(const Context& /*context*/, const Arguments& arguments) {
  const Context host;
  const auto model = TextClassifier::load(host, arguments.model_path);
  const std::vector<std::string> texts = texts_to_classify(arguments);
  const auto rankings = model.top(host, texts, arguments.top);
  for (size_t row = 0; row < texts.size(); ++row) {
    for (const auto& [label, probability] : rankings[row]) {
      std::printf("%s\t%.4f\t%s\n", tools::tsv_field(label).c_str(), probability,
                  tools::tsv_field(texts[row]).c_str());
    }
  }
}

void run_features(const Context& context, const Arguments& arguments) {
  check_output(arguments.features_path, arguments);
  const Dataset data = read_training_files(arguments);
  const strewn::Archive archive(context);
  const auto add = [&](const std::string& name, const auto& values) {
    archive.set_tensor(context, name, strewn::borrow(context, {std::ssize(values)}, values));
  };
  const auto add_bags = [&](const std::string& prefix, const Rows& rows) {
    const Bags bags(rows, arguments.recipe.hashing);
    add(prefix + "ids", bags.ids);
    add(prefix + "offsets", bags.offsets);
    add(prefix + "labels", bags.labels);
    return bags.ids.size();
  };
  size_t id_count = add_bags("train.", data.train);
  if (data.test.count() > 0) id_count += add_bags("test.", data.test);
  archive.set_metadata(context, "buckets", std::to_string(arguments.recipe.hashing.buckets));
  archive.set_metadata(context, "label_count", std::to_string(data.labels.count()));
  archive.save(context, arguments.features_path);
  std::printf("%zu ids of %" PRId64 " texts saved in %s\n", id_count,
              data.train.count() + data.test.count(), arguments.features_path.c_str());
}

void run_wordnet(const Context& /*context*/, const Arguments& arguments) {
  std::puts("text,label");
  examples::read_wordnet(arguments.wordnet_folder, [](std::string_view text, const char* topic) {
    csv_fwrite(stdout, text.data(), text.size());
    std::printf(",%s\n", topic);
  });
}

void run_demo(const Context& context, const Arguments& arguments) {
  const tools::Stopwatch total;
  check_output(arguments.model_path, arguments);
  Dataset data;
  examples::read_wordnet(arguments.wordnet_folder, [&](std::string_view text, const char* topic) {
    data.add(text, data.labels.find_or_add(topic), kDemoHoldOut);
  });
  std::printf("read %" PRId64 " WordNet definitions in %.3f s\n",
              data.train.count() + data.test.count(), total.seconds());
  train_and_save(context, data, arguments);

  const Context host;
  const tools::Stopwatch opening;
  const auto model = TextClassifier::load(host, arguments.model_path);
  std::printf("reopened it memory-mapped in %.2f ms\n\n", 1e3 * opening.seconds());

  std::printf("  %-16s %11s %10s  %s\n", "topic", "probability", "per query", "sentence");
  for (const char* sentence : kDemoSentences) {
    strewn::Scored<> best{};
    const tools::Stopwatch queries;
    for (int query = 0; query < kDemoQueryRepeats; ++query)
      best = model.top(host, std::array{sentence})[0][0];
    std::printf("  %-16s %11.2f %7.1f µs  %s\n", best.id.c_str(), best.score,
                1e6 * queries.seconds() / kDemoQueryRepeats, sentence);
  }
  std::puts("");
  finish_training(arguments.model_path, data, total);
}

}  // namespace classifier
