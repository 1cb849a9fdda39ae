#include "job_options.hpp"

#include "unicode.hpp"

namespace command {
namespace {

// The titles in the help. An option under one of the first two suits only that kind of model.
constexpr const char* kClassifier = "Text classifier";
constexpr const char* kRecommender = "Recommender";
constexpr const char* kReading = "Reading";
constexpr const char* kTable = "CSV, TSV or JSON lines; - for standard input";

// Follows an argument in brackets. No real argument has a zero byte.
constexpr char kMark = '\0';

std::string unmarked(std::string argument) {
  if (argument.ends_with(kMark)) argument.pop_back();
  return argument;
}

CLI::Validator utf8() {
  return {[](const std::string& text) {
            return tools::find_invalid_utf8(text) == text.npos ? "" : "this is not UTF-8 text";
          },
          ""};
}

// Unlike CLI11's ranges, it refuses NaN.
CLI::Validator between(double low, double high, const std::string& words) {
  return {[=](const std::string& text) {
            const double number = std::strtod(text.c_str(), nullptr);
            return number > low && number < high ? "" : "this must be " + words;
          },
          ""};
}

// CLI11 would take "" for no value at all.
CLI::Option* add_text(CLI::App& command, const char* name, std::optional<std::string>& value,
                      const char* help) {
  return command
      .add_option_function<std::string>(
          name, [&](auto& text) { value = text; }, help)
      ->check(utf8());
}

CLI::Option* add_list(CLI::App& command, const char* name, Names& names, const char* help) {
  return command.add_option(name, names, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(utf8())
      ->type_name("A,B");
}

void add_reading(CLI::App& command, Job& job) {
  tools::Dialect& dialect = job.input.dialect;
  const auto set_header = [&](const std::string& names) {
    dialect.header = CLI::detail::split(names, ',');
  };
  const auto set_separator = [&](const std::string& text) {
    if (text.size() != 1 && text != "\\t")
      throw CLI::ValidationError("--separator", "give one character");
    dialect.separator = text == "\\t" ? '\t' : text[0];
  };
  for (CLI::Option* option : {
           command.add_option("--encoding", job.input.encoding, "Such as windows-1252 or utf-16")
               ->capture_default_str(),
           command
               .add_option_function<std::string>("--header", set_header,
                                                 "The columns of a file that has no header")
               ->check(utf8())
               ->type_name("A,B"),
           command.add_option_function<std::string>("--separator", set_separator,
                                                    "Between columns, if it is not found"),
           command.add_flag_callback(
               "--literal-quotes", [&] { dialect.quote = tools::kNoCharacter; },
               "Quotation marks are plain text"),
       }) {
    option->group(kReading);
  }
}

void add_writing(CLI::App& command, Job& job, const char* files = ".csv, .tsv or .jsonl") {
  command.add_option("-o,--output", job.output, std::string("Write to a ") + files + " file");
  command.add_option("--format", job.format, "By the output's name, or plain in a pipe")
      ->check(CLI::IsMember({"csv", "tsv", "plain", "jsonl"}));
}

void add_pair_columns(CLI::App& command, Job& job) {
  add_text(command, "--user", job.user, "The column of users")->group(kRecommender);
  add_text(command, "--item", job.item, "The column of items")->group(kRecommender);
}

void add_measured_columns(CLI::App& command, Job& job) {
  add_text(command, "--text", job.text, "The column of texts")->group(kClassifier);
  add_text(command, "--label", job.label, "The column of labels")->group(kClassifier);
  add_text(command, "--label-separator", job.label_separator, "Between a text's several labels")
      ->group(kClassifier);
  add_pair_columns(command, job);
  add_text(command, "--rating", job.rating, "The column of ratings")->group(kRecommender);
  add_text(command, "--weight", job.weight, "The column that says how much an event counts")
      ->group(kRecommender);
  command.add_option("--liked", job.liked, "Take ratings of at least this as implicit feedback")
      ->check(between(-HUGE_VAL, HUGE_VAL, "a number"))
      ->group(kRecommender);
  command.add_flag("--implicit", job.implicit, "Take every row as implicit feedback")
      ->excludes("--liked", "--rating")
      ->group(kRecommender);
  command.add_option("-k,--top", job.top, "The length of the lists to measure; 10 by default")
      ->check(from_one_to(1'000'000))
      ->group(kRecommender);
  command.add_flag("--json", job.json, "Print the figures as JSON");
}

void add_features(CLI::App& command, FeatureTable& table, const std::string& kind) {
  const std::string flag = "--" + kind + "-feature";
  CLI::Option* path =
      command.add_option(flag + "s", table.path, "A table that describes " + kind + "s");
  path->group(kRecommender);
  add_list(command, (flag + "-columns").c_str(), table.columns, "The ones to use of that table")
      ->needs(path)
      ->group(kRecommender);
}

void add_texts(CLI::App& command, Job& job, const char* group) {
  command.add_option("table", job.file, kTable);
  add_list(command, "--keep", job.kept, "Columns to copy to the output");
  command.add_option("-q,--query", job.queries, "A text, in place of a table; may be repeated")
      ->allow_extra_args(false)
      ->check(utf8())
      ->excludes("table", "--keep")
      ->group(group);
  add_text(command, "--text", job.text, "The column of texts")->group(group);
}

}  // namespace

void add_train_options(CLI::App& command, Job& job) {
  command.add_option("table", job.file, kTable);
  command.add_option("-o,--output", job.output, "The model to write, as NAME.safetensors");
  command.add_option("--test", job.test, "A table to measure the model on");
  command
      .add_option("--hold-out", job.hold_out,
                  "Measure on this share of the rows, and learn the rest")
      ->check(between(0, 1, "a share between 0 and 1, such as 0.2"))
      ->excludes("--test");
  CLI::Option* from = command.add_option("--from", job.from, "A model to go on from");
  command.add_option("--bits", job.bits, "Quantise the model")->check(CLI::IsMember({8, 4}));
  command.add_option("--seed", job.seed, "For training and --hold-out")->capture_default_str();
  command.add_option("--epochs", job.epochs, "Chosen from the data by default")
      ->check(from_one_to(100'000))
      ->excludes(from);
  command.add_option("--penalty", job.penalty, "Chosen from the data by default")
      ->check(between(0, HUGE_VAL, "a number above 0"))
      ->excludes(from);
  add_measured_columns(command, job);
  command.add_option("--embedder", job.embedder, "A static embedder's folder to start from")
      ->excludes(from)
      ->group(kClassifier);
  command.add_option("--width", job.width, "Of the vectors; chosen from the data by default")
      ->check(from_one_to(4096))
      ->excludes(from)
      ->group(kRecommender);
  add_features(command, job.features[STW_USERS], "user");
  add_features(command, job.features[STW_ITEMS], "item");
  command.add_option("--feature-separator", job.feature_separator, "Between a cell's features")
      ->capture_default_str()
      ->check(utf8())
      ->group(kRecommender);
  add_reading(command, job);
}

void add_evaluate_options(CLI::App& command, Job& job) {
  command.add_option("model", job.model, "From `strewn train`")->required();
  command.add_option("table", job.file, kTable)->required();
  add_measured_columns(command, job);
  add_reading(command, job);
}

void add_predict_options(CLI::App& command, Job& job) {
  command.add_option("model", job.model, "From `strewn train`")->required();
  add_writing(command, job);
  add_texts(command, job, kClassifier);
  command.add_option("-k,--top", job.top, "Give this many labels for each text")
      ->check(from_one_to(1'000'000))
      ->group(kClassifier);
  command.add_option("--threshold", job.threshold, "Leave out labels that are less probable")
      ->check(between(0, 1, "a probability between 0 and 1"))
      ->group(kClassifier);
  add_text(command, "--label-separator", job.label_separator,
           "Between a text's labels; | by default")
      ->group(kClassifier);
  add_pair_columns(command, job);
  add_reading(command, job);
}

void add_recommend_options(CLI::App& command, Job& job) {
  command.add_option("model", job.model, "From `strewn train`")->required();
  command.add_option("ids", job.users, "The users to recommend to")->check(utf8());
  command.add_option("--users", job.file, "A table of such users; - for standard input");
  command.add_flag("--all", job.all, "Recommend to every user");
  command.add_option("--has", job.has, "Recommend to somebody new, who likes these items")
      ->check(utf8());
  command.add_option("--similar", job.similar, "List the items most like each of these")
      ->check(utf8());
  command.add_option("-k,--top", job.top, "The length of a list; 10 by default")
      ->check(from_one_to(1'000'000));
  command.add_option("--candidates", job.candidates, "A table of the items to choose among")
      ->excludes("--similar");
  command.add_option("--titles", job.titles, "A table with the items' titles, to show");
  add_writing(command, job);
  add_pair_columns(command, job);
  add_reading(command, job);
  for (CLI::Option* option : command.get_options()) option->transform(unmarked);
}

void add_embed_options(CLI::App& command, Job& job) {
  command.add_option("embedder", job.model, "A model2vec or sentence-transformers folder")
      ->required();
  add_writing(command, job, ".npy, .npz, .safetensors, .csv, .tsv or .jsonl");
  add_texts(command, job, "Options");
  add_reading(command, job);
}

Names marked_arguments(int argc, char** argv) {
  Names arguments(std::reverse_iterator(argv + argc), std::reverse_iterator(argv + 1));
  if (arguments.empty() || arguments.back() != "recommend") return arguments;
  for (std::string& argument : arguments) {
    if (argument.ends_with(']')) argument += kMark;
  }
  return arguments;
}

void note_kind_flags(const CLI::App& command, Job& job) {
  for (const CLI::Option* option : command.parse_order()) {
    const std::string& group = option->get_group();
    if (group == kClassifier) job.classifier_flag = option->get_name();
    if (group == kRecommender) job.recommender_flag = option->get_name();
  }
}

}  // namespace command
