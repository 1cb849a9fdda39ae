// Each required kernel of the contract, as a function that queues it on a stream.
#pragma once

#include "cuda/toolkit/stream.hpp"

namespace stw::cuda {

#define STW_DECLARE_KERNEL(name) void run(Stream& stream, const stw_##name##_args& args);
STW_FOR_EACH_REQUIRED_KERNEL(STW_DECLARE_KERNEL)
#undef STW_DECLARE_KERNEL

// A sum whose result is of another type.
void sum_into(Stream& stream, const stw_sum_args& args, stw_dtype out_dtype);

}  // namespace stw::cuda
