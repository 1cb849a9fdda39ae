// An item's neighbours are the items that most often stand near it in users' histories. They know
// the rare items, for which a short vector has no room.
#pragma once

#include <cmath>

#include "models/recommender/lists.hpp"

namespace stw::models::recommender {

// A power of an item's popularity. The offset keeps an item of a few events from seeming special.
inline float damped(float popularity, float exponent) {
  constexpr float kOffset = 10;
  return std::pow(popularity + kOffset, exponent);
}

// Events up to this far apart in a history count, so the cost is linear however long one is.
constexpr int64_t kReach = 16;
// How much they count, by their distance plus kReach.
using Nearness = std::array<float, 2 * kReach + 1>;

// Finds the neighbours of runs of items. `strengths` are the events' in the order of `by_user`.
class NeighbourSearch {
 public:
  NeighbourSearch(const Sparse& by_user, const Transposed& by_item,
                  std::span<const float> strengths, std::span<const float> popularity,
                  float distance_exponent);
  // The runs come in order.
  void search(Rows items);
  Lists finish() const;

 private:
  struct Found {
    Draft entries;
    Vector<int32_t> sizes;
  };
  Found search_alone(Rows items, Vector<float>& sums) const;

  const Sparse& by_user_;
  const Transposed& by_item_;
  std::span<const float> strengths_;
  Nearness nearness_;
  Vector<float> item_scales_;
  std::vector<Found> found_;
};

// What new events add to the lists.
class NeighbourUpdate {
 public:
  // Pairs of items that are both below `first_item` are left out.
  NeighbourUpdate(float distance_exponent, int64_t first_item);

  // A history's items, with their strengths before and after. A new event's was 0.
  void add(std::span<const int32_t> items, std::span<const float> before,
           std::span<const float> after);
  Lists::Changes changes(const Lists& neighbours, std::span<const float> popularity, int64_t items);

 private:
  struct Gain {
    int32_t item, other;
    float amount;
  };
  Nearness nearness_;
  int64_t first_item_;
  Vector<Gain> gains_;
};

// With only the `most` best of each list.
Lists shortened(const Lists& neighbours, std::span<const float> popularity, int64_t most);

}  // namespace stw::models::recommender
