// The cell around a point at one level of a hash grid, with the entries and weights of its corners.
#pragma once

#include <cmath>

#include "cuda/kernels/for_each.hpp"

namespace stw::cuda {

constexpr int kMaxDimensions = 4;

// The launch's arguments, with its levels in device memory.
struct Grid : stw_hash_grid_args {
  uint32_t primes[kMaxDimensions];
};

// For a point that is NaN or out of range, the weights are NaN, but the entries are still valid.
template <class T>
class Cell {
 public:
  __device__ Cell(const Grid& grid, int64_t point, int64_t level)
      : grid_(grid), level_(grid.levels[level]) {
    const auto scale = static_cast<T>(level_.scale);
    uint32_t stride = 1;
    each_axis([&](int axis) {
      const int64_t at = point * grid.dimensions + axis;
      const T given = static_cast<const T*>(grid.coordinates)[at];
      const T x = grid.outside != STW_OUTSIDE_CLIP ? given : given < 0 ? 0 : given > 1 ? 1 : given;
      const T place = std::fma(x, scale, T{0.5});
      const bool inside = std::abs(place) < T{0x1p31};
      const T corner = inside ? std::floor(place) : 0;
      exists_ &= inside;
      fractions_[axis] = inside ? place - corner : kNan;
      speeds_[axis] = !inside ? kNan : x == given ? scale : 0;
      directions_[axis] = grid.direction ? static_cast<const T*>(grid.direction)[at] : 0;
      steps_[axis] = level_.hashed ? grid.primes[axis] : stride;
      lows_[axis] = static_cast<uint32_t>(static_cast<int32_t>(corner)) * steps_[axis];
      stride *= static_cast<uint32_t>(level_.resolution);
    });
  }

  __device__ bool exists() const { return exists_; }
  __device__ int corners() const { return 1 << grid_.dimensions; }

  __device__ int64_t entry(int corner) const {
    uint32_t number = 0;
    each_axis([&](int axis) {
      const uint32_t part = lows_[axis] + (corner >> axis & 1) * steps_[axis];
      number = level_.hashed ? number ^ part : number + part;
    });
    const auto size = static_cast<uint32_t>(level_.entries);
    return level_.first_entry + ((size & (size - 1)) == 0 ? number & (size - 1) : number % size);
  }

  // A corner's weight or, with `by_axis`, its derivative with respect to that coordinate. If the
  // grid has a direction, it gives the derivative of that along the direction.
  __device__ T weight(int corner, int by_axis = -1) const {
    T value = 1;
    T tangent = 0;
    each_axis([&](int axis) {
      const int order = axis == by_axis ? 1 : 0;
      const bool upper = (corner >> axis & 1) != 0;
      const T share = upper ? blend(axis, order) : (order == 0 ? 1 : 0) - blend(axis, order);
      if (grid_.direction) {
        const T change = blend(axis, order + 1) * directions_[axis];
        tangent = std::fma(value, upper ? change : -change, tangent * share);
      }
      value *= share;
    });
    return grid_.direction ? tangent : value;
  }

 private:
  static constexpr T kNan = std::numeric_limits<T>::quiet_NaN();

  // A fixed bound lets the loop unroll, which keeps the arrays in registers.
  template <class Visit>
  __device__ void each_axis(const Visit& visit) const {
    unrolled<kMaxDimensions>([&](int axis) {
      if (axis < grid_.dimensions) visit(axis);
    });
  }

  // The upper corner's weight along one axis, or its first or second derivative.
  __device__ T blend(int axis, int order) const {
    const T t = fractions_[axis];
    const T speed = speeds_[axis];
    const bool linear = grid_.interpolation == STW_INTERPOLATION_LINEAR;
    if (order == 0) return linear ? t : t * t * (3 - 2 * t);
    if (order == 1) return linear ? speed : 6 * t * (1 - t) * speed;
    return (linear ? 0 : 6 - 12 * t) * speed * speed;
  }

  const Grid& grid_;
  stw_grid_level level_;
  bool exists_ = true;
  uint32_t lows_[kMaxDimensions] = {}, steps_[kMaxDimensions] = {};
  T fractions_[kMaxDimensions] = {}, speeds_[kMaxDimensions] = {}, directions_[kMaxDimensions] = {};
};

}  // namespace stw::cuda
