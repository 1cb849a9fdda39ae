#include "models/classifier/label_sets.hpp"

#include <algorithm>

namespace stw::models::classifier {

void LabelSets::add(std::span<const int64_t> places) {
  const auto start = std::ssize(places_);
  for (const int64_t place : places) places_.push_back(static_cast<int32_t>(place));
  std::sort(places_.begin() + start, places_.end());
  places_.erase(std::unique(places_.begin() + start, places_.end()), places_.end());
  ends_.push_back(std::ssize(places_));
}

GivenLabels::GivenLabels(Ids ids, Tensor counts, int64_t texts)
    : ids_(std::move(ids)), counts_(std::move(counts)), texts_(texts) {
  const char* name = counts_ ? "label_counts" : "labels";
  const int64_t rows = counts_ ? counts_.size() : ids_.count();
  if (rows != texts)
    fail(STW_ERROR_SHAPE, name, name, " has ", rows, " rows, and texts has ", texts);
  if (!counts_) return;
  int64_t left = ids_.count();
  for (int64_t text = 0; text < texts; ++text) {
    const int64_t count = counts_.data<int64_t>()[text];
    if (count < 0 || count > left) refuse_count(text, join({"labels has ", left, " left"}));
    left -= count;
  }
  if (left != 0) {
    fail(STW_ERROR_SHAPE, name, name, " add up to ", ids_.count() - left, ", and labels has ",
         ids_.count());
  }
}

void GivenLabels::require_one_each() const {
  for (int64_t text = 0; counts_ && text < texts_; ++text) {
    if (counts_.data<int64_t>()[text] != 1) refuse_count(text, "the model has one label a text");
  }
}

GivenLabels::Numbered GivenLabels::number(const IdIndex& labels, int64_t limit) const {
  IdIndex::Growth growth = labels.grown_by(ids_);
  for (int64_t row = 0; row < ids_.count(); ++row) {
    if (growth.rows[row] >= limit)
      ids_.refuse(row, join({ids_.shown(row), ", which is past the limit of ", limit, " labels"}));
  }
  return {in_sets(growth.rows), std::move(growth.added)};
}

LabelSets GivenLabels::find(const IdIndex& labels) const {
  Vector<int64_t> places = labels.find(ids_);
  Vector<int32_t> numbers(places.size());
  keys::KeySet(ids_.type()).number(ids_.list(), numbers.data());
  for (size_t row = 0; row < places.size(); ++row) {
    if (places[row] == kMissing) places[row] = labels.rows() + numbers[row];
  }
  return in_sets(places);
}

LabelSets GivenLabels::in_sets(std::span<const int64_t> places) const {
  LabelSets sets;
  for (int64_t text = 0; text < texts_; ++text) {
    const auto count = static_cast<size_t>(counts_ ? counts_.data<int64_t>()[text] : 1);
    sets.add(places.first(count));
    places = places.subspan(count);
  }
  return sets;
}

void GivenLabels::refuse_count(int64_t text, const std::string& problem) const {
  const int64_t count = counts_.data<int64_t>()[text];
  keys::fail_at(STW_ERROR_ARGUMENT, "label_counts", text, ids_.base(), count, 0,
                join({count, ", and ", problem}));
}

}  // namespace stw::models::classifier
