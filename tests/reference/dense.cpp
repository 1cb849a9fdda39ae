#include "reference/dense.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {
namespace {

Array log_softmax(const Array& data, int64_t axis) {
  const Lanes lanes(data.shape, axis);
  Array out(data.dtype, data.shape);
  Values row(lanes.extent);
  for (int64_t lane = 0; lane < lanes.count() && !row.empty(); ++lane) {
    for (int64_t i = 0; i < lanes.extent; ++i) row[i] = data[lanes.address(lane, i)];
    const double largest = std::ranges::max(row);
    double total = 0;
    for (const double value : row) total += std::exp(value - largest);
    const double log_total = std::log(total);
    for (int64_t i = 0; i < lanes.extent; ++i) {
      out[lanes.address(lane, i)] = row[i] - largest - log_total;
    }
  }
  return out;
}

}  // namespace

Array combine(const Array& a, const Array& b, Arithmetic arithmetic) {
  const Shape shape = broadcast_shape(a.shape, b.shape);
  Array out = broadcast(a, shape);
  const Array right = broadcast(b, shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = arithmetic(out[i], right[i]);
  return out;
}

Array relu(const Array& data) {
  Array out(data.dtype, data.shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = data.steady(i) <= 0 ? 0 : data[i];
  return out;
}

Array reduce_axes(const Array& data, const Shape& axes, bool keep_axes, stw_reduce reduce) {
  Shape kept;
  Shape remaining;
  double count = 1;
  for (int64_t axis = 0; axis < data.ndim(); ++axis) {
    const bool reduced = axes.empty() || std::ranges::count(axes, axis) > 0 ||
                         std::ranges::count(axes, axis - data.ndim()) > 0;
    kept.push_back(reduced ? 1 : data.shape[axis]);
    if (reduced) {
      count *= static_cast<double>(data.shape[axis]);
    } else {
      remaining.push_back(data.shape[axis]);
    }
  }
  Array out(is_float(data.dtype) ? data.dtype : stw_dtype{STW_I64}, keep_axes ? kept : remaining);
  const Addresses addresses = broadcast_addresses(kept, data.shape);
  std::vector<long double> totals(out.size());  // finite differences of a long sum need the bits
  for (int64_t i = 0; i < data.size(); ++i) totals[addresses.places[i]] += data[i];
  for (int64_t i = 0; i < out.size(); ++i)
    out[i] = static_cast<double>(totals[i]) / (reduce == STW_REDUCE_MEAN ? count : 1);
  return out;
}

Array matmul(const Array& a, const Array& b) {
  const Shape left = a.ndim() == 1 ? joined({1}, a.shape) : a.shape;
  const Shape right = b.ndim() == 1 ? joined(b.shape, {1}) : b.shape;
  const int64_t rows = left[left.size() - 2];
  const int64_t depth = left.back();
  const int64_t columns = right.back();
  const Shape left_batch = axes_before(left, std::ssize(left) - 2);
  const Shape right_batch = axes_before(right, std::ssize(right) - 2);
  const Shape batch = broadcast_shape(left_batch, right_batch);
  const auto left_matrices = broadcast_addresses(left_batch, batch).places;
  const auto right_matrices = broadcast_addresses(right_batch, batch).places;

  Shape shape = batch;
  if (a.ndim() > 1) shape.push_back(rows);
  if (b.ndim() > 1) shape.push_back(columns);
  Array out(a.dtype, shape);
  for (int64_t matrix = 0; matrix < size_of(batch); ++matrix) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t k = 0; k < depth; ++k) {
        const double factor = a[(left_matrices[matrix] * rows + row) * depth + k];
        const int64_t from = (right_matrices[matrix] * depth + k) * columns;
        const int64_t to = (matrix * rows + row) * columns;
        for (int64_t column = 0; column < columns; ++column) {
          out[to + column] += factor * b[from + column];
        }
      }
    }
  }
  return out;
}

Array linear(const Array& data, const Array& weight, const Array& bias) {
  Array out = matmul(data, transpose(weight, {1, 0}));
  for (int64_t i = 0; !bias.missing() && i < out.size(); ++i) out[i] += bias[i % bias.size()];
  return out;
}

Array softmax(const Array& data, int64_t axis) {
  Array out = log_softmax(data, axis);
  for (double& value : out.values) value = std::exp(value);
  return out;
}

Array cross_entropy(const Array& logits, const Array& labels, stw_reduce reduce) {
  const Array logs = log_softmax(logits, -1);
  Array losses(logits.dtype, labels.shape);
  for (int64_t row = 0; row < labels.size(); ++row) {
    losses[row] = -logs[row * logits.shape.back() + labels.index(row)];
  }
  return reduce == STW_REDUCE_NONE ? losses : reduce_axes(losses, {}, false, reduce);
}

Array transpose(const Array& data, const Shape& axes) {
  Shape shape;
  Shape strides;
  for (int64_t i = 0; i < data.ndim(); ++i) {
    const Lanes lanes(data.shape, axes.empty() ? -1 - i : axes[i]);
    shape.push_back(lanes.extent);
    strides.push_back(lanes.inner);
  }
  return gather(data, strided_addresses(shape, strides));
}

Array concat(const Arrays& parts, int64_t axis) {
  int64_t extent = 0;
  for (const Array& part : parts) extent += Lanes(part.shape, axis).extent;
  const int64_t outer_count = Lanes(parts[0].shape, axis).outer;
  Values values;
  for (int64_t outer = 0; outer < outer_count; ++outer) {
    for (const Array& part : parts) {
      const int64_t length = part.size() / outer_count;
      const auto begin = part.values.begin() + outer * length;
      values.insert(values.end(), begin, begin + length);
    }
  }
  return {parts[0].dtype, with_extent(parts[0].shape, axis, extent), values};
}

}  // namespace strewn::tests::reference
