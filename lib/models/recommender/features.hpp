// Vectors for the features of users or items, whose mean stands in for the events that one lacks.
#pragma once

#include "models/common/table.hpp"
#include "models/recommender/sparse.hpp"

namespace stw::models::recommender {

// A vector for each column of `features`, such that the mean of a row's is near its row of
// `targets`. `counts` says on how many events each target rests.
Table fit_features(const Sparse& features, const Tensor& targets, std::span<const float> counts);

// Adds `factor` times the mean of the features' vectors to `out`, and says whether any has one.
bool add_features(const Table& vectors, const List& features, float factor, float* out);

}  // namespace stw::models::recommender
