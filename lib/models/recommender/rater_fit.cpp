#include "models/recommender/rater_fit.hpp"

#include <numeric>

#include "models/recommender/quantiles.hpp"
#include "ops/operators.hpp"
#include "text/texts.hpp"

namespace stw::models::recommender {
namespace {

// Each round starts from the last, so a row need not be solved to the end.
constexpr int64_t kStepsPerRound = 1;
// Rounds go on while the noise falls by this share. Small data gets more, since they cost nothing.
constexpr double kMinFall = 0.01;
constexpr int64_t kMinRounds = 6, kMaxRounds = 40, kFreeEvents = 400'000;
constexpr int64_t kRatingsPerTask = 8192;

// More columns than the ratings of a row support only slow the first rounds.
int64_t rater_width(const Data& data) {
  constexpr int64_t kStep = cpu::simd::kRidgeWidthStep;
  if (data.options.width > 0) return (data.options.width + kStep - 1) / kStep * kStep;
  constexpr int64_t kMinPerRow = 10;
  return data.by_user.size() < kMinPerRow * (data.by_user.rows() + data.by_item.rows()) ? kStep
                                                                                        : 2 * kStep;
}

}  // namespace

RaterFit::RaterFit(const Data& data, Rater& rater) : data_(data), rater_(rater) {
  const List all = data.by_user.all();
  const Quantiles ratings(all.ratings, all), weights(all.weights, all);
  if (weights.is_empty()) return;
  const float spread = ratings.high() - ratings.low();
  const float heaviest = kMaxMass * weights.median();
  double mass = 0, sum = 0, squares = 0, counted = 0;
  rater.lowest = INFINITY;
  rater.highest = -INFINITY;
  // Sums are taken about one of the ratings, so that equal ones give exactly their value.
  const double origin = ratings.median();
  for (int64_t i = 0; i < all.size(); ++i) {
    if (all.weights[i] == 0) continue;
    const float rating = spread == 0 ? all.ratings[i]
                                     : std::clamp(all.ratings[i], ratings.low() - 2 * spread,
                                                  ratings.high() + 2 * spread);
    const double weight = std::min(all.weights[i], heaviest), offset = rating - origin;
    mass += weight;
    sum += weight * offset;
    squares += weight * offset * offset;
    ++counted;
    rater.lowest = std::min(rater.lowest, rating);
    rater.highest = std::max(rater.highest, rating);
  }
  const double mean = sum / mass;
  const auto deviation = static_cast<float>(std::sqrt(std::max(squares / mass - mean * mean, 0.0)));
  rater.mean = std::clamp(static_cast<float>(origin + mean), rater.lowest, rater.highest);
  rater.deviation = std::isnormal(deviation) ? deviation : 1;
  rater.mean_weight = static_cast<float>(mass / counted);
}

void RaterFit::schedule(Fit& fit, double share) {
  fit.then(0.05 * share, [this] { begin(); });
  schedule_round(fit, 0.9 * share);
  fit.then(0.05 * share, [this] { finish(); });
}

void RaterFit::begin() {
  Side &users = sides_[STW_USERS], &items = sides_[STW_ITEMS];
  users.events = &data_.by_user;
  items.events = &data_.by_item;
  const List all = data_.by_user.all();
  users.masses.resize(all.ids.size());
  users.targets.resize(all.ids.size());
  for (int64_t i = 0; i < all.size(); ++i) {
    users.masses[i] = rater_.mass_of(all.weights[i]);
    users.targets[i] = rater_.target_of(all.ratings[i]);
  }
  data_.by_item.reorder(users.masses.data(), items.masses);
  data_.by_item.reorder(users.targets.data(), items.targets);

  // At first the factors together may explain a fifth of the variance.
  const int64_t width = rater_width(data_);
  const double spread = std::sqrt(0.2 / static_cast<double>(width - 2));
  const double bound = std::sqrt(3 * spread);
  Host host;
  host.seed = data_.options.seed;
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    Side& own = sides_[side];
    Rater::Side& model = rater_.sides[side];
    const int64_t rows = own.events->rows();
    own.spread.assign(static_cast<size_t>(width), spread);
    model = {rows, width};
    const Tensor drawn =
        ops::random_uniform(host, STW_F32, {side == STW_USERS ? rows : 0, width}, -bound, bound);
    for (int64_t row = 0; row < rows; ++row) {
      constexpr float kBiasPenalty = 5;
      float mass = 0, sum = 0;
      for (int64_t i = own.events->offsets[row]; i < own.events->offsets[row + 1]; ++i) {
        mass += own.masses[i];
        sum += own.masses[i] * own.targets[i];
      }
      float* vector = model.vectors.writable_row(row);
      if (side == STW_USERS && mass > 0) {
        std::copy_n(drawn.data<float>() + row * width, width, vector);
        vector[side] = sum / (mass + kBiasPenalty);
      }
      vector[other(side)] = 1;
      model.masses.writable()[row] = mass;
    }
  }
}

// `share` is that of all the rounds to come.
void RaterFit::schedule_round(Fit& fit, double share) {
  const int64_t epochs = data_.options.epochs;
  const auto likely = static_cast<double>(epochs > 0 ? std::max<int64_t>(epochs - rounds_, 1) : 5);
  fit.then(0, [this, &fit, share, likely] {
    for (const stw_side side : {STW_ITEMS, STW_USERS}) {
      const std::vector<Rows> runs = sides_[side].events->cut(kEventsPerPiece);
      fit.then(share / likely / 2, std::ssize(runs), [this, side, runs](int64_t piece) {
        if (piece == 0) set_penalty(side);
        solve(side, runs[piece]);
        if (piece + 1 == std::ssize(runs)) estimate(side);
      });
    }
    fit.then(0, [this, &fit, share, likely] {
      ++rounds_;
      if (goes_on()) schedule_round(fit, share - share / likely);
    });
  });
}

bool RaterFit::goes_on() const {
  if (data_.options.epochs > 0) return rounds_ < data_.options.epochs;
  const bool is_early = rounds_ < std::max(kMinRounds, kFreeEvents / data_.by_user.size());
  return rounds_ < kMaxRounds && (is_early || noise_ < (1 - kMinFall) * noise_before_);
}

void RaterFit::set_penalty(stw_side side) {
  float* penalty = rater_.sides[side].penalty.writable();
  for (int64_t column = 0; column < rater_.width(); ++column) {
    const double given = data_.options.penalty;
    penalty[column] = static_cast<float>(given > 0 ? given : noise_ / sides_[side].spread[column]);
  }
}

void RaterFit::solve(stw_side side, Rows rows) {
  const Side& own = sides_[side];
  Rater::Side& model = rater_.sides[side];
  const std::vector<Rows> tasks = own.events->cut(kRatingsPerTask, rows);
  const size_t first = totals_.size();
  totals_.resize(first + tasks.size());
  text::in_parallel(tasks.size(), [&](size_t task, int64_t /*worker*/) {
    cpu::simd::solve_ridge({.rows = tasks[task].last - tasks[task].first,
                            .offsets = &own.events->offsets[tasks[task].first],
                            .ids = own.events->ids.data(),
                            .weights = own.masses.data(),
                            .targets = own.targets.data(),
                            .table = rater_.sides[other(side)].vectors.row(0),
                            .solutions = model.vectors.writable_row(tasks[task].first),
                            .width = rater_.width(),
                            .penalty = model.penalty.data(),
                            .penalty_by_mass = model.penalty_by_mass.data(),
                            .fixed = other(side),
                            .steps = kStepsPerRound},
                           totals_[first + task]);
  });
}

// A value's variance is the noise over its precision. An uncertain factor adds to the error,
// so each rating penalises the other side by this side's mean variance.
void RaterFit::estimate(stw_side side) {
  using Totals = cpu::simd::RidgeTotals;
  constexpr double kMinSpread = 1e-5, kMinNoise = 1e-4;
  const std::vector<Totals> totals = std::exchange(totals_, {});
  double rows = 0, error = 0;
  for (const Totals& part : totals) {
    rows += part.rows;
    error += part.squared_error;
  }
  const auto ratings = static_cast<double>(data_.by_user.size());
  const Rater::Side& model = rater_.sides[side];
  Rater::Side& opposite = rater_.sides[other(side)];
  for (int64_t column = 0; column < rater_.width(); ++column) {
    const auto sum = [&](auto Totals::*field) {
      double total = 0;
      for (const Totals& part : totals) total += (part.*field)[column];
      return total;
    };
    const double square_by_mass = sum(&Totals::square_by_mass);
    opposite.other_square.writable()[column] = static_cast<float>(square_by_mass / ratings);
    if (column == other(side) || data_.options.penalty > 0) continue;
    const double variance = noise_ * sum(&Totals::inverse_precision);
    error += noise_ * rows - model.penalty[column] * variance +
             square_by_mass * model.penalty_by_mass[column];
    sides_[side].spread[column] = std::max((sum(&Totals::square) + variance) / rows, kMinSpread);
    opposite.penalty_by_mass.writable()[column] =
        static_cast<float>(noise_ * sum(&Totals::inverse_precision_by_mass) / ratings);
  }
  if (side == STW_USERS)
    noise_before_ = std::exchange(noise_, std::max(error / ratings, kMinNoise));
}

void RaterFit::finish() {
  for (const stw_side side : {STW_USERS, STW_ITEMS}) {
    Rater::Side& model = rater_.sides[side];
    model.feature_vectors = fit_features(data_.features[side], model.vectors.view(), model.masses);
  }
}

}  // namespace stw::models::recommender
