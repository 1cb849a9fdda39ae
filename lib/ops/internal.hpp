// Internal operators, for gradient rules and composite operators. They do not check their
// arguments, and autograd records them unless their comment says otherwise.
#pragma once

#include "autograd/node.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"
#include "ops/operators.hpp"

namespace stw::ops {

using autograd::Backward;
using autograd::record;
using autograd::record_view;
using autograd::Saved;
using autograd::wants_gradient;

// creation.cpp

Tensor scalar(Context& context, stw_dtype dtype, double value);
Tensor integer(Context& context, int64_t value);  // an i64 scalar
// A view in which every element is the one scalar.
Tensor constant(Context& context, stw_dtype dtype, const Shape& shape, double value);
// 0, 1, 2 and so on, as i64.
Tensor positions(Context& context, int64_t count);
// The tensor itself if it has that type, or is null.
Tensor as_type(Context& context, const Tensor& tensor, stw_dtype dtype);
Tensor as_compute_type(Context& context, const Tensor& tensor);
// The tensor itself if it is contiguous.
Tensor as_contiguous(Context& context, const Tensor& tensor);

// layout.cpp

Tensor broadcast_to(Context& context, const Tensor& data, const Shape& shape, const char* argument);
Tensor swap_axes(Context& context, const Tensor& data, int64_t a, int64_t b);
// The tensor itself if it has that shape.
Tensor as_shape(Context& context, const Tensor& data, const Shape& shape);

// elementwise.cpp

struct Formula : stw_formula {
  Formula(stw_map_function function, double j = 0, double k = 0) : stw_formula{function, j, k} {}
};

// Not recorded. Inputs of any type broadcast, and are worked on in the compute type of `dtype`.
Tensor map(Context& context, const Formula& formula, stw_dtype dtype,
           std::initializer_list<Tensor> inputs, stw_dtype out_dtype);
// `data != value`, as a bool tensor.
Tensor differs(Context& context, const Tensor& data, double value);
Tensor add_integer(Context& context, const Tensor& data, int64_t value);  // gives i64
// As `where`, with a mask of any type.
Tensor choose(Context& context, const Tensor& mask, const Tensor& a, const Tensor& b);
Tensor choose(Context& context, const Tensor& mask, const Tensor& a, double b);
// `divisor` is a constant of any type, which broadcasts to the data.
Tensor divide_by(Context& context, const Tensor& data, const Tensor& divisor, stw_dtype out_dtype);

// normalization.cpp

// A softmax that gives zeros, and no gradient, to a row that is all minus infinity. With `any_nan`,
// it does so to every row that would be NaN.
Tensor masked_softmax(Context& context, const Tensor& data, int64_t axis, bool any_nan);

// reduction.cpp

// Sums over the axes that `shape` was broadcast along.
Tensor sum_to(Context& context, const Tensor& data, const Shape& shape);
void give_summed(Backward& back, size_t input, const Tensor& gradient);

// segment.cpp

// Like `group_by_id`. Errors call the ids `name`.
std::array<Tensor, 2> group_positions(Context& context, const Tensor& ids, int64_t segments,
                                      const char* name);

// order.cpp

// An argsort of the last axis, counting from 0 whatever the index base.
Tensor sorting_order(Context& context, const Tensor& data);

// gather.cpp

// The row-major positions, from 0, of the true elements. Waits for the device.
Tensor true_positions(Context& context, const Tensor& mask);

}  // namespace stw::ops
