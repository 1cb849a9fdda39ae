#include "reference/dense.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace strewn::tests::reference {
Array combine(const Array& a, const Array& b, Arithmetic arithmetic) {
  const Shape shape = broadcast_shape(a.shape, b.shape);
  Array out = broadcast(a, shape);
  const Array right = broadcast(b, shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = arithmetic(out[i], right[i]);
  return out;
}

Array each(const Array& data, const Piecewise& formula) {
  Array out(data.dtype, data.shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = formula(data[i], data.steady(i));
  return out;
}

Array extreme(const Array& a, const Array& b, stw_reduce reduce) {
  Array out(a.dtype, broadcast_shape(a.shape, b.shape));
  const auto left = broadcast_addresses(a.shape, out.shape).places;
  const auto right = broadcast_addresses(b.shape, out.shape).places;
  for (int64_t i = 0; i < out.size(); ++i) {
    out[i] = beats(b.steady(right[i]), a.steady(left[i]), reduce) ? b[right[i]] : a[left[i]];
  }
  return out;
}

Array where(const Array& condition, const Array& a, const Array& b) {
  const Shape shape = broadcast_shape(condition.shape, broadcast_shape(a.shape, b.shape));
  Array out = broadcast(a, shape);
  const Array mask = broadcast(condition, shape);
  const Array other = broadcast(b, shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = mask[i] != 0 ? out[i] : other[i];
  return out;
}

Array extreme_positions(const Array& data, int64_t axis, bool keep_axis, stw_reduce reduce) {
  const Lanes lanes(data.shape, axis);
  Array out(STW_I64, with_extent(data.shape, axis, 1));
  if (!keep_axis) out.shape.erase(out.shape.begin() + lanes.axis);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    for (int64_t i = 1; i < lanes.extent; ++i) {
      if (beats(data[lanes.address(lane, i)], data[lanes.address(lane, out.index(lane))], reduce)) {
        out[lane] = static_cast<double>(i);
      }
    }
  }
  return as_positions(out);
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
  const bool own_type = is_float(data.dtype) || reduce >= STW_REDUCE_MIN;
  Array out(own_type ? data.dtype : stw_dtype{STW_I64}, keep_axes ? kept : remaining, 1);
  const Addresses addresses = broadcast_addresses(kept, data.shape);
  if (reduce >= STW_REDUCE_PROD) return scatter(out, addresses, data, reduce, false).out;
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

Array linear(const Array& data, const Array& weight, const Array& bias, stw_activation activation) {
  const auto sums = [&](const auto& seen) {
    Array out = matmul(seen(data), transpose(seen(weight), {1, 0}));
    const Array shifts = seen(bias);
    for (int64_t i = 0; !bias.missing() && i < out.size(); ++i) out[i] += shifts[i % bias.size()];
    return out;
  };
  Array out = sums([](const Array& array) { return array; });
  if (activation == STW_ACTIVATION_RELU) {
    out.before_nudge = sums([](Array array) {
                         if (!array.before_nudge.empty()) array.values = array.before_nudge;
                         return array;
                       }).values;
  }
  return each(out, [=](double x, double steady) {
    if (activation == STW_ACTIVATION_RELU) return steady <= 0 ? 0 : x;
    if (activation == STW_ACTIVATION_SIGMOID) return 1 / (1 + std::exp(-x));
    if (activation == STW_ACTIVATION_TANH) return std::tanh(x);
    return activation == STW_ACTIVATION_GELU ? x * std::erfc(-x / std::sqrt(2.0)) / 2 : x;
  });
}

Array pairwise_dots(const Array& data, bool include_self) {
  const int64_t rows = data.shape[data.ndim() - 2];
  const int64_t width = data.shape.back();
  const Shape batch = axes_before(data.shape, data.ndim() - 2);
  Values dots;
  for (int64_t first = 0; first < size_of(batch) * rows; ++first) {
    for (int64_t second = first - first % rows; second < first + include_self; ++second) {
      double& dot = dots.emplace_back();
      for (int64_t i = 0; i < width; ++i) dot += data[first * width + i] * data[second * width + i];
    }
  }
  return {data.dtype, joined(batch, {rows * (include_self ? rows + 1 : rows - 1) / 2}), dots};
}

Array attention(const Array& query, const Array& key, const Array& value, const Array& mask,
                const Array& bias, double scale, bool causal) {
  Shape axes(key.ndim());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes.back(), axes[key.ndim() - 2]);
  Array scores = matmul(query, transpose(key, axes));
  for (double& score : scores.values) score *= scale;
  if (!bias.missing()) scores = combine(scores, bias, [](double a, double b) { return a + b; });
  if (!mask.missing())
    scores = combine(scores, mask, [](double a, double seen) { return seen != 0 ? a : -HUGE_VAL; });
  const int64_t queries = scores.shape[scores.ndim() - 2];
  const int64_t keys = scores.shape.back();
  for (int64_t first = 0; first < scores.size(); first += keys) {
    double total = 0;
    for (int64_t i = 0; i < keys; ++i) {
      const bool is_later = causal && i > first / keys % queries;
      total += scores[first + i] = is_later ? 0 : std::exp(scores[first + i]);
    }
    for (int64_t i = 0; total != 0 && i < keys; ++i) scores[first + i] /= total;
  }
  return matmul(scores, value);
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
