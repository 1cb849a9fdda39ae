// Operators that gradient rules and composite operators use, and the API does not show. They make
// no checks, and are recorded unless they say otherwise.
#pragma once

#include "autograd/node.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"
#include "ops/operators.hpp"

namespace stw::ops {

using autograd::Backward;
using autograd::record;
using autograd::Saved;
using autograd::wants_gradient;

// creation.cpp

Tensor scalar(Context& context, stw_dtype dtype, double value);
// A view in which every element is the one scalar.
Tensor constant(Context& context, stw_dtype dtype, const Shape& shape, double value);
// 0, 1, 2 and so on, as i64.
Tensor positions(Context& context, int64_t count);
// The tensor itself if it has that type, or is null.
Tensor as_type(Context& context, const Tensor& tensor, stw_dtype dtype);
// The tensor itself if it is packed.
Tensor as_packed(Context& context, const Tensor& tensor);

// layout.cpp

Tensor broadcast_to(Context& context, const Tensor& data, const Shape& shape, const char* argument);
Tensor swap_axes(Context& context, const Tensor& data, int64_t a, int64_t b);
// The tensor itself if it has that shape.
Tensor as_shape(Context& context, const Tensor& data, const Shape& shape);

// arithmetic.cpp

// Not recorded. Inputs of any type broadcast, and are worked on in the compute type of `dtype`.
Tensor map(Context& context, stw_map_function function, stw_dtype dtype,
           std::initializer_list<Tensor> inputs, stw_dtype out_dtype);
// A bool tensor.
Tensor differs(Context& context, const Tensor& data, double value);
Tensor add_integer(Context& context, const Tensor& data, int64_t value);  // gives i64
// `a` where `mask` is not 0, and otherwise `b`. Both have the result's shape or need no gradient.
Tensor where(Context& context, const Tensor& mask, const Tensor& a, const Tensor& b);
Tensor where(Context& context, const Tensor& mask, const Tensor& a, double b);
// `divisor` is a constant of any type, which broadcasts to the data.
Tensor divide_by(Context& context, const Tensor& data, const Tensor& divisor, stw_dtype out_dtype);

// reduction.cpp

// Undoes broadcasting.
Tensor sum_to(Context& context, const Tensor& data, const Shape& shape);

// order.cpp

// The positions from 0 that sort the last axis of a packed tensor.
Tensor sorting_order(Context& context, const Tensor& data);
// The least or greatest element of an integer tensor, or 0 if it is empty. Waits for the device.
int64_t extreme(Context& context, const Tensor& data, stw_reduce reduce);

// gather.cpp

// The row-major positions, from 0, of the true elements. Waits for the device.
Tensor true_positions(Context& context, const Tensor& mask);

}  // namespace stw::ops
