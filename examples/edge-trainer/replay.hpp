// Hit rates at 10. Each history is replayed in order, from a blank slate. Every like of an item
// that is still unseen is a trial, and a hit if the item was among the top 10 just before.
#pragma once

#include <span>
#include <strewn/strewn.hpp>

#include "ratings.hpp"

namespace edge {

struct HitRate {
  double percent() const { return 100.0 * static_cast<double>(hits) / static_cast<double>(trials); }

  int64_t hits = 0, trials = 0;
};

// Through the device's own code, which learns from each rating.
HitRate replay_on_device(const strewn::Archive& model, std::span<const History> histories);

// Of a list of the unseen items that have the most likes in `training`.
HitRate replay_most_popular(std::span<const History> training, std::span<const History> histories,
                            size_t item_count);

}  // namespace edge
