#include "reference/order.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {

bool Ordering::precedes(double first, double second) const {
  if (std::isnan(first) != std::isnan(second))
    return std::isnan(first) == (descending && !nan_last);
  return descending ? first > second : first < second;
}

Array argsort(const Array& data, int64_t axis, Ordering ordering) {
  const Lanes lanes(data.shape, axis);
  Array out(STW_I64, data.shape);
  std::vector<std::pair<double, double>> entries(lanes.extent);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    for (int64_t i = 0; i < lanes.extent; ++i) {
      entries[i] = {data.steady(lanes.address(lane, i)), static_cast<double>(i)};
    }
    std::stable_sort(entries.begin(), entries.end(), [&](const auto& first, const auto& second) {
      return ordering.precedes(first.first, second.first);
    });
    for (int64_t i = 0; i < lanes.extent; ++i) out[lanes.address(lane, i)] = entries[i].second;
  }
  return as_positions(out);
}

Array invert_permutation(const Array& permutation, int64_t axis) {
  const Lanes lanes(permutation.shape, axis);
  Array out = permutation;
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    for (int64_t i = 0; i < lanes.extent; ++i) {
      out[lanes.address(lane, permutation.index(lanes.address(lane, i)))] = static_cast<double>(i);
    }
  }
  return out;
}

Arrays top_k(const Array& data, const std::vector<Values>& excluded, int64_t k, int64_t axis,
             Ordering ordering) {
  const Array order = argsort(data, axis, ordering);
  const Shape shape = with_extent(data.shape, axis, k);
  const Lanes all(data.shape, axis);
  const Lanes best(shape, axis);
  Array values(data.dtype, shape, ordering.descending ? lowest(data.dtype) : highest(data.dtype));
  Array positions(STW_I64, shape, kNowhere);
  for (int64_t lane = 0; lane < all.count(); ++lane) {
    int64_t found = 0;
    for (int64_t i = 0; i < all.extent && found < k; ++i) {
      const int64_t place = all.address(lane, i);
      if (!excluded.empty() && std::ranges::count(excluded[lane], order[place]) > 0) continue;
      values[best.address(lane, found)] = data[all.address(lane, order.index(place))];
      positions[best.address(lane, found++)] = order[place];
    }
  }
  return {values, as_positions(positions)};
}

Arrays unique(const Array& data) {
  Array flat = data;
  flat.shape = {data.size()};
  const Array order = argsort(flat, 0, {});
  Values values;
  Values counts;
  Array inverse(STW_I64, data.shape);
  for (int64_t i = 0; i < order.size(); ++i) {
    const int64_t place = order.index(i);
    if (i == 0 || Ordering{}.precedes(data.steady(order.index(i - 1)), data.steady(place))) {
      values.push_back(data[place]);
      counts.push_back(0);
    }
    ++counts.back();
    inverse[place] = static_cast<double>(values.size() - 1);
  }
  const Shape distinct{std::ssize(values)};
  return {{data.dtype, distinct, values}, as_positions(inverse), {STW_I64, distinct, counts}};
}

Array cumsum(const Array& data, int64_t axis, bool exclusive, bool reverse) {
  const Lanes lanes(data.shape, axis);
  Array out(is_float(data.dtype) ? data.dtype : stw_dtype{STW_I64}, data.shape);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    double total = 0;
    for (int64_t i = 0; i < lanes.extent; ++i) {
      const int64_t place = lanes.address(lane, reverse ? lanes.extent - 1 - i : i);
      out[place] = exclusive ? total : total + data[place];
      total += data[place];
    }
  }
  return out;
}

Array searchsorted(const Array& sorted, const Array& values, bool right) {
  const int64_t length = sorted.shape.back();
  Array out(STW_I64, values.shape);
  for (int64_t i = 0; i < values.size(); ++i) {
    const int64_t row = sorted.ndim() == 1 ? 0 : i / values.shape.back();
    const auto begin = sorted.values.begin() + row * length;
    const auto place = std::partition_point(begin, begin + length, [&](double element) {
      return right ? !Ordering{}.precedes(values[i], element)
                   : Ordering{}.precedes(element, values[i]);
    });
    out[i] = static_cast<double>(place - begin);
  }
  return as_positions(out);
}

}  // namespace strewn::tests::reference
