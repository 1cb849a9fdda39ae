// Reads texts with their labels.
#pragma once

#include <functional>

#include "jobs/job.hpp"
#include "jobs/strings.hpp"
#include "labels.hpp"

namespace command {

struct TextBatch {
  Strings texts;
  std::vector<int32_t> labels;  // one text's after another's, by their numbers in a LabelSet
  std::vector<int64_t> counts;  // of each text's labels

  void add(std::string_view text, std::span<const int32_t> its_labels) {
    texts.add(text);
    labels.insert(labels.end(), its_labels.begin(), its_labels.end());
    counts.push_back(std::ssize(its_labels));
  }
  void clear() {
    texts.clear();
    labels.clear();
    counts.clear();
  }
};

// The labels of a model and of the files that are read for it. The model's come first.
struct LabelSet {
  tools::Labels spellings;
  std::optional<bool> is_multi;  // settled by the model, or else by the first row

  // A label keeps the spelling in which this first gave it.
  strewn::TextLabels of(const strewn::Context& context, const TextBatch& batch);
};

Roles labelled_text_roles(const Job& job);

// Calls `visit` with each row's text and labels, and returns the number of rows.
int64_t read_labelled_texts(
    Input& input, const Job& job, LabelSet& labels,
    const std::function<void(std::string_view, std::span<const int32_t>)>& visit);

}  // namespace command
