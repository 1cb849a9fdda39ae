// Scores items for a user from that user's history. A score is the sum of two parts, each linear in
// the history, so no user needs a vector:
//
//  - The dense part is the history filtered through the leading singular vectors of the matrix of
//    all events. It knows broad tastes.
//  - The sparse part adds up the neighbours of the history's items.
//
// To those comes popularity. It is a trace that orders what neither knows, such as all items for a
// stranger, unless there are too few events to trust them.
#pragma once

#include <strewn/recommender.h>

#include "models/recommender/features.hpp"
#include "models/recommender/neighbours.hpp"
#include "models/recommender/tally.hpp"

namespace stw::models::recommender {

// The matrix of events is divided by these powers of its rows' and its columns' sums, or its
// leading singular vectors would be spent on the busiest users and the most popular items.
constexpr float kUserExponent = -0.3F, kItemExponent = -0.25F;
// Of a history's item, in the sparse part.
constexpr float kSourceExponent = -0.75F;
// Features count as this many events.
constexpr float kFeatureEvents = 2;

inline float user_scale_of(float strength) { return std::pow(strength + 1, kUserExponent); }

// What is chosen on held-out events. The exponents are those of the scored item's popularity.
struct Blend {
  float dense_gain = 1, dense_exponent = 0.15F;
  float sparse_gain = 1, sparse_exponent = -0.4F;
  float popularity_gain = 0;  // of its root
};

struct Query {
  List history;  // its items are not recommended
  List features;
  bool is_stranger = false;  // the history then only says what to leave out
};

struct Scored {
  int64_t item;
  float score;
};
using Ranking = Vector<Scored>;

// Puts the `k` best first, in order, and returns their end. Of equal scores the earlier item wins.
Ranking::iterator sort_best(Ranking& items, int64_t k);

struct Ranker {
  // How much an event says that its user likes its item.
  float strength(const List& history, int64_t place) const;
  Vector<float> strengths(const List& history) const;
  // The strengths in a query, where the latest events may count for more.
  Vector<float> emphases(const List& history) const;

  int64_t items() const { return vectors.rows(); }
  int64_t width() const { return vectors.width(); }
  float bias_of(float popularity) const {
    return 1e-5F * std::log1p(popularity) + blend.popularity_gain * std::sqrt(popularity);
  }
  // An item's row of `vectors` is the sum of its users' vectors, times this.
  float vector_scale(float popularity) const {
    return damped(popularity, kItemExponent + blend.dense_exponent);
  }

  // `candidates` is null for all items.
  Vector<Ranking> rank(std::span<const Query> queries, int64_t k,
                       const Vector<int64_t>* candidates) const;
  // In the order of `items`.
  Ranking scores(const Query& query, std::span<const int64_t> items) const;

  // Writes the sum of the items' vectors by their weights, and returns the weights' sum.
  float sum_vectors(std::span<const int32_t> history, std::span<const float> weights,
                    float* out) const;
  // Likewise of their neighbours, before the scaling by those neighbours' popularity. It has room
  // for `more` items besides those and the history's.
  Tally sum_neighbours(std::span<const int32_t> history, std::span<const float> weights,
                       int64_t more) const;

  // A rating is a like from `least_liked` on, and part of one above `most_disliked`.
  float most_disliked = 0, least_liked = 0;
  float unit_weight = 1;  // that of a plain event
  // The first items, if the fit found no use for neighbours. Later ones have only those to go by.
  int64_t items_without_neighbours = 0;
  // The power of two events' distance by which they count as neighbours, and the weight of the
  // latest events in a query. Both are 0 if the order of the events says nothing.
  float distance_exponent = 0, recency = 0;
  Blend blend;
  Array<float> popularity;  // the sum of an item's strengths
  Array<float> biases;
  Table vectors;
  // [width, width]: from the sum of a user's items' vectors to that user's, which `learn` needs.
  Table user_map;
  Lists neighbours;
  std::array<Table, 2> feature_vectors;  // by stw_side

 private:
  // Writes the vector whose products with the items' are the dense part, and returns the factor of
  // the sparse part.
  float prepare(const Query& query, std::span<const float> weights, float* vector) const;
  Scored with_sparse_part(int64_t item, float sum, float factor) const;
  void add_dense(const float* vector, std::span<Scored> items) const;
  Ranking shortlist(const float* vector, float sparse_factor, Tally& sums,
                    std::span<const int64_t> dense_best, float dense_bound) const;
  void rank_together(std::span<const Query> queries, int64_t k, const Vector<int64_t>* candidates,
                     Ranking* out) const;
};

}  // namespace stw::models::recommender
