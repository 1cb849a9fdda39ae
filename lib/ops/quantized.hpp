// Helpers for quantised tables, which are encoded tensors (core/tensor.hpp). The operator table
// says which arguments accept one. For any other, the caller of the operator decodes it first.
#pragma once

#include "ops/operators.hpp"

namespace stw::ops {

// The tensor itself, unless it is a quantised table.
Tensor decoded(Context& context, const Tensor& tensor);
void require_unquantized(const Tensor& destination, const char* argument);

// `take` from a quantised table. Along axis 0 it decodes only the rows that it picks.
Tensor take_decoded(Context& context, const Tensor& table, const Tensor& indices, int64_t axis,
                    const GatherOptions& options);

}  // namespace stw::ops
