// Seeded test inputs, the same on every platform.
#pragma once

#include <initializer_list>
#include <random>

#include "support/array.hpp"

namespace strewn::tests {

enum class Spread : uint8_t { kUniform, kSkewed, kSorted, kEqual };
inline constexpr std::array kSpreads{Spread::kUniform, Spread::kSkewed, Spread::kSorted,
                                     Spread::kEqual};

// Row widths on both sides of each vector length and column tile.
inline constexpr std::array<int64_t, 28> kWidths{0,  1,  2,   3,   4,   5,   6,   7,  8,  9,
                                                 12, 15, 16,  17,  24,  31,  32,  33, 48, 63,
                                                 64, 65, 100, 128, 129, 256, 257, 531};

class Draw {
 public:
  explicit Draw(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  int64_t below(int64_t limit) { return static_cast<int64_t>(bits() % limit); }
  int64_t between(int64_t first, int64_t last) { return first + below(last - first + 1); }
  bool one_in(int64_t odds) { return below(odds) == 0; }
  double real(double low, double high);
  int64_t among(std::initializer_list<int64_t> choices);
  stw_dtype index_type() { return kIndexTypes[below(3)]; }
  Spread spread() { return kSpreads[below(4)]; }

  // Extents of 1 to 4, and now and then 0.
  Shape shape(int64_t ndim);
  // An axis, counted from either end.
  int64_t axis(int64_t ndim) { return between(-ndim, ndim - 1); }
  // A shape that broadcasts to `full`.
  Shape broadcastable(Shape full);

  // Floating point in [-1, 1] with all its bits in use, so that the order of a sum shows. Integers
  // of one digit.
  Array values(stw_dtype dtype, const Shape& shape);
  Array reals(stw_dtype dtype, const Shape& shape, double low, double high);
  Array integers(stw_dtype dtype, const Shape& shape, int64_t first, int64_t last);
  // Values over the whole range of the type, with its ends, both zeros and both NaNs.
  Array extremes(stw_dtype dtype, const Shape& shape);

  // Values for a comparison: distinct, full of ties, or extreme.
  Array comparable(stw_dtype dtype, const Shape& shape);
  // Values whose products of up to `terms` stay near 1, with a few zeros.
  Array factors(stw_dtype dtype, const Shape& shape, double terms);

  // Ids in [0, limit), of any index type.
  Array ids(const Shape& shape, int64_t limit, Spread how = Spread::kUniform);
  // `runs + 1` offsets from 0 to `total`.
  Array offsets(int64_t runs, int64_t total);
  // One permutation along each last axis.
  Array permutations(const Shape& shape);

 private:
  // Now and then makes an array constant along an axis, so that a broadcast view can stand for it.
  Array sometimes_constant(Array array);

  std::mt19937_64 engine_;
};

}  // namespace strewn::tests
