// The cast of a large table is put off, so that a lookup in it converts only the rows that it
// reads. Any other use converts it all, in `Access::lock`. So only entry points may defer one.
#pragma once

#include "core/context.hpp"

namespace stw::ops {

// `cast`, which takes its own locks.
Tensor cast_when_needed(Context& context, const Tensor& data, stw_dtype dtype);

// Stands for a deferred table, such a cast or a snapshot, in one lookup of those rows. Null where
// it is time to fill it all.
Tensor with_only_rows(Context& context, const Tensor& table, const Tensor& indices);

// `cast`, for a caller that will read only those rows of the result. The rest may be undefined.
Tensor cast_rows(Context& context, const Tensor& table, const Tensor& indices, stw_dtype dtype);

}  // namespace stw::ops
