// Snapshots of tensors, and what a change in place owes them.
#pragma once

#include "core/context.hpp"

namespace stw::ops {

// The values as they are now, with no history. A large tensor is copied only where and when one of
// the two changes, and `keeper` then keeps its address. The caller has `Access::share` of it.
Tensor snapshot(Context& context, const Tensor& tensor,
                Storage::Keeper keeper = Storage::Keeper::kThis);
// Whether that would copy nothing for now.
bool snapshot_shares(const Tensor& tensor);

// Every change in place calls one of these first, under `Access::write`.
void before_change(const Tensor& tensor);
// Where only those of its `indices.limit` rows may change.
void before_change(const Tensor& tensor, const stw_indices& indices);

// The row that an index on the host names, or a negative number.
int64_t row_named(const stw_indices& indices, int64_t position);

}  // namespace stw::ops
