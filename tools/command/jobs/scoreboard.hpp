// Measures a classifier a batch at a time, so that a file of any size can be its test. The figures
// are those of `TextClassifier::evaluate`, which needs all of the texts at once.
#pragma once

#include <map>

#include "jobs/labelled_texts.hpp"
#include "jobs/report.hpp"

namespace command {

class Scoreboard {
 public:
  Scoreboard(const strewn::Context& context, const strewn::TextClassifier& model, LabelSet& labels);

  void add(std::string_view text, std::span<const int32_t> labels);
  Report finish();

 private:
  struct Tally {
    int64_t given = 0, answered = 0, right = 0;
  };

  void score_batch();

  const strewn::Context& context_;
  const strewn::TextClassifier& model_;
  std::unordered_map<std::string, int32_t> numbers_;  // of the model's labels
  TextBatch batch_;
  std::map<int32_t, Tally> by_label_;
  std::map<std::vector<int32_t>, int64_t> by_labels_;  // how many texts have just these
  int64_t texts_ = 0, exact_ = 0;
};

}  // namespace command
