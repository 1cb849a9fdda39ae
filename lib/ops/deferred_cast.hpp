// The cast of a large table is deferred, so that a lookup in it converts only the rows that it
// reads. Any other use converts all of it, in `Access::lock`. So only a C entry point may defer a
// cast: operators inside the library do not lock their inputs again.
#pragma once

#include "core/context.hpp"

namespace stw::ops {

// Like `cast`, but it may defer the work, and it takes its own locks.
Tensor cast_when_needed(Context& context, const Tensor& data, stw_dtype dtype);

// A stand-in for a deferred table (such a cast, or a snapshot) in which only the rows at `indices`
// are filled. Null when it is cheaper to fill the whole table.
Tensor materialize_rows(Context& context, const Tensor& table, const Tensor& indices);

// Like `cast`, for a caller that will read only the rows at `indices`. The others may be undefined.
Tensor cast_rows(Context& context, const Tensor& table, const Tensor& indices, stw_dtype dtype);

}  // namespace stw::ops
