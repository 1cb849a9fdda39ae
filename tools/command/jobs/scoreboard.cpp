#include "jobs/scoreboard.hpp"

#include <algorithm>
#include <set>

namespace command {
namespace {

double share(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Scoreboard::Scoreboard(const strewn::Context& context, const strewn::TextClassifier& model,
                       LabelSet& labels)
    : context_(context), model_(model) {
  for (const std::string& name : model.labels(context))
    numbers_[name] = labels.spellings.find(name);
}

void Scoreboard::add(std::string_view text, std::span<const int32_t> labels) {
  batch_.add(text, labels);
  ++by_labels_[{labels.begin(), labels.end()}];
  if (is_full(batch_.texts)) score_batch();
}

void Scoreboard::score_batch() {
  std::span<const int32_t> rest = batch_.labels;
  const int64_t* count = batch_.counts.data();
  for (const auto& answer : model_.top(context_, batch_.texts.keys(context_))) {
    const std::span given = rest.first(*count++);
    rest = rest.subspan(given.size());
    for (const int32_t label : given) ++by_label_[label].given;
    size_t right = 0;
    for (const auto& label : answer) {
      const int32_t number = numbers_.at(label.id);
      const bool is_right = std::ranges::binary_search(given, number);
      ++by_label_[number].answered;
      by_label_[number].right += is_right;
      right += is_right;
    }
    ++texts_;
    exact_ += right == given.size() && right == answer.size();
  }
  batch_.clear();
}

Report Scoreboard::finish() {
  if (batch_.texts.count() > 0) score_batch();
  Tally all;
  double macro_f1 = 0;
  for (const auto& [label, tally] : by_label_) {
    all = {all.given + tally.given, all.answered + tally.answered, all.right + tally.right};
    macro_f1 += share(2 * tally.right, tally.given + tally.answered) / std::ssize(by_label_);
  }
  std::set<int32_t> known;
  for (const auto& [name, number] : numbers_) known.insert(number);
  int64_t commonest = 0, unknown = 0;
  for (const auto& [labels, texts] : by_labels_) {
    commonest = std::max(commonest, texts);
    if (!std::ranges::includes(known, labels)) unknown += texts;
  }
  if (unknown > 0) {
    note(std::to_string(unknown) + " of the " + std::to_string(texts_) +
         " texts have a label that the model lacks; they count as wrong");
  }

  Report report{
      {{"texts", texts_}},
      {{"accuracy", share(exact_, texts_), share(commonest, texts_), "commonest answer"}}};
  if (model_.is_multi_label()) {
    report.figures.push_back({"precision", share(all.right, all.answered)});
    report.figures.push_back({"recall", share(all.right, all.given)});
  }
  report.figures.push_back({"macro_f1", macro_f1});
  return report;
}

}  // namespace command
