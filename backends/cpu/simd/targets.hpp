// Run-time choice of an instruction set. Highway serves as headers only: its own dispatch needs a
// shared library, and keeps one choice for the whole process, the host's code included.
#pragma once

#include <atomic>

namespace stw::cpu::simd {

// An index into the tables of STW_DISPATCH.
extern std::atomic<int> target;

void choose_best_target();

}  // namespace stw::cpu::simd

// The variant of a routine for the current target. The last is the one that the compiler's own
// flags allow.
#define STW_DISPATCH(routine)                                                         \
  [] {                                                                                \
    static constexpr decltype(&HWY_STATIC_DISPATCH(routine)) kVariants[] = {          \
        HWY_CHOOSE_AVX3(routine), HWY_CHOOSE_AVX2(routine), HWY_CHOOSE_SSE4(routine), \
        &HWY_STATIC_DISPATCH(routine)};                                               \
    return kVariants[target.load(std::memory_order_relaxed)];                         \
  }()
