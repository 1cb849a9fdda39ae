#include "harness/layout.hpp"

#include <cmath>

#include "reference/indexing.hpp"

namespace strewn::tests {
namespace {

bool constant_along(const Array& array, int64_t axis) {
  const Lanes lanes(array.shape, axis);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    for (int64_t i = 1; i < lanes.extent; ++i) {
      const double first = array[lanes.address(lane, 0)];
      const double other = array[lanes.address(lane, i)];
      if (first != other || std::signbit(first) != std::signbit(other)) return false;
    }
  }
  return true;
}

}  // namespace

double gap_value(stw_dtype dtype) {
  if (is_float(dtype)) return kNan;
  return std::fmin(highest(dtype), INT32_MAX - 1);  // leaves room for the index base
}

Layout::Layout(Draw& draw, const Array& array, bool for_reading) : shape_(array.shape) {
  // Large arrays are few, and their packed paths matter most.
  const bool packed = array.size() > 50'000 ? !draw.one_in(4) : draw.one_in(3);
  if (array.size() == 0 || array.ndim() == 0 || packed) return;
  for (int64_t axis = 0; axis < array.ndim(); ++axis) {
    const bool broadcast = for_reading && constant_along(array, axis);
    axes_.push_back({.extent = broadcast ? 1 : shape_[axis], .buffer_axis = axis});
  }
  if (draw.one_in(3)) {
    const Array order = draw.permutations({array.ndim()});
    for (int64_t axis = 0; axis < array.ndim(); ++axis) axes_[axis].buffer_axis = order.index(axis);
  }
  if (draw.one_in(2)) axes_[draw.below(array.ndim())].step = draw.among({-1, 2, -2});
  if (draw.one_in(2)) axes_[draw.below(array.ndim())].margin = 1;
}

Array Layout::buffer(const Array& array) const {
  if (axes_.empty()) return array;
  Shape spans(axes_.size());
  for (const Axis& axis : axes_) spans[axis.buffer_axis] = axis.span();
  const Shape packed = reference::packed_strides(spans);
  Shape strides;
  int64_t first = 0;
  for (const Axis& axis : axes_) {
    strides.push_back(axis.extent == 1 ? 0 : axis.step * packed[axis.buffer_axis]);
    first += axis.first() * packed[axis.buffer_axis];
  }
  Array whole(array.dtype, spans, gap_value(array.dtype));
  whole.positions = array.positions;
  const std::vector<int64_t> places = reference::strided_addresses(shape_, strides).places;
  for (int64_t i = 0; i < array.size(); ++i) whole[first + places[i]] = array[i];
  return whole;
}

Tensor Layout::view(const Context& context, const Tensor& buffer) const {
  if (axes_.empty()) return buffer;
  Axes order;
  for (const Axis& axis : axes_) order.push_back(axis.buffer_axis);
  Tensor view = transpose(context, buffer, order);
  for (int64_t i = 0; i < std::ssize(axes_); ++i) {
    const Axis& axis = axes_[i];
    const int64_t stop = axis.first() + axis.extent * axis.step;
    view = slice(context, view, i, axis.first(), stop < 0 ? INT64_MIN : stop, axis.step);
  }
  return expand(context, view, shape_);
}

Tensor Layout::place(const Context& context, const Array& array) const {
  return view(context, upload(context, buffer(array)));
}

}  // namespace strewn::tests
