// Finds out what the order of a user's events says. They may have come in order of time, sorted by
// item, or shuffled, and nobody should have to tell which.
#pragma once

#include "models/common/id_index.hpp"
#include "models/recommender/sparse.hpp"

namespace stw::models::recommender {

// Whether items that follow each other in a history are more alike than any two of it. `vectors` is
// f32 [items, width].
bool are_near_items_alike(const Sparse& by_user, const Tensor& vectors, uint64_t key);

// Whether the histories list their items by id, upwards or downwards.
bool are_sorted_by_item(const Sparse& by_user, const IdIndex& items, uint64_t key);

}  // namespace stw::models::recommender
