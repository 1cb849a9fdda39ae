// A gradient as a sum that has not been worked out yet.
#pragma once

#include <span>

#include "autograd/saved.hpp"
#include "core/context.hpp"
#include "core/memory.hpp"

namespace stw::autograd {

// What a lookup owes its table, whose elements in row-major order are seen as [rows, width].
// `stw_row_gradient` gives the meaning.
struct RowGradient {
  Saved indices;  // contiguous
  stw_index_rule rule;
  int64_t rows;
  Saved values;   // [m, width], with adjacent columns
  Saved sources;  // each of these three may be null
  Saved scales;
  Saved winners;
  bool aligned = false;
  bool sliced = false;  // it is the dense gradient of a slice, and no lookup's
};

struct Gradient {
  Saved dense;                // may be null
  Vector<RowGradient> terms;  // at most one is aligned, since that has the size of the table

  RowGradient* aligned_term() {
    const auto found = std::ranges::find_if(terms, &RowGradient::aligned);
    return found == terms.end() ? nullptr : &*found;
  }
  // Whether a step may leave out the rows that no term names. Slices alone are dense, as in
  // PyTorch.
  bool is_row_sparse() const { return !dense && !std::ranges::all_of(terms, &RowGradient::sliced); }
  bool empty() const { return !dense && terms.empty(); }
};

// The little arithmetic that the backward walk needs, which the operators supply.
struct Arithmetic {
  Tensor (*add)(Context& context, const Tensor& a, const Tensor& b);
  Tensor (*copy)(Context& context, const Tensor& data);
  Tensor (*densify)(Context& context, const Gradient& gradient, stw_dtype dtype,
                    const Shape& shape);
  RowGradient (*add_aligned)(Context& context, const RowGradient& a, const RowGradient& b);
  // The sum of one or more terms of a table of that type and shape, as one term in the compute type
  // that names each of their rows once. It shares no memory with them. Waits for the device.
  RowGradient (*merge)(Context& context, std::span<const RowGradient> terms, stw_dtype dtype,
                       const Shape& shape);
};

}  // namespace stw::autograd
