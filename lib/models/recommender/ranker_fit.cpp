#include "models/recommender/ranker_fit.hpp"

#include <numeric>

#include "models/recommender/cholesky.hpp"
#include "models/recommender/order.hpp"
#include "models/recommender/quantiles.hpp"
#include "ops/operators.hpp"

namespace stw::models::recommender {
namespace {

// The penalty mutes the weaker singular vectors, which are the ones that more rounds would sharpen.
constexpr int64_t kRounds = 4;
// Finding neighbours costs about this many times a product's time for each event.
constexpr int64_t kNeighbourCost = 4;

// Wider is better, but each answer reads all the items' vectors. Where there are ratings, ranking
// is the lesser half of the model.
int64_t chosen_width(const Data& data) {
  constexpr int64_t kFewItems = 16'384;
  const int64_t items = data.by_item.rows();
  const bool has_ratings = data.by_user.ratings.size() > 0;
  const int64_t width = items <= kFewItems ? (has_ratings ? 32 : 128) : 64;
  return std::min(width, (std::min(items, data.by_user.rows()) + 15) / 16 * 16);
}

// Neighbours and their tuning would treble the time of a model of ratings. Where histories are
// long, they would add only about 3% to its NDCG.
bool is_dense_only(const Data& data) {
  constexpr int64_t kLongHistory = 64;
  return data.by_user.ratings.size() > 0 &&
         data.by_user.size() >= kLongHistory * data.by_user.rows();
}

Tensor transposed(const Tensor& matrix) {
  Host host;
  return ops::transpose(host, matrix, {1, 0});
}

Tensor product(const Tensor& a, const Tensor& b) {
  Host host;
  return ops::matmul(host, a, b);
}

Tensor gram_of(const Tensor& rows) { return product(transposed(rows), rows); }

// Of the eigenvalues that are not 0. A penalty is a multiple of it.
double mean_eigenvalue(const Tensor& gram) {
  double trace = 0, rank = 0;
  for (int64_t i = 0, width = gram.shape()[0]; i < width; ++i) {
    trace += gram.data<float>()[i * width + i];
    rank += gram.data<float>()[i * width + i] > 0;
  }
  return trace / std::max(rank, 1.0);
}

}  // namespace

void RankerFit::schedule(Fit& fit, double share) {
  const stw_recommender_options& options = data_.options;
  const int64_t rounds = options.epochs > 0 ? options.epochs : kRounds;
  const double round_share = 0.4 * share / static_cast<double>(rounds);
  width_ = options.width > 0 ? options.width : chosen_width(data_);

  fit.then(0.05 * share, [this] {
    Host host;
    host.seed = data_.options.seed;
    const List all = data_.by_user.all();
    if (const Quantiles weights(all.weights, all); !weights.is_empty())
      ranker_.unit_weight = std::min(weights.median(), 1.0F);
    strengths_ = ranker_.strengths(all);
    tuning_.emplace(data_.by_user, strengths_, width_, data_.options.penalty, is_dense_only(data_),
                    host.random_key());
    weigh();
    users_ = host.allocate(STW_F32, {data_.by_user.rows(), width_});
    items_ = ops::random_uniform(host, STW_F32, {data_.by_item.rows(), width_}, -1, 1);
  });
  for (int64_t round = 1; round < std::max<int64_t>(rounds, 2); ++round)
    schedule_round(fit, round_share);

  fit.then(0, [this, &fit, share] {
    read_order();
    if (!is_dense_only(data_)) schedule_neighbours(fit, 0.3 * share);
  });
  fit.then(0, [this, &fit, share] { schedule_tuning(fit, 0.15 * share); });

  // The last round has the held-out events too. So have the neighbours, unless those are few.
  fit.then(0, [this, &fit, share] {
    constexpr int64_t kFew = 50;
    if (tuning_->held_out() > 0) {
      strengths_ = ranker_.strengths(data_.by_user.all());
      weigh();
    }
    if (ranker_.items_without_neighbours == 0 && tuning_->held_out() * kFew > data_.by_user.size())
      schedule_neighbours(fit, 0.05 * share);
    tuning_.reset();
  });
  schedule_round(fit, round_share);
  fit.then(0.03 * share, [this] { apply_penalty(); });
  fit.then(0.02 * share, [this] { learn_features(); });
}

void RankerFit::weigh() {
  const Sparse& events = data_.by_user;
  ranker_.popularity = Array<float>(events.columns);
  Vector<double> sums(static_cast<size_t>(events.columns));
  for (int64_t place = 0; place < events.size(); ++place)
    sums[events.ids[place]] += strengths_[place];
  Vector<float> item_scales(sums.size());
  for (int64_t item = 0; item < events.columns; ++item) {
    ranker_.popularity.writable()[item] = static_cast<float>(sums[item]);
    item_scales[item] = damped(ranker_.popularity[item], kItemExponent);
  }
  by_user_.resize(strengths_.size());
  for (int64_t user = 0; user < events.rows(); ++user) {
    const int64_t first = events.offsets[user], last = events.offsets[user + 1];
    const float scale =
        user_scale_of(std::accumulate(strengths_.begin() + first, strengths_.begin() + last, 0.0F));
    for (int64_t place = first; place < last; ++place)
      by_user_[place] = scale * strengths_[place] * item_scales[events.ids[place]];
  }
  data_.by_item.reorder(by_user_.data(), by_item_);
}

void RankerFit::schedule_round(Fit& fit, double share) {
  const auto multiply = [&](const Sparse& matrix, const Vector<float>& values, const Tensor& table,
                            const Tensor& out) {
    const std::vector<Rows> runs = matrix.cut(kEventsPerPiece);
    fit.then(0.4 * share, std::ssize(runs),
             [&, runs](int64_t piece) { matrix.multiply(values.data(), table, runs[piece], out); });
  };
  // Making the users' columns orthonormal can be done on either side of the second product.
  const auto whiten = [&](Tensor& rows) {
    fit.then(0.2 * share,
             [this, &rows] { rows = product(rows, transposed(whitening_of(gram_of(users_)))); });
  };
  const bool has_fewer_users = data_.by_user.rows() < data_.by_item.rows();
  multiply(data_.by_user, by_user_, items_, users_);
  if (has_fewer_users) whiten(users_);
  multiply(data_.by_item, by_item_, users_, items_);
  if (!has_fewer_users) whiten(items_);
}

void RankerFit::read_order() {
  const uint64_t key = stw_random_key(data_.options.seed);
  if (!are_near_items_alike(data_.by_user, items_, key)) return;
  ranker_.distance_exponent = -0.5F;
  // This much costs about 1% in finding any of a user's items, and gains 5 to 20% for the next one.
  if (!are_sorted_by_item(data_.by_user, *data_.items, key)) ranker_.recency = 0.035F;
}

void RankerFit::schedule_neighbours(Fit& fit, double share) {
  neighbours_.emplace(data_.by_user, data_.by_item, strengths_, ranker_.popularity,
                      ranker_.distance_exponent);
  const std::vector<Rows> runs = data_.by_item.cut(kEventsPerPiece / kNeighbourCost);
  fit.then(share, std::ssize(runs),
           [this, runs](int64_t piece) { neighbours_->search(runs[piece]); });
  fit.then(0, [this] {
    ranker_.neighbours = neighbours_->finish();
    neighbours_.reset();
  });
}

Table RankerFit::scaled(const Tensor& rows, float exponent) const {
  Vector<float> scales;
  for (const float popularity : ranker_.popularity) scales.push_back(damped(popularity, exponent));
  Host host;
  return Table(frozen(ops::multiply(host, rows, view_of(scales.data(), {std::ssize(scales), 1}))));
}

void RankerFit::schedule_tuning(Fit& fit, double share) {
  ranker_.vectors = scaled(items_, ranker_.blend.dense_exponent);
  const Tensor gram = gram_of(items_);
  for (const double penalty : tuning_->penalties())
    inverses_.push_back(gram_of(whitening_of(gram, penalty * mean_eigenvalue(gram))));
  tuning_->prepare(ranker_);
  fit.then(share, tuning_->pieces(),
           [this](int64_t piece) { tuning_->score(ranker_, inverses_, piece); });
  fit.then(0, [this] {
    const Tuning::Choice choice = tuning_->choose();
    penalty_ = choice.penalty;
    ranker_.blend = choice.blend;
    ranker_.vectors = {};
    if (choice.blend.sparse_gain > 0) return;
    // With this gain, new items that are always taken together score about 1 for each other.
    ranker_.blend.sparse_gain = 4;
    ranker_.neighbours = {};
    ranker_.items_without_neighbours = data_.by_item.rows();
  });
}

// With T for `items_`, the filter is T (T'T + ridge)^-1 T', which whitening makes a plain product.
// A user's vector is R T (T'T)^-1, and `user_map` is that step between whitened vectors. It keeps
// the ridge, without which learning would feed on its own updates and run away.
void RankerFit::apply_penalty() {
  users_ = {};
  const Tensor gram = gram_of(items_);
  const Tensor whitening = transposed(whitening_of(gram, penalty_ * mean_eigenvalue(gram)));
  items_ = product(items_, whitening);
  ranker_.vectors = scaled(std::exchange(items_, {}), ranker_.blend.dense_exponent);
  ranker_.user_map = Table(frozen(gram_of(whitening)));
  ranker_.biases = Array<float>(ranker_.items());
  for (int64_t item = 0; item < ranker_.items(); ++item)
    ranker_.biases.writable()[item] = ranker_.bias_of(ranker_.popularity[item]);
}

// The targets are what one event adds on average: to an item's sum of users, or a user's of items.
void RankerFit::learn_features() {
  for (Table& vectors : ranker_.feature_vectors) vectors = Table(0, width_);
  const auto fit_side = [&](stw_side side, const auto& write_sum) {
    const Sparse& features = data_.features[side];
    if (features.size() == 0) return;
    Table targets(features.rows(), width_);
    Vector<float> counts;
    for (int64_t row = 0; row < features.rows(); ++row) {
      const std::span target(targets.writable_row(row), static_cast<size_t>(width_));
      counts.push_back(write_sum(row, target.data()));
      for (float& value : target) value = counts.back() > 0 ? value / counts.back() : 0;
    }
    ranker_.feature_vectors[side] = fit_features(features, targets.view(), counts);
  };
  fit_side(STW_ITEMS, [&](int64_t item, float* out) {
    const float scale = ranker_.vector_scale(ranker_.popularity[item]);
    for (int64_t i = 0; i < width_; ++i) out[i] = ranker_.vectors.row(item)[i] / scale;
    return ranker_.popularity[item];
  });
  const Sparse& features = data_.features[STW_ITEMS];
  if (features.size() > 0) ranker_.vectors.reserve();
  for (int64_t item = 0; item < features.rows() && features.size() > 0; ++item) {
    add_features(ranker_.feature_vectors[STW_ITEMS], features[item],
                 kFeatureEvents * ranker_.vector_scale(ranker_.popularity[item]),
                 ranker_.vectors.writable_row(item));
  }
  fit_side(STW_USERS, [&](int64_t user, float* out) {
    const List history = data_.by_user[user];
    return ranker_.sum_vectors(history.ids, ranker_.strengths(history), out);
  });
}

}  // namespace stw::models::recommender
