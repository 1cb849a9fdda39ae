// A random way to lay an array out in a larger buffer: transposed, sliced, reversed or broadcast.
// The gaps hold NaN or the largest integer, so that a stray read or write shows.
#pragma once

#include "support/draw.hpp"
#include "support/exchange.hpp"

namespace strewn::tests {

double gap_value(stw_dtype dtype);

class Layout {
 public:
  // Only a layout that is `for_reading` broadcasts, along the axes where `array` is constant.
  Layout(Draw& draw, const Array& array, bool for_reading);

  // The whole buffer with `array` in it.
  Array buffer(const Array& array) const;
  // The view of such a buffer that equals the array.
  Tensor view(const Context& context, const Tensor& buffer) const;
  Tensor place(const Context& context, const Array& array) const;

 private:
  struct Axis {
    int64_t extent = 1;  // 1 where it is broadcast
    int64_t step = 1;
    int64_t margin = 0;
    int64_t buffer_axis = 0;

    int64_t span() const { return extent * std::abs(step) + 2 * margin; }
    int64_t first() const { return step > 0 ? margin : span() - 1 - margin; }
  };

  Shape shape_;
  std::vector<Axis> axes_;  // none if the array is packed
};

}  // namespace strewn::tests
