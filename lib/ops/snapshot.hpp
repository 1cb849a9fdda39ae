// Copy-on-write snapshots of tensors, and the calls that every in-place change must make for them.
#pragma once

#include "core/context.hpp"

namespace stw::ops {

// The tensor's present values, with no history. A large tensor is copied only where and when one of
// the two changes, and `keeper` says which keeps the address. The caller holds `Access::share` on
// it.
Tensor snapshot(Context& context, const Tensor& tensor,
                Storage::Keeper keeper = Storage::Keeper::kThis);
// Whether `snapshot` would share the tensor's memory, and not copy it now.
bool snapshot_shares(const Tensor& tensor);

// Every change in place calls one of these first, under `Access::write`.
void before_change(const Tensor& tensor);
// For a change to only the rows at `indices`, with the tensor viewed as `indices.limit` rows.
void before_change(const Tensor& tensor, const stw_indices& indices);

// The row that the index at `position` refers to, or a negative number if none. Host indices only.
int64_t row_of_index(const stw_indices& indices, int64_t position);

}  // namespace stw::ops
