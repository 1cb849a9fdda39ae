#include "models/classifier/solver.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/simd/hinge.hpp"

namespace stw::models::classifier {
namespace {

constexpr float kMargin = 2, kRehearsalSlack = 0.7F;
// The rivals that an example keeps duals for. More gain nothing.
constexpr int64_t kMaxRivals = 11;
// A row has one variance for all its columns, and so should be as sure as its busier ones.
// A network's rows start with no knowledge of which words are common, and must gain it quickly.
constexpr float kConfidence = 3, kNetworkConfidence = 200;
// A visit that would move the scores by less than this writes nothing.
constexpr float kTolerance = 0.01F;

}  // namespace

Solver::Solver(const Parameters& model, const Examples& examples, Lesson& lesson)
    : model_(model),
      examples_(examples),
      lesson_(lesson),
      scorer_(lesson.table(), model.output, lesson.labels()),
      max_rivals_(static_cast<size_t>(std::min<int64_t>(lesson.labels(), kMaxRivals))),
      states_(static_cast<size_t>(examples.count())),
      solution_(static_cast<size_t>(lesson.labels()) + 1),
      change_by_label_(static_cast<size_t>(lesson.labels())),
      change_by_column_(static_cast<size_t>(lesson.table().width())) {
  size_t duals = 0;
  for (int64_t example = 0; example < examples.count(); ++example) {
    states_[example].first_dual = duals;
    duals += examples[example].labels.size() + max_rivals_;
  }
  duals_.resize(duals);
  handicaps_.assign(change_by_label_.size(), -INFINITY);
  for (int64_t text = 0; text < examples.text_count(); ++text) {
    for (const int32_t label : examples[text].labels) handicaps_[label] = -kRehearsalSlack;
  }
}

// The order is random, so each thing is asked for once the address of it has arrived.
void Solver::train(std::span<const int32_t> examples, float penalty) {
  constexpr int64_t kLine = 64;
  const Table& table = lesson_.table();
  // The hardware follows the rest of a longer row.
  const int64_t row_bytes = std::min(table.row_bytes(), 8 * kLine);
  for (size_t i = 0; i < examples.size(); ++i) {
    const auto ahead = [&](size_t by) { return examples[std::min(i + by, examples.size() - 1)]; };
    __builtin_prefetch(&examples_[ahead(4)]);
    __builtin_prefetch(&states_[ahead(4)]);
    const Example& soon = examples_[ahead(2)];
    for (size_t entry = 0; entry < soon.entries.size(); entry += 8)
      __builtin_prefetch(&soon.entries[entry]);
    __builtin_prefetch(soon.labels.data());
    const Dual* duals = &duals_[states_[ahead(2)].first_dual];
    __builtin_prefetch(duals);
    __builtin_prefetch(duals + max_rivals_ - 1);
    for (const Entry& entry : examples_[ahead(1)].entries) {
      for (int64_t byte = 0; byte < row_bytes; byte += kLine)
        __builtin_prefetch(table.stored_row(entry.row) + byte);
    }
    visit(examples[i], penalty);
  }
}

void Solver::unlearn(std::span<const int32_t> examples) {
  solved_ = 0;
  for (const int32_t example : examples) {
    take_in_hand(example);
    find_changes(states_[example]);
    model_.output.spread(changes_, change_by_column_);
    apply_changes(example);
  }
}

size_t Solver::take_in_hand(int32_t example) {
  const std::span<const Entry> entries = examples_[example].entries;
  if (rows_.size() < entries.size()) {
    rows_.resize(entries.size());
    values_.resize(entries.size());
  }
  for (size_t i = 0; i < entries.size(); ++i) {
    rows_[i] = entries[i].row;
    values_[i] = entries[i].value;
  }
  return entries.size();
}

std::span<float> Solver::scores(int32_t example) {
  const size_t count = take_in_hand(example);
  return scorer_.scores({rows_.data(), count}, values_.data());
}

float Solver::reach(int32_t example) const {
  float sum = 0;
  for (const auto [row, value] : examples_[example].entries)
    sum += lesson_.variances()[row] * value * value;
  return sum;
}

void Solver::visit(int32_t example, float penalty) {
  State& state = states_[example];
  if (state.reach < 0) state.reach = reach(example);
  LabelSet labels = examples_[example].labels;
  const std::span<float> others = scores(example);
  if (example >= examples_.text_count()) {
    const float own = others[labels[0]];
    for (size_t label = 0; label < others.size(); ++label) others[label] += handicaps_[label];
    others[labels[0]] = model_.multi_label ? -INFINITY : own;
    if (model_.multi_label) labels = {};
  }
  // Labels that share columns move each other's scores, which a shorter step makes up for.
  for (float assumed = state.reach, removed = 0;;) {
    for (const auto [label, dual] : std::span(&duals_[state.first_dual], state.duals))
      others[label] -= (assumed - removed) * dual;
    removed = assumed;
    if (model_.multi_label) {
      solve_multiple(others, labels, assumed + penalty);
    } else {
      solve_single(others, labels[0], assumed + penalty);
    }
    const float squares = find_changes(state);
    if (!(squares * assumed * assumed > kTolerance * kTolerance)) return;
    const float actual = state.reach * model_.output.spread(changes_, change_by_column_) / squares;
    if (!(actual > 1.5F * assumed)) break;
    assumed = actual;
  }
  apply_changes(example);
}

// The duals add up to 0. They pull the label's score less the margin, and the scores of all rivals
// above some level, to that level: it is the mean of them all.
void Solver::solve_single(std::span<float> scores, int32_t label, float stiffness) {
  const float own = std::exchange(scores[label], -INFINITY), lowest = own - kMargin;
  const float bar = cpu::simd::level_of(scores.data(), std::ssize(scores), lowest);
  solved_ = 0;
  if (bar > lowest) find_rivals(scores, bar);
  scores[label] = own;
  if (solved_ == 0) return;
  keep_nearest_rivals();
  solution_[solved_++] = {label, lowest};
  float level = 0;
  for (size_t i = 0; i < solved_; ++i) level += solution_[i].amount;
  level /= static_cast<float>(solved_);
  for (size_t i = 0; i < solved_; ++i)
    solution_[i].amount = (level - solution_[i].amount) / stiffness;
}

void Solver::solve_multiple(std::span<float> scores, LabelSet labels, float stiffness) {
  find_rivals(scores, 0);
  const auto is_own = [&](Dual rival) {
    return std::binary_search(labels.begin(), labels.end(), rival.label);
  };
  solved_ = std::remove_if(solution_.data(), solution_.data() + solved_, is_own) - solution_.data();
  keep_nearest_rivals();
  for (size_t i = 0; i < solved_; ++i) solution_[i].amount /= -stiffness;
  for (const int32_t label : labels) {
    if (scores[label] < kMargin)
      solution_[solved_++] = {label, (kMargin - scores[label]) / stiffness};
  }
}

// Lists the labels that score above the bar, with their scores.
void Solver::find_rivals(std::span<const float> scores, float bar) {
  Dual* end = solution_.data();
  for (int32_t label = 0; const float score : scores) {
    *end = {label++, score};
    end += score > bar ? 1 : 0;
  }
  solved_ = static_cast<size_t>(end - solution_.data());
}

void Solver::keep_nearest_rivals() {
  if (solved_ <= max_rivals_) return;
  Dual* const first = solution_.data();
  std::nth_element(first, first + max_rivals_, first + solved_,
                   [](Dual a, Dual b) { return a.amount > b.amount; });
  solved_ = max_rivals_;
}

// From the example's duals to the solution. It returns the sum of their squares.
float Solver::find_changes(const State& state) {
  const std::span<const Dual> before(&duals_[state.first_dual], state.duals);
  for (const auto [label, dual] : before) change_by_label_[label] = -dual;
  changes_.clear();
  for (const auto [label, dual] : std::span(solution_.data(), solved_))
    changes_.push_back({label, dual + std::exchange(change_by_label_[label], 0.0F)});
  for (const Dual& dual : before) {
    const float change = std::exchange(change_by_label_[dual.label], 0.0F);
    if (change != 0) changes_.push_back({dual.label, change});
  }
  float squares = 0;
  for (const auto [label, change] : changes_) squares += change * change;
  return squares;
}

void Solver::apply_changes(int32_t example) {
  State& state = states_[example];
  std::copy_n(solution_.data(), solved_, &duals_[state.first_dual]);
  state.duals = static_cast<int32_t>(solved_);
  Table& table = lesson_.table();
  const int64_t count = std::ssize(examples_[example].entries);
  for (int64_t i = 0; i < count; ++i) values_[i] *= lesson_.variances()[rows_[i]];
  cpu::simd::update_rows({{table.writable_row(0), table.row_bytes()},
                          rows_.data(),
                          values_.data(),
                          count,
                          change_by_column_.data(),
                          table.width()});
}

// The loss curves by 1 / penalty in each column that has a dual.
void Solver::inform(int64_t first, int64_t last, float penalty) {
  const float confidence = model_.featurizer.buckets > 0 ? kNetworkConfidence : kConfidence;
  const std::span<float> information = lesson_.information();
  for (int64_t example = first; example < last; ++example) {
    const float share = static_cast<float>(states_[example].duals) / lesson_.labels();
    const float curvature = confidence * share / penalty;
    for (const auto [row, value] : examples_[example].entries)
      information[row] += curvature * value * value;
  }
}

}  // namespace stw::models::classifier
