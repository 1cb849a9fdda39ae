#include "support/draw.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace strewn::tests {

double Draw::real(double low, double high) {
  return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

int64_t Draw::among(std::initializer_list<int64_t> choices) {
  return choices.begin()[below(std::ssize(choices))];
}

Shape Draw::shape(int64_t ndim) {
  Shape extents(ndim);
  for (int64_t& extent : extents) extent = one_in(24) ? 0 : between(1, 4);
  return extents;
}

Shape Draw::broadcastable(Shape full) {
  for (int64_t& extent : full) {
    if (one_in(3)) extent = 1;
  }
  return one_in(2) ? full : axes_from(full, between(0, std::ssize(full)));
}

Array Draw::values(stw_dtype dtype, const Shape& shape) {
  if (is_float(dtype)) return sometimes_constant(reals(dtype, shape, -1, 1));
  return sometimes_constant(
      integers(dtype, shape, lowest(dtype) < 0 ? -9 : 0, dtype == STW_BOOL ? 1 : 9));
}

Array Draw::reals(stw_dtype dtype, const Shape& shape, double low, double high) {
  Array array(dtype, shape);
  for (double& value : array.values) value = round_to(dtype, real(low, high));
  return array;
}

Array Draw::integers(stw_dtype dtype, const Shape& shape, int64_t first, int64_t last) {
  Array array(dtype, shape);
  for (double& value : array.values) {
    value = round_to(dtype, static_cast<double>(between(first, last)));
  }
  return array;
}

Array Draw::extremes(stw_dtype dtype, const Shape& shape) {
  if (dtype == STW_BOOL) return values(dtype, shape);
  Bytes bytes(size_of(shape) * stw_dtype_size(dtype));
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    const uint64_t word = bits();
    std::memcpy(&bytes[at], &word, std::min(sizeof word, bytes.size() - at));
  }
  Array array(dtype, shape, decode(dtype, bytes));
  const std::array special{lowest(dtype), highest(dtype), 0.0, -0.0, kNan, -kNan};
  const int64_t usable = is_float(dtype) ? 6 : 3;
  for (double& value : array.values) {
    if (one_in(16)) value = special[below(usable)];
  }
  return array;
}

Array Draw::comparable(stw_dtype dtype, const Shape& shape) {
  if (one_in(4)) return extremes(dtype, shape);
  return one_in(2) ? values(dtype, shape) : integers(dtype, shape, -2, 2);
}

Array Draw::factors(stw_dtype dtype, const Shape& shape, double terms) {
  Array array(dtype, shape);
  const double reach = 0.5 / std::sqrt(terms);
  for (double& value : array.values) {
    const double whole = real(0, terms) < 3 ? static_cast<double>(between(2, 3)) : 1;
    const double size = is_float(dtype) ? std::exp(real(-reach, reach)) : whole;
    value = real(0, terms) < 0.5 ? 0 : round_to(dtype, one_in(2) ? size : -size);
  }
  return array;
}

Array Draw::sometimes_constant(Array array) {
  constexpr int64_t kMostElements = 100;  // long sums of equal terms would round all one way
  if (array.ndim() == 0 || array.size() > kMostElements || !one_in(8)) return array;
  const Lanes lanes(array.shape, axis(array.ndim()));
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    for (int64_t i = 1; i < lanes.extent; ++i) {
      array[lanes.address(lane, i)] = array[lanes.address(lane, 0)];
    }
  }
  return array;
}

Array Draw::ids(const Shape& shape, int64_t limit, Spread how) {
  Array array(index_type(), shape);
  if (array.size() == 0) return as_positions(array);
  const int64_t favourite = below(limit);
  for (double& value : array.values) {
    int64_t id = how == Spread::kEqual ? favourite : below(limit);
    if (how == Spread::kSkewed) {
      // A rank with probability near 1 / rank, strewn over the rows by a large prime.
      const auto rank = static_cast<int64_t>(std::pow(static_cast<double>(limit), real(0, 1)));
      id = (favourite + rank * 1000003) % limit;
    }
    value = static_cast<double>(id);
  }
  if (how == Spread::kSorted) std::sort(array.values.begin(), array.values.end());
  return as_positions(array);
}

Array Draw::offsets(int64_t runs, int64_t total) {
  Array array = ids({runs + 1}, total + 1, Spread::kSorted);
  array[runs] = static_cast<double>(total);
  array[0] = 0;
  return array;
}

Array Draw::permutations(const Shape& shape) {
  Array array(index_type(), shape);
  for (int64_t i = 0; i < array.size(); ++i) {
    const int64_t step = i % shape.back();
    array[i] = static_cast<double>(step);
    std::swap(array[i], array[i - below(step + 1)]);
  }
  return as_positions(array);
}

}  // namespace strewn::tests
