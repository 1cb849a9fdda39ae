// Sums by item, at a cost that follows the items which get any, and not the catalogue.
#pragma once

#include <bit>

#include "models/recommender/sparse.hpp"

namespace stw::models::recommender {

class Tally {
 public:
  // For at most `most` different items. Where that is all of them, no two share a slot.
  explicit Tally(int64_t most)
      : slots_(std::bit_ceil(static_cast<size_t>(most + most / 2 + 1))),
        taken_(static_cast<size_t>(most + 1)) {}

  // It is 0 at first.
  float& operator[](int32_t item) {
    const uint32_t place = place_of(item);
    Slot& slot = slots_[place];
    taken_[count_] = place;
    count_ += slot.item != item;
    slot.item = item;
    return slot.sum;
  }
  float find(int32_t item) const { return slots_[place_of(item)].sum; }

  // Calls `use(item, sum)` in the order of their coming, and leaves it empty.
  template <class Use>
  void drain(const Use& use) {
    for (size_t i = 0; i < count_; ++i) {
      const Slot slot = std::exchange(slots_[taken_[i]], {});
      use(slot.item, slot.sum);
    }
    count_ = 0;
  }

 private:
  struct Slot {
    int32_t item = -1;
    float sum = 0;
  };

  // An odd factor spreads runs of rows, and still gives each row below the size its own place. The
  // loop asks one question, whose answer is nearly always the same.
  uint32_t place_of(int32_t item) const {
    const auto mask = static_cast<uint32_t>(slots_.size() - 1);
    uint32_t place = static_cast<uint32_t>(item) * 0x9E3779B1U & mask;
    while ((slots_[place].item ^ item) > 0) place = (place + 1) & mask;
    return place;
  }

  Vector<Slot> slots_;
  Vector<uint32_t> taken_;
  size_t count_ = 0;
};

}  // namespace stw::models::recommender
