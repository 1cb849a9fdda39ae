#include "models/recommender/tuning.hpp"

#include <numeric>

#include "core/threads.hpp"
#include "ops/operators.hpp"
#include "text/texts.hpp"

namespace stw::models::recommender {
namespace {

// One event in 20 is held out, or of few events one in 5, and up to six of a user's. Fewer than the
// least could show nothing.
constexpr int64_t kEventsPerHeldOut = 20, kMaxHeldOutOfUser = 6;
constexpr int64_t kMinHeldOut = 40, kUsualHeldOut = 600, kMaxHeldOut = 10'000;
// Trying a user means scoring every item, so this many scores an event keeps the fit linear.
constexpr int64_t kScoresPerEvent = 200;
constexpr int64_t kMinTrials = 32, kTrialsPerTask = 64;
// Of each part. A rank below it counts for nothing.
constexpr int64_t kShortlist = 24;

// For a width of 32. More singular vectors want more, by the root of their number.
constexpr std::array kPenalties = {0.5, 1.0, 2.5};
// The sparse part's best scores, over the dense part's.
constexpr std::array kSparseShares = {0.0F, 0.3F, 1.0F, 3.0F, 9.0F};
// Likewise the most popular item's bias, over both together.
constexpr std::array kPopularShares = {0.0F, 0.5F, 2.0F, 8.0F};
// The best scores count as at least this share of the users' own items'. Less may be rounding.
constexpr double kMinTop = 0.1;
// An exponent may move two such steps either way from its default.
constexpr float kExponentStep = 0.15F;
constexpr size_t kExponents = 5, kDefaultExponent = 2;
// A change must gain this many standard errors, since of a dozen some gain by chance.
constexpr double kMinEvidence = 1.25;

// It falls smoothly to 0, so that a small shift of rank is a small change.
float gain_at(int64_t rank) {
  return rank < kShortlist ? std::log((kShortlist + 2.0F) / static_cast<float>(rank + 2)) : 0;
}

float shift_of(size_t exponent) {
  return (static_cast<float>(exponent) - kDefaultExponent) * kExponentStep;
}

// The mean of `after - before` in standard errors.
double evidence(std::span<const float> before, std::span<const float> after) {
  double sum = 0, squares = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    sum += after[i] - before[i];
    squares += (after[i] - before[i]) * (after[i] - before[i]);
  }
  return squares > 0 ? sum / std::sqrt(squares) : 0;
}

// Appends the scores as they would be with another exponent, and returns the highest.
float append_shifted(const float* scores, std::span<const float> steps, size_t exponent,
                     Vector<float>& out) {
  const auto shifted = out.insert(out.end(), scores, scores + steps.size());
  for (size_t at = kDefaultExponent; at < exponent; ++at)
    std::transform(shifted, out.end(), steps.begin(), shifted, std::multiplies());
  for (size_t at = kDefaultExponent; at > exponent; --at)
    std::transform(shifted, out.end(), steps.begin(), shifted, std::divides());
  return std::accumulate(shifted, out.end(), 0.0F, [](float a, float b) { return std::max(a, b); });
}

}  // namespace

// Places in the lists above.
struct Tuning::Setting {
  size_t penalty, share = 1, popular_share = 0, dense_exponent = kDefaultExponent,
                  sparse_exponent = kDefaultExponent;
};

Tuning::Tuning(const Sparse& by_user, Vector<float>& strengths, int64_t width, double penalty,
               bool is_dense_only, uint64_t key)
    : by_user_(by_user),
      is_dense_only_(is_dense_only),
      trials_per_piece_(kTrialsPerTask * threads::budget()) {
  for (const double usual : kPenalties) penalties_.push_back(usual * std::sqrt(width / 32.0));
  if (penalty > 0) penalties_ = {penalty};
  const int64_t liked = std::ranges::count_if(strengths, [](float value) { return value > 0; });
  int64_t wanted =
      std::clamp(liked / kEventsPerHeldOut, std::min(liked / 5, kUsualHeldOut), kMaxHeldOut);
  if (wanted < kMinHeldOut || is_dense_only) wanted = 0;
  const int64_t most_trials = std::max(kMinTrials, kScoresPerEvent * liked / by_user.columns);

  // A prime stride visits each user once, in an order that has nothing to do with their coming.
  constexpr uint64_t kStride = 2654435761;
  const auto users = static_cast<uint64_t>(by_user.rows());
  Vector<int64_t> places;
  for (uint64_t turn = 0; turn < users && std::ssize(trials_) < most_trials; ++turn) {
    if (held_out_ >= wanted && std::ssize(trials_) >= kMinTrials) break;
    const auto user = static_cast<int64_t>((key % users + turn * kStride) % users);
    places.clear();
    for (int64_t place = by_user.offsets[user]; place < by_user.offsets[user + 1]; ++place) {
      if (strengths[place] > 0) places.push_back(place);
    }
    const int64_t count = std::min<int64_t>((std::ssize(places) + 3) / 5, kMaxHeldOutOfUser);
    if (count == 0) continue;
    Trial trial = {.user = user};
    for (int64_t i = 0; i < count && held_out_ < wanted; ++i, ++held_out_) {
      std::swap(places[stw_random_bits(key, held_out_) % places.size()], places.back());
      trial.items.push_back(by_user.ids[places.back()]);
      strengths[places.back()] = 0;
      places.pop_back();
    }
    trial.held_out = trial.items.size();
    trials_.push_back(std::move(trial));
  }
}

int64_t Tuning::pieces() const {
  return (std::ssize(trials_) + trials_per_piece_ - 1) / trials_per_piece_;
}

void Tuning::prepare(const Ranker& ranker) {
  for (int64_t item = 0; item < ranker.items(); ++item) {
    sparse_scales_.push_back(damped(ranker.popularity[item], ranker.blend.sparse_exponent));
    popular_.push_back({item, std::sqrt(ranker.popularity[item])});
  }
  popular_.erase(sort_best(popular_, 4 * kShortlist), popular_.end());
}

void Tuning::score(const Ranker& ranker, std::span<const Tensor> inverses, int64_t piece) {
  const auto part = [](std::span<Trial> all, size_t place, size_t size) {
    return all.subspan(place * size, std::min(size, all.size() - place * size));
  };
  const std::span<Trial> own = part(trials_, piece, trials_per_piece_);
  text::in_parallel((own.size() + kTrialsPerTask - 1) / kTrialsPerTask,
                    [&](size_t task, int64_t /*worker*/) {
                      score_together(ranker, inverses, part(own, task, kTrialsPerTask));
                    });
}

void Tuning::score_together(const Ranker& ranker, std::span<const Tensor> inverses,
                            std::span<Trial> trials) const {
  const int64_t count = std::ssize(trials), width = ranker.width();
  Host host;
  const Tensor sums = host.allocate(STW_F32, {count, width});
  std::vector<Draft> histories;
  Vector<float> totals;
  Vector<int32_t> excluded;
  Vector<int64_t> starts;
  for (const Trial& trial : trials) {
    Draft& history = histories.emplace_back(by_user_[trial.user]);
    for (const int64_t item : trial.items)
      history.weights[std::ranges::find(history.ids, item) - history.ids.begin()] = 0;
    history.weights = ranker.emphases(history.list());
    totals.push_back(ranker.sum_vectors(history.ids, history.weights,
                                        sums.data<float>() + totals.size() * width));
    starts.push_back(std::ssize(excluded));
    excluded.insert(excluded.end(), history.ids.begin(), history.ids.end());
  }
  Vector<Tensor> queries;
  for (const Tensor& inverse : inverses) queries.push_back(ops::matmul(host, sums, inverse));
  const Tensor dense_best =
      ops::search(host, ranker.vectors.view(), queries[queries.size() / 2], {}, {},
                  view_of(excluded.data(), {std::ssize(excluded)}), view_of(starts.data(), {count}),
                  kShortlist, {}, false, true)[1];

  Ranking sparse_best;
  for (int64_t t = 0; t < count; ++t) {
    Trial& trial = trials[t];
    for (Vector<float>* all : {&trial.sparse, &trial.popular, &trial.steps})
      all->reserve(3 * kShortlist + kMaxHeldOutOfUser);
    trial.dense.reserve(queries.size() * trial.sparse.capacity());
    Tally tally = ranker.sum_neighbours(histories[t].ids, histories[t].weights, 2 * kShortlist);
    const auto add = [&](int64_t item, float sum) {
      trial.items.push_back(item);
      trial.sparse.push_back(sum);
    };
    for (const int64_t item : std::exchange(trial.items, {}))
      add(item, tally.find(static_cast<int32_t>(item)));
    constexpr float kTaken = -1;
    for (const int32_t item : histories[t].ids) tally[item] = kTaken;
    const auto take = [&](int64_t item) {
      const float sum =
          item < 0 ? kTaken : std::exchange(tally[static_cast<int32_t>(item)], kTaken);
      if (sum != kTaken) add(item, sum);
    };
    for (const int64_t item : std::span(dense_best.data<int64_t>() + t * kShortlist, kShortlist))
      take(item);
    const size_t enough = trial.items.size() + kShortlist;
    for (size_t i = 0; i < popular_.size() && trial.items.size() < enough; ++i)
      take(popular_[i].item);
    sparse_best.clear();
    tally.drain([&](int32_t item, float sum) {
      if (sum > 0) sparse_best.push_back({item, sum * sparse_scales_[item]});
    });
    sparse_best.erase(sort_best(sparse_best, kShortlist), sparse_best.end());
    for (const auto [item, score] : sparse_best) add(item, score / sparse_scales_[item]);

    const Tensor rows =
        ranker.vectors.gather(view_of(trial.items.data(), {std::ssize(trial.items)}));
    for (const Tensor& query : queries) {
      const Tensor dots =
          ops::row_dots(host, rows, view_of(query.data<float>() + t * width, {width}));
      for (const float dot : std::span(dots.data<float>(), trial.items.size()))
        trial.dense.push_back(dot / totals[t]);
      const float *own = sums.data<float>() + t * width,
                  *filtered = query.data<float>() + t * width;
      trial.own_scores.push_back(std::inner_product(own, own + width, filtered, 0.0F) / totals[t] /
                                 totals[t]);
    }
    for (size_t i = 0; i < trial.items.size(); ++i) {
      trial.sparse[i] *= sparse_scales_[trial.items[i]] / totals[t];
      trial.steps.push_back(damped(ranker.popularity[trial.items[i]], kExponentStep));
      trial.popular.push_back(std::sqrt(ranker.popularity[trial.items[i]]));
    }
  }
}

// The gains make a user's best score about 1.
Tuning::Outcome Tuning::outcome_of(const Setting& setting) const {
  Vector<float> dense, sparse, popular;
  for (Vector<float>* all : {&dense, &sparse, &popular})
    all->reserve(trials_.size() * (3 * kShortlist + kMaxHeldOutOfUser));
  double dense_top = 0, sparse_top = 0, own = 0;
  for (const Trial& trial : trials_) {
    own += trial.own_scores[setting.penalty];
    popular.insert(popular.end(), trial.popular.begin(), trial.popular.end());
    dense_top += append_shifted(&trial.dense[setting.penalty * trial.items.size()], trial.steps,
                                setting.dense_exponent, dense);
    sparse_top += append_shifted(trial.sparse.data(), trial.steps, setting.sparse_exponent, sparse);
  }
  const double share = kSparseShares[setting.share],
               popular_share = kPopularShares[setting.popular_share];
  const auto gain = [&](double part, double top) {
    const double scale = top > 0 ? static_cast<double>(trials_.size()) / top : 1;
    return static_cast<float>(scale * part / (1 + share) / (1 + popular_share));
  };
  Outcome outcome;
  Blend& blend = outcome.blend;
  blend.dense_gain = gain(1, std::max(dense_top, kMinTop * own));
  blend.sparse_gain = gain(share, sparse_top);
  blend.popularity_gain =
      static_cast<float>(popular_share / (1 + popular_share)) / std::max(popular_[0].score, 1.0F);
  blend.dense_exponent += shift_of(setting.dense_exponent);
  blend.sparse_exponent += shift_of(setting.sparse_exponent);

  for (size_t i = 0; i < dense.size(); ++i)
    dense[i] = blend.dense_gain * dense[i] + blend.sparse_gain * sparse[i] +
               blend.popularity_gain * popular[i];
  const float* scores = dense.data();
  for (const Trial& trial : trials_) {
    const float *others = scores + trial.held_out, *end = scores + trial.items.size();
    for (const float score : std::span(scores, trial.held_out)) {
      const int64_t rank = std::count_if(others, end, [&](float other) { return other >= score; });
      outcome.gains.push_back(gain_at(rank));
    }
    scores = end;
  }
  return outcome;
}

Tuning::Choice Tuning::choose() const {
  Setting best = {.penalty = penalties_.size() / 2};
  if (is_dense_only_) best.share = 0;
  // Nobody has two likes, so only popularity and features can say anything.
  if (trials_.empty()) best.popular_share = kPopularShares.size() - 1;
  // With few events, it is the other parts that must show that they beat popularity.
  if (held_out_ >= kMinHeldOut && held_out_ < kUsualHeldOut) best.popular_share = 2;
  Outcome so_far = outcome_of(best);
  const auto vary = [&](size_t Setting::*field, size_t values) {
    std::vector<Outcome> outcomes(values);
    text::in_parallel(values, [&](size_t value, int64_t /*worker*/) {
      Setting other = best;
      other.*field = value;
      outcomes[value] = value == best.*field ? so_far : outcome_of(other);
    });
    const Vector<float> gains_before = so_far.gains;
    while (values-- > 0) {
      Outcome& outcome = outcomes[values];
      if (evidence(gains_before, outcome.gains) < kMinEvidence ||
          evidence(so_far.gains, outcome.gains) <= 0)
        continue;
      best.*field = values;
      so_far = std::move(outcome);
    }
  };
  if (held_out_ > 0) {
    vary(&Setting::popular_share, kPopularShares.size());
    vary(&Setting::share, kSparseShares.size());
    vary(&Setting::sparse_exponent, kExponents);
    vary(&Setting::dense_exponent, kExponents);
    vary(&Setting::penalty, penalties_.size());
    vary(&Setting::share, kSparseShares.size());
    vary(&Setting::popular_share, kPopularShares.size());
  }
  return {penalties_[best.penalty], so_far.blend};
}

}  // namespace stw::models::recommender
