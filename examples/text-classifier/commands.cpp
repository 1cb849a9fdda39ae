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

#include "model_file.hpp"
#include "spreadsheet.hpp"
#include "stopwatch.hpp"
#include "table.hpp"
#include "unicode.hpp"
#include "wordnet.hpp"

namespace classifier {
namespace {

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
  Dataset data(arguments.hashing);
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
std::string recipe_of(const strewn::Context& context, const Dataset& data,
                      const Arguments& arguments) {
  const auto hash = [](const std::vector<int32_t>& values) {
    return XXH3_64bits(values.data(), values.size() * sizeof(int32_t));
  };
  std::ostringstream recipe;
  recipe << "texts " << hash(data.train.ids) << ", labels " << hash(data.train.labels)
         << ", buckets " << arguments.hashing.buckets << ", width " << arguments.width << ", batch "
         << arguments.schedule.batch_size << ", rate " << arguments.schedule.learning_rate
         << ", seed " << context.seed();
  return recipe.str();
}

Model train_and_save(const strewn::Context& context, Team& team, const Dataset& data,
                     const Arguments& arguments) {
  std::printf("training on %" PRId64 " texts with %" PRId64 " labels; %" PRId64 " held out\n",
              data.train.count(), data.labels.count(), data.test.count());
  std::fflush(stdout);
  Model model =
      new_model(context, team, arguments.hashing.buckets, arguments.width, data.labels.count());
  const double step_seconds =
      tools::seconds_of(context, [&] { train(context, model, data.train, arguments.schedule); });
  save_classifier(context, {arguments.hashing, data.labels, model}, arguments.model_path);
  std::printf("saved %s\ntraining steps: %.3f s\n", arguments.model_path.c_str(), step_seconds);
  return model;
}

int64_t count_right(const strewn::Context& context, const Model& model, const Bags& texts) {
  if (const auto unknown = std::ranges::count(texts.labels, tools::kUnknownLabel); unknown > 0) {
    std::cerr << "note: " << unknown << " of the texts have a label that the model never saw, "
              << "and count as wrong\n";
  }
  const Ranking ranking = rank_labels(context, model, texts, 1);
  int64_t right = 0;
  for (int64_t text = 0; text < texts.count(); ++text) {
    if (ranking.labels[text] == texts.labels[text]) ++right;
  }
  return right;
}

void print_accuracy(const char* name, int64_t right, int64_t count) {
  std::printf("%.2f%% %s (%" PRId64 " of %" PRId64 " texts)\n",
              100 * static_cast<double>(right) / static_cast<double>(count), name, right, count);
}

void finish_training(const strewn::Context& context, const Model& model, const Bags& held_out,
                     const tools::Stopwatch& total) {
  const int64_t right = count_right(context, model, held_out);
  std::printf("total: %.3f s\n", total.seconds());
  if (held_out.count() > 0) print_accuracy("held-out accuracy", right, held_out.count());
}

Ranking classify(const strewn::Context& context, const Classifier& classifier,
                 const std::vector<std::string>& texts, int64_t top) {
  Dataset data(classifier.hashing);
  for (const std::string& text : texts) data.add(text, tools::kUnknownLabel, 1);
  return rank_labels(context, classifier.model, data.test, top);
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

void run_train(const strewn::Context& context, const Arguments& arguments) {
  const tools::Stopwatch total;
  check_output(arguments.model_path, arguments);
  const Dataset data = read_training_files(arguments);
  const auto team = arguments.distributed ? mpi_team(context, arguments.model_path + ".checkpoint",
                                                     recipe_of(context, data, arguments))
                                          : std::make_unique<Team>();
  finish_training(context, train_and_save(context, *team, data, arguments), data.test, total);
  team->finish(context);
}

void run_eval(const strewn::Context& context, const Arguments& arguments) {
  const Classifier classifier = open_classifier(context, arguments.model_path);
  Dataset data(classifier.hashing);
  data.labels = classifier.labels;
  data.labels_fixed = true;
  data.add_file(arguments.data_path, arguments.columns, std::max<int64_t>(arguments.hold_out, 1));
  print_accuracy("accuracy", count_right(context, classifier.model, data.test), data.test.count());
}

void run_predict(const strewn::Context& context, const Arguments& arguments) {
  const Classifier classifier = open_classifier(context, arguments.model_path);
  const std::vector<std::string> texts = texts_to_classify(arguments);
  const int64_t top = std::min(arguments.top, classifier.labels.count());
  const Ranking ranking = classify(context, classifier, texts, top);
  for (int64_t place = 0; place < std::ssize(ranking.labels); ++place) {
    std::printf("%s\t%.4f\t%s\n",
                tools::tsv_field(classifier.labels.names()[ranking.labels[place]]).c_str(),
                ranking.probabilities[place], tools::tsv_field(texts[place / top]).c_str());
  }
}

void run_features(const strewn::Context& context, const Arguments& arguments) {
  check_output(arguments.features_path, arguments);
  const Dataset data = read_training_files(arguments);
  const strewn::Archive archive(context);
  const auto add = [&](const std::string& name, const auto& values) {
    archive.set_tensor(context, name, strewn::borrow(context, {std::ssize(values)}, values));
  };
  const auto add_bags = [&](const std::string& prefix, const Bags& bags) {
    add(prefix + "ids", bags.ids);
    add(prefix + "offsets", bags.offsets);
    add(prefix + "labels", bags.labels);
  };
  add_bags("train.", data.train);
  if (data.test.count() > 0) add_bags("test.", data.test);
  archive.set_metadata(context, "buckets", std::to_string(arguments.hashing.buckets));
  archive.set_metadata(context, "label_count", std::to_string(data.labels.count()));
  archive.save(context, arguments.features_path);
  std::printf("%zu ids of %" PRId64 " texts saved in %s\n",
              data.train.ids.size() + data.test.ids.size(), data.train.count() + data.test.count(),
              arguments.features_path.c_str());
}

void run_wordnet(const strewn::Context& /*context*/, const Arguments& arguments) {
  std::puts("text,label");
  examples::read_wordnet(arguments.wordnet_folder, [](std::string_view text, const char* topic) {
    csv_fwrite(stdout, text.data(), text.size());
    std::printf(",%s\n", topic);
  });
}

void run_demo(const strewn::Context& context, const Arguments& arguments) {
  const tools::Stopwatch total;
  check_output(arguments.model_path, arguments);
  Dataset data(arguments.hashing);
  examples::read_wordnet(arguments.wordnet_folder, [&](std::string_view text, const char* topic) {
    data.add(text, data.labels.find_or_add(topic), kDemoHoldOut);
  });
  std::printf("read %" PRId64 " WordNet definitions in %.3f s\n",
              data.train.count() + data.test.count(), total.seconds());
  train_and_save(context, Team::alone(), data, arguments);

  const tools::Stopwatch opening;
  const Classifier classifier = open_classifier(context, arguments.model_path);
  context.synchronize();
  const std::string place = context.device() == "cpu" ? "memory-mapped" : "on " + context.device();
  std::printf("reopened it %s in %.2f ms\n\n", place.c_str(), 1e3 * opening.seconds());

  std::printf("  %-16s %11s %10s  %s\n", "topic", "probability", "per query", "sentence");
  for (const char* sentence : kDemoSentences) {
    Ranking best;
    const tools::Stopwatch queries;
    for (int query = 0; query < kDemoQueryRepeats; ++query) {
      best = classify(context, classifier, {sentence}, 1);
    }
    std::printf("  %-16s %11.2f %7.1f µs  %s\n", classifier.labels.names()[best.labels[0]].c_str(),
                best.probabilities[0], 1e6 * queries.seconds() / kDemoQueryRepeats, sentence);
  }
  std::puts("");
  finish_training(context, classifier.model, data.test, total);
}

}  // namespace classifier
