#include "reference/segments.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {

Segments segments_by_ids(const Array& ids, int64_t count) {
  Segments segments(count);
  for (int64_t row = 0; row < ids.size(); ++row) segments[ids.index(row)].push_back(row);
  return segments;
}

Segments segments_by_offsets(const Array& offsets, const Array& order) {
  Segments segments(offsets.size() - 1);
  for (int64_t segment = 0; segment < std::ssize(segments); ++segment) {
    for (int64_t i = offsets.index(segment); i < offsets.index(segment + 1); ++i) {
      segments[segment].push_back(order.missing() ? i : order.index(i));
    }
  }
  return segments;
}

Arrays grouping(const Segments& segments) {
  Values offsets{0};
  Values order;
  for (const auto& rows : segments) {
    for (const int64_t row : rows) order.push_back(static_cast<double>(row));
    offsets.push_back(static_cast<double>(order.size()));
  }
  return {as_positions({STW_I64, {std::ssize(offsets)}, offsets}),
          as_positions({STW_I64, {std::ssize(order)}, order})};
}

Arrays segment_reduce(const Array& data, const Segments& segments, stw_reduce reduce,
                      double fill_value) {
  const Array order = grouping(segments)[1];
  Array ids(STW_I64, order.shape);
  int64_t next = 0;
  for (size_t segment = 0; segment < segments.size(); ++segment) {
    for (size_t i = 0; i < segments[segment].size(); ++i)
      ids[next++] = static_cast<double>(segment);
  }
  const Array empty(data.dtype, with_extent(data.shape, 0, std::ssize(segments)), fill_value);
  const Array members = gather(data, slice_addresses(data.shape, order, 0));
  const Scattered result =
      scatter(empty, slice_addresses(empty.shape, ids, 0), members, reduce, false);
  if (reduce != STW_REDUCE_MIN && reduce != STW_REDUCE_MAX) return {result.out};

  const int64_t width = Lanes(data.shape, 0).inner;
  Array positions(STW_I64, empty.shape, kNowhere);
  for (int64_t i = 0; i < positions.size(); ++i) {
    if (result.winners[i] != kNowhere) positions[i] = order[result.winners[i] / width];
  }
  return {result.out, as_positions(positions)};
}

Array segment_softmax(const Array& data, const Segments& segments) {
  const int64_t width = Lanes(data.shape, 0).inner;
  Array out(data.dtype, data.shape);
  for (const auto& rows : segments) {
    for (int64_t column = 0; column < width; ++column) {
      double largest = -kInfinity;
      for (const int64_t row : rows) largest = std::max(largest, data[row * width + column]);
      double total = 0;
      for (const int64_t row : rows) {
        out[row * width + column] = std::exp(data[row * width + column] - largest);
        total += out[row * width + column];
      }
      for (const int64_t row : rows) out[row * width + column] /= total;
    }
  }
  return out;
}

}  // namespace strewn::tests::reference
