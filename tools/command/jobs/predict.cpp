#include <algorithm>

#include "jobs/answers.hpp"
#include "jobs/checks.hpp"
#include "jobs/events.hpp"
#include "jobs/progress.hpp"
#include "text.hpp"
#include "unicode.hpp"

namespace command {
namespace {

float rounded(float probability) { return std::round(probability * 1e4F) / 1e4F; }

// A label and its probability for each place, or all the labels that apply in one cell.
class LabelCells {
 public:
  LabelCells(const Job& job, const strewn::TextClassifier& model)
      : places_(job.top > 0 ? std::min(job.top, model.label_count()) : !model.is_multi_label()),
        separator_(job.label_separator.value_or("|")) {}

  Names columns() const {
    if (places_ == 0) return {"labels", "probabilities", "text"};
    Names names;
    for (int64_t place = 1; place <= places_; ++place) {
      const std::string suffix = place == 1 ? "" : "_" + std::to_string(place);
      names.insert(names.end(), {"label" + suffix, "probability" + suffix});
    }
    names.emplace_back("text");
    return names;
  }

  void write(Output& output, const strewn::Ranking<>& ranking) const {
    if (places_ == 0) return write_list(output, ranking);
    for (const auto& [label, probability] : ranking)
      output.label(label).number(rounded(probability));
    for (int64_t place = std::ssize(ranking); place < places_; ++place) output.blank().blank();
  }

 private:
  void write_list(Output& output, const strewn::Ranking<>& ranking) const {
    Names labels;
    std::vector<float> probabilities;
    for (const auto& [label, probability] : ranking) {
      if (!output.is_json() && label.find(separator_) != label.npos) {
        throw std::runtime_error("the label " + tools::excerpt(label) + " has the separator \"" +
                                 separator_ + "\"; choose another with --label-separator");
      }
      labels.push_back(label);
      probabilities.push_back(rounded(probability));
    }
    output.labels(labels, separator_).numbers(probabilities, separator_);
  }

  int64_t places_;
  std::string separator_;
};

void write_predictions(const strewn::Context& context, const Job& job,
                       const strewn::TextClassifier& model) {
  KeptColumns kept(job);
  TextSource source(job, kept);
  const LabelCells cells(job, model);
  Output output(job.output, job.format);
  output.set_columns(kept.before(cells.columns()));
  // The threshold takes the place of a multi-label model's own.
  const int64_t k = job.top == 0 && job.threshold > 0 && model.is_multi_label() ? -1 : job.top;
  Progress progress("predicting", !output.is_terminal());
  for (Names texts = source.read(); !texts.empty(); texts = source.read()) {
    const auto rankings = model.top(context, texts, k, job.threshold);
    for (size_t row = 0; row < texts.size(); ++row) {
      kept.write(output);
      cells.write(output, tools::is_blank(texts[row]) ? strewn::Ranking<>() : rankings[row]);
      output.text(texts[row]).end_row();
    }
    progress.show(source.share_read());
  }
  output.finish();
}

void write_predictions(const strewn::Context& context, const Job& job,
                       const strewn::Recommender& model) {
  if (job.file.empty())
    throw std::runtime_error("name a table of users and items, or - for standard input");
  KeptColumns kept(job);
  Input input(job.file, job.input, kept.after({user_role(job), item_role(job)}));
  Output output(job.output, job.format);
  output.set_columns(kept.before({"user", "item", model.has_ratings() ? "rating" : "score"}));

  Progress progress("predicting", !output.is_terminal());
  EventBatch batch;
  int64_t unknown = 0;
  const auto answer = [&](const strewn::Keys& users, const strewn::Keys& items, auto&, auto&) {
    const std::vector<float> scores = model.predict(context, users, items);
    const auto has_user = model.contains(context, STW_USERS, users);
    const auto has_item = model.contains(context, STW_ITEMS, items);
    const Names user_ids = strewn::read_strings(context, users);
    const Names item_ids = strewn::read_strings(context, items);
    for (size_t row = 0; row < scores.size(); ++row) {
      kept.write(output);
      output.id(user_ids[row]).id(item_ids[row]).number(scores[row]).end_row();
      unknown += !has_user[row] || !has_item[row];
    }
    progress.show(input);
  };
  const int64_t rows = read_events(input, job, [&](const Event& event) {
    if (is_full(batch.users)) {
      batch.pass(context, input, answer);
      batch.clear();
    }
    batch.add(event);
    kept.read(input);
  });
  batch.pass(context, input, answer);
  output.finish();
  if (unknown > 0) {
    note(std::to_string(unknown) + " of the " + counted(rows, "row") +
         " have a user or an item that the model lacks, which counts as one with no events");
  }
}

}  // namespace

void predict(const strewn::Context& context, const Job& job) {
  require_safe_output(job);
  std::visit([&](const auto& model) { write_predictions(context, job, model); },
             open_for(context, job, job.model));
}

}  // namespace command
