// A short list of integers, one for each axis, that never allocates.
#pragma once

#include <strewn/base.h>

#include <algorithm>
#include <initializer_list>
#include <span>

namespace stw {

class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> values) {
    for (const int64_t value : values) push_back(value);
  }
  static Shape of(std::span<const int64_t> values) {
    Shape shape;
    for (const int64_t value : values) shape.push_back(value);
    return shape;
  }
  static Shape filled(int64_t ndim, int64_t value) {
    Shape shape;
    while (shape.ndim() < ndim) shape.push_back(value);
    return shape;
  }

  int64_t ndim() const { return ndim_; }
  const int64_t* data() const { return values_; }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + ndim_; }
  int64_t operator[](int64_t axis) const { return values_[axis]; }
  int64_t& operator[](int64_t axis) { return values_[axis]; }
  int64_t back() const { return values_[ndim_ - 1]; }

  void push_back(int64_t value) {
    if (ndim_ == STW_MAX_NDIM) fail_too_many_axes();
    values_[ndim_++] = value;
  }
  Shape& append(const Shape& other, int64_t first, int64_t last) {
    for (int64_t axis = first; axis < last; ++axis) push_back(other[axis]);
    return *this;
  }

  // `part` gives the axes [first, last), and `count` the product of their sizes.
  Shape part(int64_t first, int64_t last) const { return Shape().append(*this, first, last); }
  int64_t count(int64_t first, int64_t last) const {
    int64_t product = 1;
    for (int64_t axis = first; axis < last; ++axis) product *= values_[axis];
    return product;
  }
  int64_t count() const { return count(0, ndim_); }

  Shape with(int64_t axis, int64_t value) const {
    Shape shape = *this;
    shape[axis] = value;
    return shape;
  }

  friend Shape operator+(Shape front, const Shape& back) {
    return front.append(back, 0, back.ndim_);
  }
  friend bool operator==(const Shape& a, const Shape& b) { return std::ranges::equal(a, b); }

 private:
  [[noreturn]] static void fail_too_many_axes();

  int64_t ndim_ = 0;
  int64_t values_[STW_MAX_NDIM] = {};
};

using Strides = Shape;
using Axes = Shape;

// The number of elements. Throws for a negative size, and for a shape so large that the product of
// some of its sizes could overflow a byte count.
int64_t checked_count(const Shape& shape);

Strides contiguous_strides(const Shape& shape);

// Checks an axis, which counts from the end if it is negative, and returns it counted from 0.
int64_t resolve_axis(int64_t axis, const Shape& shape, const char* argument = "axis");

// The shape that both broadcast to.
Shape broadcast(const Shape& a, const Shape& b);

}  // namespace stw
