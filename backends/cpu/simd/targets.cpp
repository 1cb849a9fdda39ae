#include "cpu/simd/targets.hpp"

#include <hwy/targets.h>

#include "cpu/cpu.hpp"

namespace stw::cpu {
namespace {

constexpr int kTargetCount = 4;
constexpr int64_t kTargets[kTargetCount] = {HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_STATIC_TARGET};

bool is_usable(int target) {
  if (target == kTargetCount - 1) return true;
  if ((HWY_TARGETS & kTargets[target]) == 0 || kTargets[target] == HWY_STATIC_TARGET) return false;
#if HWY_ARCH_X86
  __builtin_cpu_init();
  const bool sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("aes") &&
                    __builtin_cpu_supports("pclmul");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return target == 0 ? avx512 : target == 1 ? avx2 : sse4;
#else
  return false;
#endif
}

const char* name_of(int target) {
  switch (kTargets[target]) {
    case HWY_AVX3:
      return "avx512";
    case HWY_AVX2:
      return "avx2";
    case HWY_SSE4:
      return "sse4";
    default:
      if (HWY_STATIC_TARGET == HWY_SCALAR || HWY_STATIC_TARGET == HWY_EMU128) return "baseline";
      return HWY_ARCH_ARM_A64 ? "neon" : HWY_ARCH_WASM ? "wasm" : "baseline";
  }
}

}  // namespace

std::atomic<int> simd::target{kTargetCount - 1};

void simd::choose_best_target() { set_target(target_name(0)); }

const char* target_name(int64_t index) {
  for (int target = 0; target < kTargetCount; ++target) {
    if (is_usable(target) && index-- == 0) return name_of(target);
  }
  return nullptr;
}

const char* current_target() { return name_of(simd::target); }

bool set_target(std::string_view name) {
  for (int target = 0; target < kTargetCount; ++target) {
    if (is_usable(target) && name == name_of(target)) return simd::target = target, true;
  }
  return false;
}

}  // namespace stw::cpu
