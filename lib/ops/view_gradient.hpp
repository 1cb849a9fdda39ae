// Takes a row-sparse gradient from a view of a table back to the table, at the cost of its rows.
// Each function gives `back`'s input its share of one term of the view's gradient.
#pragma once

#include "ops/row_gradient.hpp"

namespace stw::ops {

// Listing a table's elements one by one costs about this many times as much as a dense pass.
constexpr int64_t kListingCost = 16;

// Whether that many pieces of a table's rows still make a row-sparse gradient.
inline bool is_worth_listing(int64_t pieces, const Shape& table) {
  constexpr int64_t kAlwaysCheap = 1 << 14;
  return pieces <= std::max(kAlwaysCheap, table.count() / kListingCost);
}

// Places `start`, `start + step` and so on, along an axis.
struct Span {
  int64_t axis, start, count, step;
};

// The view of a span, and its adjoint: `part` among zeros of `shape`. In layout.cpp.
Tensor cut(Context& context, const Tensor& data, const Span& span);
Tensor pad_with_zeros(Context& context, const Tensor& part, const Shape& shape, const Span& span);

// Gives `out` the history of a cast of `data`, if that is wanted. In creation.cpp.
void record_cast(const Context& context, const Tensor& out, const Tensor& data);

void pass_reshaped(Backward& back, const RowGradient& term);
void pass_cast(Backward& back, const RowGradient& term);
void pass_sliced(Backward& back, const RowGradient& term, const Span& span);
// Axis i of the input is axis `inverse[i]` of the view.
void pass_transposed(Backward& back, const RowGradient& term, const Axes& inverse);
void pass_broadcast(Backward& back, const RowGradient& term);

// The gradient rule of a slice. That of a few rows of a table is a term, which does not make the
// gradient of the table's lookups dense.
void give_sliced(Backward& back, const Span& span);

}  // namespace stw::ops
