// Maps elements to unsigned keys that compare as `stw_ordering` says.
#pragma once

#include "numbers.hpp"
#include "order_kernels.h"

namespace stw {

template <class T>
using OrderKey = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
class KeyMaker {
 public:
  using Key = OrderKey<T>;

  STW_PORTABLE explicit KeyMaker(const stw_ordering& ordering)
      : flip_(ordering.descending ? kAll : 0), nan_(ordering.nan_last ? kAll : kAll ^ flip_) {}

  STW_PORTABLE Key operator()(T element) const {
    if constexpr (std::is_floating_point_v<Compute<T>>) {
      constexpr Key kInfinity = std::bit_cast<Key>(std::numeric_limits<Compute<T>>::infinity());
      const auto bits = std::bit_cast<Key>(widen(element));
      const Key magnitude = bits & ~kSign;
      const Key negative = Key{0} - (bits >> (8 * sizeof(Key) - 1));
      const Key key = (kSign + ((magnitude ^ negative) - negative)) ^ flip_;
      return magnitude > kInfinity ? nan_ : key;
    } else {
      return (static_cast<Key>(widen(element)) + (std::is_signed_v<T> ? kSign : 0)) ^ flip_;
    }
  }

  // The inverse, for f32 and f64. It gives +0 for -0, and one NaN for all.
  STW_PORTABLE T number_of(Key key) const {
    const Key rising = key ^ flip_;
    if (key == nan_) return std::numeric_limits<T>::quiet_NaN();
    return rising < kSign ? -std::bit_cast<T>(kSign - rising) : std::bit_cast<T>(rising - kSign);
  }

 private:
  static constexpr Key kAll = ~Key{0};
  static constexpr Key kSign = kAll - (kAll >> 1);
  Key flip_;
  Key nan_;
};

}  // namespace stw
