// A gradient as an unevaluated sum of one dense tensor and any number of row-sparse terms.
#pragma once

#include <span>

#include "autograd/saved.hpp"
#include "core/context.hpp"
#include "core/memory.hpp"

namespace stw::autograd {

// The row-sparse gradient that one lookup gives its table, which is viewed as [rows, width] in
// row-major order. `stw_row_gradient` in the backend contract defines the fields.
struct RowGradient {
  Saved indices;  // contiguous
  stw_index_rule rule;
  int64_t rows;
  Saved values;   // [m, width], with adjacent columns
  Saved sources;  // each of these three may be null
  Saved scales;
  Saved winners;
  bool aligned = false;
  bool sliced = false;  // it is the gradient of a slice, not of a lookup
};

struct Gradient {
  Saved dense;                // may be null
  Vector<RowGradient> terms;  // at most one is aligned, since that has the size of the table

  RowGradient* aligned_term() {
    const auto found = std::ranges::find_if(terms, &RowGradient::aligned);
    return found == terms.end() ? nullptr : &*found;
  }
  // Whether an optimizer may skip the rows that no term lists. A gradient made only of slices
  // counts as dense, as in PyTorch.
  bool is_row_sparse() const { return !dense && !std::ranges::all_of(terms, &RowGradient::sliced); }
  bool empty() const { return !dense && terms.empty(); }
};

// The few operations that the backward pass needs. lib/ops supplies them, since this layer may not
// include it.
struct Arithmetic {
  Tensor (*add)(Context& context, const Tensor& a, const Tensor& b);
  Tensor (*copy)(Context& context, const Tensor& data);
  Tensor (*densify)(Context& context, const Gradient& gradient, stw_dtype dtype,
                    const Shape& shape);
  RowGradient (*add_aligned)(Context& context, const RowGradient& a, const RowGradient& b);
  // Coalesces one or more terms of a table of that type and shape into one term, in the compute
  // type, that lists each row once. The result shares no memory with them. Synchronizes the device.
  RowGradient (*merge)(Context& context, std::span<const RowGradient> terms, stw_dtype dtype,
                       const Shape& shape);
};

}  // namespace stw::autograd
