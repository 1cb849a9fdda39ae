#include "harness/trial.hpp"

#include <algorithm>

namespace strewn::tests {

Trial::Trial(uint64_t seed, stw_dtype type, Scale size_class, const Sizes& sizes)
    : Draw(seed), Sizes(sizes), dtype(type), scale(size_class), base(one_in(3) ? 1 : 0) {
  if (scale == Scale::kSmall) {
    rows = between(0, 7);
    count = rows == 0 ? 0 : between(0, 12);
    width = shape(1)[0];
  } else if (scale == Scale::kWide) {
    rows = between(2, 12);
    count = between(1, 40);
  }
}

Shape Trial::any_shape(int64_t least_ndim) {
  if (!small()) return {rows, width};
  if (!one_in(16)) return shape(between(least_ndim, 4));
  Shape extents(between(5, STW_MAX_NDIM));
  for (int64_t& extent : extents) extent = between(1, 2);
  return extents;
}

ShapeAndAxis Trial::any_axis() {
  const Shape extents = any_shape(1);
  return {extents, axis(std::ssize(extents))};
}

ShapeAndAxis Trial::axis_with_lists() {
  if (!one_in(8)) return any_axis();
  const Shape outer = one_in(2) ? Shape{between(8, 11)} : Shape{2, 5};
  return {joined(joined(outer, {between(64, 80)}), Shape(below(2), 1)), std::ssize(outer)};
}

ShapeAndAxis Trial::indexed_axis() {
  if (small()) return any_axis();
  return one_in(4) ? ShapeAndAxis{{2, rows, width}, 1} : ShapeAndAxis{{rows, width}, 0};
}

Shape Trial::index_shape(int64_t most_ndim) {
  return small() ? shape(between(0, std::min<int64_t>(most_ndim, 2))) : Shape{count};
}

stw_index_mode Trial::mode(const Shape& limits) {
  if (size_of(limits) == 0) return STW_INDEX_FILL;
  return one_in(2) ? stw_index_mode{STW_INDEX_RAISE}
                   : among({STW_INDEX_CLIP, STW_INDEX_WRAP, STW_INDEX_FILL});
}

Array Trial::indices(const Shape& shape, const Shape& limits, stw_index_mode index_mode) {
  Array array = ids(shape, std::max<int64_t>(std::ranges::max(limits), 1), spread());
  const bool strays = index_mode != STW_INDEX_RAISE;
  const bool negatives = base == 0 && array.dtype != STW_U32 && one_in(2);
  const int64_t far = array.dtype == STW_I64 ? int64_t{1} << 52 : INT32_MAX - 1;
  const int64_t farthest = array.dtype == STW_U32 ? UINT32_MAX - 1 : far;
  for (int64_t i = 0; i < array.size(); ++i) {
    const int64_t limit = limits[i % std::ssize(limits)];
    int64_t index = array.index(i) % std::max<int64_t>(limit, 1);
    if (strays && one_in(5)) index = among({limit, limit + index, 3 * limit + 1, farthest});
    if (negatives && one_in(3)) index = -1 - index;
    array[i] = static_cast<double>(index);
  }
  return array;
}

Array Trial::members(const Shape& shape, stw_reduce reduce, int64_t terms) {
  if (reduce == STW_REDUCE_PROD) return factors(dtype, shape, static_cast<double>(terms + 1));
  const bool sums = reduce == STW_REDUCE_SUM || reduce == STW_REDUCE_MEAN;
  return sums ? values(dtype, shape) : comparable(dtype, shape);
}

}  // namespace strewn::tests
