#include "reference/indexing.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {
namespace {

int64_t resolve(int64_t index, int64_t extent, stw_index_mode mode) {
  if (mode == STW_INDEX_CLIP) return std::clamp<int64_t>(index, 0, extent - 1);
  if (mode == STW_INDEX_WRAP) return (index % extent + extent) % extent;
  if (index < -extent || index >= extent) return kNowhere;
  return index < 0 ? index + extent : index;
}

// That of two u32 can be too long for an f64.
double product(stw_dtype dtype, double first, double second) {
  if (dtype == STW_U32) return static_cast<uint32_t>(first) * static_cast<uint32_t>(second);
  return is_float(dtype) ? first * second : round_to(dtype, first * second);
}

void append_run(Addresses& addresses, int64_t slice, int64_t length) {
  for (int64_t i = 0; i < length; ++i) {
    addresses.places.push_back(slice == kNowhere ? kNowhere : slice * length + i);
  }
}

}  // namespace

Addresses slice_addresses(const Shape& data, const Array& indices, int64_t axis,
                          stw_index_mode mode, int64_t batch_dims) {
  const Lanes lanes(data, axis);
  const Shape picked = axes_from(indices.shape, batch_dims);
  Addresses addresses{
      joined(joined(axes_before(data, lanes.axis), picked), axes_from(data, lanes.axis + 1)), {}};
  addresses.places.reserve(size_of(addresses.shape));
  const int64_t count = size_of(picked);
  for (int64_t outer = 0; outer < lanes.outer; ++outer) {
    const int64_t batch = outer / (lanes.outer / size_of(axes_before(data, batch_dims)));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t step = resolve(indices.index(batch * count + i), lanes.extent, mode);
      append_run(addresses, step == kNowhere ? kNowhere : outer * lanes.extent + step, lanes.inner);
    }
  }
  return addresses;
}

Addresses coordinate_addresses(const Shape& data, const Array& indices, stw_index_mode mode,
                               int64_t batch_dims) {
  const int64_t depth = indices.shape.back();
  const Shape points = axes_before(indices.shape, indices.ndim() - 1);
  const Shape rest = axes_from(data, batch_dims + depth);
  const int64_t points_per_batch = size_of(axes_from(points, batch_dims));
  Addresses addresses{joined(points, rest), {}};
  for (int64_t point = 0; point < size_of(points); ++point) {
    int64_t slice = point / points_per_batch;
    for (int64_t level = 0; level < depth && slice != kNowhere; ++level) {
      const int64_t extent = data[batch_dims + level];
      const int64_t step = resolve(indices.index(point * depth + level), extent, mode);
      slice = step == kNowhere ? kNowhere : slice * extent + step;
    }
    append_run(addresses, slice, size_of(rest));
  }
  return addresses;
}

Addresses element_addresses(const Shape& data, const Array& indices, int64_t axis,
                            stw_index_mode mode) {
  const Lanes lanes(data, axis);
  const Shape shape = broadcast_shape(with_extent(data, axis, 1), indices.shape);
  const Array steps = broadcast(indices, shape);
  Shape strides = packed_strides(data);
  for (int64_t i = 0; i < std::ssize(data); ++i) {
    if (i == lanes.axis || data[i] == 1) strides[i] = 0;
  }
  Addresses addresses = strided_addresses(shape, strides);
  for (int64_t i = 0; i < steps.size(); ++i) {
    const int64_t step = resolve(steps.index(i), lanes.extent, mode);
    addresses.places[i] = step == kNowhere ? kNowhere : addresses.places[i] + step * lanes.inner;
  }
  return addresses;
}

Addresses strided_addresses(const Shape& shape, const Shape& strides) {
  std::vector<int64_t> places{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> longer;
    longer.reserve(places.size() * shape[axis]);
    for (const int64_t place : places) {
      for (int64_t i = 0; i < shape[axis]; ++i) longer.push_back(place + i * strides[axis]);
    }
    places = std::move(longer);
  }
  return {shape, std::move(places)};
}

Addresses broadcast_addresses(const Shape& data, const Shape& shape) {
  const Shape padded = joined(Shape(shape.size() - data.size(), 1), data);
  Shape strides = packed_strides(padded);
  for (size_t axis = 0; axis < padded.size(); ++axis) {
    if (padded[axis] == 1) strides[axis] = 0;
  }
  return strided_addresses(shape, strides);
}

Shape packed_strides(const Shape& shape) {
  Shape strides;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    strides.push_back(Lanes(shape, axis).inner);
  }
  return strides;
}

Shape broadcast_shape(const Shape& first, const Shape& second) {
  if (first.size() < second.size()) return broadcast_shape(second, first);
  Shape shape = first;
  for (size_t i = 0; i < second.size(); ++i) {
    if (second[i] != 1) shape[first.size() - second.size() + i] = second[i];
  }
  return shape;
}

Array gather(const Array& data, const Addresses& addresses, double fill_value) {
  Array out(data.dtype, addresses.shape, fill_value);
  if (!data.before_nudge.empty()) out.before_nudge = out.values;
  for (int64_t i = 0; i < out.size(); ++i) {
    const int64_t place = addresses.places[i];
    if (place == kNowhere) continue;
    out[i] = data[place];
    if (!data.before_nudge.empty()) out.before_nudge[i] = data.steady(place);
  }
  return out;
}

Array broadcast(const Array& data, const Shape& shape) {
  return data.shape == shape ? data : gather(data, broadcast_addresses(data.shape, shape));
}

int64_t most_repeats(const Addresses& addresses, const Shape& data) {
  std::vector<int32_t> counts(size_of(data));
  int32_t most = 1;
  for (const int64_t place : addresses.places) {
    if (place != kNowhere) most = std::max(most, ++counts[place]);
  }
  return most;
}

bool beats(double challenger, double holder, stw_reduce reduce) {
  if (std::isnan(holder)) return false;
  if (std::isnan(challenger)) return true;
  return reduce == STW_REDUCE_MIN ? challenger < holder : challenger > holder;
}

Scattered scatter(const Array& data, const Addresses& addresses, const Array& source,
                  stw_reduce reduce, bool include_self) {
  const Array members = broadcast(source, addresses.shape);
  Array out(data.dtype, data.shape, data.values);
  std::vector<int64_t> winners(data.size(), kNowhere);
  std::vector<int32_t> counts(data.size(), include_self ? 1 : 0);
  for (int64_t i = 0; i < members.size(); ++i) {
    const int64_t place = addresses.places[i];
    if (place == kNowhere) continue;
    bool replaces = counts[place]++ == 0 || reduce == STW_REDUCE_NONE;
    if (!replaces && (reduce == STW_REDUCE_MIN || reduce == STW_REDUCE_MAX)) {
      const int64_t winner = winners[place];
      const double holder = winner == kNowhere ? data.steady(place) : members.steady(winner);
      replaces = beats(members.steady(i), holder, reduce);
    }
    if (replaces) {
      out[place] = members[i];
      winners[place] = i;
    } else if (reduce == STW_REDUCE_SUM || reduce == STW_REDUCE_MEAN) {
      out[place] += members[i];
    } else if (reduce == STW_REDUCE_PROD) {
      out[place] = product(data.dtype, out[place], members[i]);
    }
  }
  for (int64_t place = 0; reduce == STW_REDUCE_MEAN && place < out.size(); ++place) {
    out[place] /= std::max(counts[place], 1);
    if (!is_float(data.dtype)) out[place] = std::floor(out[place]);
  }
  return {std::move(out), std::move(winners)};
}

}  // namespace strewn::tests::reference
