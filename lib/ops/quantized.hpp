// A quantised table stands for its f32 values, and no operator reads its bytes as numbers. The
// operator table says which arguments take one as it is. Callers decode all others.
#pragma once

#include "ops/operators.hpp"

namespace stw::ops {

// The tensor itself, unless it is a quantised table.
Tensor decoded(Context& context, const Tensor& tensor);
void require_unquantized(const Tensor& destination, const char* argument);

// `take` from a quantised table. Of rows, it decodes only those that it picks.
Tensor take_decoded(Context& context, const Tensor& table, const Tensor& indices, int64_t axis,
                    const GatherOptions& options);

}  // namespace stw::ops
