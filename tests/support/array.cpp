#include "support/array.hpp"

#include <stdexcept>
#include <utility>

namespace strewn::tests {

Array::Array(stw_dtype type, Shape extents, double value)
    : dtype(type), shape(std::move(extents)), values(size_of(shape), value) {}

Array::Array(stw_dtype type, Shape extents, Values elements)
    : dtype(type), shape(std::move(extents)), values(std::move(elements)) {
  if (size() != size_of(shape)) throw std::logic_error("values do not fill " + shape_text(shape));
}

Array as_positions(Array array) {
  array.positions = true;
  return array;
}

int64_t size_of(const Shape& shape) {
  int64_t size = 1;
  for (const int64_t extent : shape) size *= extent;
  return size;
}

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Shape axes_before(const Shape& shape, int64_t axis) {
  return {shape.begin(), shape.begin() + axis};
}

Shape axes_from(const Shape& shape, int64_t axis) { return {shape.begin() + axis, shape.end()}; }

Shape with_extent(Shape shape, int64_t axis, int64_t extent) {
  shape[Lanes(shape, axis).axis] = extent;
  return shape;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

Lanes::Lanes(const Shape& shape, int64_t signed_axis)
    : axis(signed_axis < 0 ? signed_axis + std::ssize(shape) : signed_axis),
      outer(size_of(axes_before(shape, axis))),
      extent(shape[axis]),
      inner(size_of(axes_from(shape, axis + 1))) {}

}  // namespace strewn::tests
