// The contract's kernels. Each throws a Failure, and leaves its inner loops to simd/routines.hpp.
#pragma once

#include "contract/backend.h"

namespace stw::cpu {

#define STW_DECLARE_KERNEL(name) void run(const stw_##name##_args& args);
STW_FOR_EACH_KERNEL(STW_DECLARE_KERNEL)
#undef STW_DECLARE_KERNEL

}  // namespace stw::cpu
