#include "models/recommender/ranker_update.hpp"

#include <numeric>

#include "ops/operators.hpp"

namespace stw::models::recommender {

namespace {

// An update moves vectors that later updates read, and at full strength a run of them overshoots.
constexpr float kDamping = 0.5F;

}  // namespace

RankerUpdate::RankerUpdate(const Ranker& ranker, int64_t items)
    : ranker_(ranker),
      items_(items),
      sums_(ranker.vectors, items),
      gains_(ranker.distance_exponent, ranker.items_without_neighbours) {}

// Until `prepare`, the rows are the bare sums.
size_t RankerUpdate::place_of(int64_t item) {
  const size_t place = sums_.place_of(item);
  if (place < popularity_.size()) return place;
  popularity_.push_back(popularity(item));
  const float scale = ranker_.vector_scale(popularity(item));
  for (float& value : std::span(sums_.values(place), static_cast<size_t>(ranker_.width())))
    value /= scale;
  return place;
}

void RankerUpdate::add_history(const List& before, const List& after) {
  const Vector<float> strengths = ranker_.strengths(after);
  Vector<float> earlier = ranker_.strengths(before);
  earlier.resize(strengths.size());
  if (earlier == strengths) return;
  gains_.add(after.ids, earlier, strengths);

  Host host;
  const Tensor sum = host.allocate(STW_F32, {1, ranker_.width()});
  // It scales both the user's vector and the user's share in the item's.
  const float scale = user_scale_of(ranker_.sum_vectors(after.ids, strengths, sum.data<float>()));
  const Tensor user = ops::matmul(host, sum, ranker_.user_map.view());
  for (int64_t event = 0; event < after.size(); ++event) {
    const float more = strengths[event] - earlier[event];
    if (more == 0) continue;
    const size_t place = place_of(after.ids[event]);
    popularity_[place] = std::max(popularity_[place] + more, 0.0F);
    for (int64_t i = 0; i < ranker_.width(); ++i)
      sums_.values(place)[i] += kDamping * more * scale * scale * user.data<float>()[i];
  }
}

void RankerUpdate::add_features(int64_t item, const List& before, const List& after) {
  const Table& vectors = ranker_.feature_vectors[STW_ITEMS];
  float* sum = sums_.values(place_of(item));
  recommender::add_features(vectors, before, -kFeatureEvents, sum);
  recommender::add_features(vectors, after, kFeatureEvents, sum);
}

// A fit gives no item a whitened vector longer than 1, and no run of events may do so either.
void RankerUpdate::prepare() {
  for (size_t place = 0; place < popularity_.size(); ++place) {
    const std::span sum(sums_.values(place), static_cast<size_t>(ranker_.width()));
    const float length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0F)) *
                         damped(popularity_[place], kItemExponent);
    const float scale = ranker_.vector_scale(popularity_[place]) / std::max(length, 1.0F);
    for (float& value : sum) value *= scale;
  }
  sums_.prepare();
  neighbours_ = gains_.changes(ranker_.neighbours, ranker_.popularity, items_);
}

void RankerUpdate::reserve(Ranker& ranker) const {
  ranker.popularity.reserve(items_ - ranker.items());
  ranker.biases.reserve(items_ - ranker.items());
  ranker.neighbours.reserve(neighbours_);
  sums_.reserve(ranker.vectors);
}

void RankerUpdate::apply(Ranker& ranker) const noexcept {
  ranker.popularity.resize(items_);
  ranker.biases.resize(items_);
  for (size_t place = 0; place < popularity_.size(); ++place) {
    ranker.popularity.writable()[sums_.rows()[place]] = popularity_[place];
    ranker.biases.writable()[sums_.rows()[place]] = ranker.bias_of(popularity_[place]);
  }
  ranker.neighbours.apply(neighbours_);
  sums_.apply(ranker.vectors);
}

}  // namespace stw::models::recommender
