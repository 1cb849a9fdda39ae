// Takes users out of a recommender.
#pragma once

#include "models/recommender/state.hpp"

namespace stw::models::recommender {

// With only the users at `kept`, which is sorted, and only the features that they have. What the
// others taught stays.
State with_users(State state, std::span<const int64_t> kept);

// Fitted to the rows that it holds, without the items that those do not name.
State fitted_afresh(const State& state);

}  // namespace stw::models::recommender
