// Operations on row-sparse gradients. A "term" is one RowGradient, and its "members" are the
// entries of its `indices`.
#pragma once

#include "ops/selection.hpp"

namespace stw::ops {

using autograd::RowGradient;

// Reshapes an incoming gradient to a term's [m, width] values. Axes [0, last) become the rows.
Tensor gradient_rows(Context& context, const Tensor& incoming, int64_t last);

// The rows of a term's members, as a flat selection of a [rows, width] table. If the term has
// sources, its indices must not be negative.
Selection member_rows(Context& context, const RowGradient& term, int64_t width);

// The row of each member, from 0, or -1 where it is dropped.
Tensor member_positions(Context& context, const RowGradient& term);

// The smallest number of leading axes of `shape` whose element count is a multiple of `rows`.
int64_t row_axes(const Shape& shape, int64_t rows);

// The same gradient with one row of values for each member, and no scales or winners.
RowGradient plain(Context& context, const RowGradient& term);

// The same gradient, for the table reshaped to `rows` rows. A new row is listed if any of its
// elements was.
RowGradient with_rows(Context& context, const RowGradient& term, int64_t rows);

RowGradient add_aligned(Context& context, const RowGradient& a, const RowGradient& b);

// Divides each member's gradient by the number of times that its row occurs.
void scale_by_frequency(Context& context, RowGradient& term);

// The gradient as a dense tensor. The result may alias `gradient.dense`.
Tensor densify(Context& context, const autograd::Gradient& gradient, stw_dtype dtype,
               const Shape& shape);

// Implements `autograd::Arithmetic::merge`.
RowGradient merge_terms(Context& context, std::span<const RowGradient> terms, stw_dtype dtype,
                        const Shape& shape);

// Coalesces the gradient into its sorted indices along the first axis, and the sum for each. If it
// is not row-sparse, the indices are null and the sum is the dense gradient.
std::array<Tensor, 2> merge(Context& context, const autograd::Gradient& gradient, stw_dtype dtype,
                            const Shape& shape);

}  // namespace stw::ops
