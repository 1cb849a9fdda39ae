// Each kernel of the contract, as a function that queues it on a stream.
#pragma once

#include "cuda/toolkit/stream.hpp"

namespace stw::cuda {

#define STW_DECLARE_KERNEL(name) void run(Stream& stream, const stw_##name##_args& args);
STW_FOR_EACH_REQUIRED_KERNEL(STW_DECLARE_KERNEL)
#undef STW_DECLARE_KERNEL

// The library composes the other searches of other operators.
bool can_run(const stw_search_args& args);
void run(Stream& stream, const stw_search_args& args);

// Makes one launch of the independent copies that a list starts with, such as those of a step's ids
// for each table. Says how many they were.
size_t run_leading_copies(Stream& stream, std::span<const stw_launch> launches);

void launch_nothing(Stream& stream);

// A sum whose result is of another type.
void sum_into(Stream& stream, const stw_sum_args& args, stw_dtype out_dtype);

}  // namespace stw::cuda
