// The contract's kernels. Each throws a Failure, and leaves its inner loops to the routines in
// simd/.
#pragma once

#include "contract/backend.h"

namespace stw::cpu {

#define STW_DECLARE_KERNEL(name) void run(const stw_##name##_args& args);
STW_FOR_EACH_KERNEL(STW_DECLARE_KERNEL)
#undef STW_DECLARE_KERNEL

void run(const stw_chain_args& args);

// For chains. Each tile gets the bits that it would as part of the whole launch.
void multiply_tile(const stw_matmul_args& tile, const stw_matmul_args& whole, bool may_share);
void drop_tile(const stw_dropout_args& tile, int64_t first);  // from that even place of the whole
int64_t work_of(const stw_matmul_args& args);

}  // namespace stw::cpu
