// Backward rules that carry a row-sparse gradient from a view of a table back to the table, without
// making it dense. Each `pass_` function gives one term of the view's gradient to `back`'s input.
#pragma once

#include "ops/row_gradient.hpp"

namespace stw::ops {

// A sparse entry costs about this many times as much as one element of a dense pass.
constexpr int64_t kSparseEntryCost = 16;

// Whether a gradient with that many sparse entries is cheap enough to keep sparse.
inline bool is_worth_keeping_sparse(int64_t pieces, const Shape& table) {
  constexpr int64_t kAlwaysCheap = 1 << 14;
  return pieces <= std::max(kAlwaysCheap, table.count() / kSparseEntryCost);
}

// A slice: `count` positions along an axis, from `start` by `step`.
struct Span {
  int64_t axis, start, count, step;
};

// The view of a slice, and its adjoint, which places `part` in zeros of `shape`. In layout.cpp.
Tensor cut(Context& context, const Tensor& data, const Span& span);
Tensor pad_with_zeros(Context& context, const Tensor& part, const Shape& shape, const Span& span);

// Records `out` as a cast of `data`, if gradients are wanted. In creation.cpp.
void record_cast(const Context& context, const Tensor& out, const Tensor& data);

void pass_reshaped(Backward& back, const RowGradient& term);
void pass_cast(Backward& back, const RowGradient& term);
void pass_sliced(Backward& back, const RowGradient& term, const Span& span);
// Axis i of the input is axis `inverse[i]` of the view.
void pass_transposed(Backward& back, const RowGradient& term, const Axes& inverse);
void pass_broadcast(Backward& back, const RowGradient& term);

// The backward rule of a slice. For a few rows of a table it gives a sparse term, so that the
// gradients of the table's lookups stay sparse too.
void give_sliced(Backward& back, const Span& span);

}  // namespace stw::ops
