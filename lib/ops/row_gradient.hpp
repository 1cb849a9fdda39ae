// Working with the row-sparse gradients of lookups.
#pragma once

#include "ops/selection.hpp"

namespace stw::ops {

using autograd::RowGradient;

// An incoming gradient as the values of a term, with axes [0, last) as the rows.
Tensor gradient_rows(Context& context, const Tensor& incoming, int64_t last);

// The rows that a term's members name, from 0 and flat, as a selection of a [rows, width] table.
// Unless it has no sources, its indices must not count from the end.
Selection member_rows(Context& context, const RowGradient& term, int64_t width);

// The row of each member, from 0, or -1 where it is dropped.
Tensor member_positions(Context& context, const RowGradient& term);

// The fewest leading axes of a table whose places make up that many rows, each of whole places.
int64_t row_axes(const Shape& shape, int64_t rows);

// The same gradient with one row of values for each member, and no scales or winners.
RowGradient plain(Context& context, const RowGradient& term);

// The same gradient, for the table cut into another number of rows. A new row is touched if any of
// its elements was.
RowGradient with_rows(Context& context, const RowGradient& term, int64_t rows);

RowGradient add_aligned(Context& context, const RowGradient& a, const RowGradient& b);

// Divides each member's share by how often its row is named.
void scale_by_frequency(Context& context, RowGradient& term);

// The sum, as a tensor. It may be the gradient's own dense part.
Tensor densify(Context& context, const autograd::Gradient& gradient, stw_dtype dtype,
               const Shape& shape);

// As `autograd::Arithmetic::merge`.
RowGradient merge_terms(Context& context, std::span<const RowGradient> terms, stw_dtype dtype,
                        const Shape& shape);

// The places on the first axis that the gradient touches, rising, and the sum for each. Unless
// it is row-sparse there are no places, and the sum is whole.
std::array<Tensor, 2> merge(Context& context, const autograd::Gradient& gradient, stw_dtype dtype,
                            const Shape& shape);

}  // namespace stw::ops
