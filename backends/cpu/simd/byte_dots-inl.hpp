// Dot products of the four bytes in each 32-bit lane, which Highway 1.0 lacks. Highway includes
// this once for each target.
//
// `ByteDots<true>` uses the one instruction that newer CPUs have for this: VNNI's vpdpbusd, or
// Arm's sdot. It is written in assembly so that no compiler flag is needed, and may be called only
// if `has_dot_instruction()`. Each has:
//   kSignedCodes              whether `add` reads codes as signed; factors always are
//   kMaxFactor                the magnitude of a factor that cannot saturate with codes of 8 bits
//   add(totals, codes, factors)
//   add_any(totals, codes, factors)   on Arm: as `add`, for factors of -128 too
//   add_squares(totals, signed bytes)
#if defined(STREWN_SIMD_BYTE_DOTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_BYTE_DOTS_INL
#undef STREWN_SIMD_BYTE_DOTS_INL
#else
#define STREWN_SIMD_BYTE_DOTS_INL
#endif

#include "cpu/simd/vectors-inl.hpp"

#undef STW_HAS_BYTE_DOTS
#define STW_HAS_BYTE_DOTS                                                        \
  (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && !HWY_HAVE_SCALABLE && \
   (HWY_ARCH_X86 || HWY_ARCH_ARM_A64 || HWY_ARCH_WASM))
#undef STW_MAY_HAVE_DOT_INSTRUCTION
#define STW_MAY_HAVE_DOT_INSTRUCTION (HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2))

#if STW_HAS_BYTE_DOTS
#if HWY_ARCH_X86
#include <cpuid.h>
#elif HWY_ARCH_ARM_A64 && defined(__linux__)
#include <sys/auxv.h>
#elif HWY_ARCH_ARM_A64 && defined(__APPLE__)
#include <sys/sysctl.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

using Words = hn::Vec<hn::ScalableTag<int32_t>>;

#if HWY_ARCH_X86

inline bool has_dot_instruction() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (HWY_TARGET <= HWY_AVX3) return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c >> 11 & 1) != 0;
  return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a >> 4 & 1) != 0;
}

template <bool kByInstruction>
struct ByteDots {
  static constexpr bool kSignedCodes = false;
  static constexpr int32_t kMaxFactor = kByInstruction ? 127 : 64;

  static HWY_INLINE Words add(Words totals, Words codes, Words factors) {
    if constexpr (kByInstruction) {
      auto sums = totals.raw;
#if HWY_TARGET <= HWY_AVX3
      asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(codes.raw), "v"(factors.raw));
#else
      asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(codes.raw), "x"(factors.raw));
#endif
      return Words{sums};
    } else {
      const auto ones = hn::Set(hn::ScalableTag<int16_t>(), 1).raw;
#if HWY_TARGET <= HWY_AVX3
      return totals + Words{_mm512_madd_epi16(_mm512_maddubs_epi16(codes.raw, factors.raw), ones)};
#elif HWY_TARGET == HWY_AVX2
      return totals + Words{_mm256_madd_epi16(_mm256_maddubs_epi16(codes.raw, factors.raw), ones)};
#else
      return totals + Words{_mm_madd_epi16(_mm_maddubs_epi16(codes.raw, factors.raw), ones)};
#endif
    }
  }

  // A signed byte holds -128 but not 128, so this multiplies each magnitude by its negative.
  static HWY_INLINE Words add_squares(Words totals, Words bytes) {
    const hn::ScalableTag<int32_t> words;
    const auto magnitudes = hn::Abs(hn::BitCast(hn::ScalableTag<int8_t>(), bytes));
    return totals - add(hn::Zero(words), hn::BitCast(words, magnitudes),
                        hn::BitCast(words, hn::Neg(magnitudes)));
  }
};

#elif HWY_ARCH_ARM_A64

// The GNU assembler takes the extension only on top of a later architecture.
#if defined(__ARM_FEATURE_DOTPROD)
#define STW_ALLOW_SDOT ""
#elif defined(__clang__)
#define STW_ALLOW_SDOT ".arch_extension dotprod\n\t"
#else
#define STW_ALLOW_SDOT ".arch armv8.4-a+crypto+fp16\n\t"
#endif

inline bool has_dot_instruction() {
#if defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif defined(__APPLE__)
  int has = 0;
  size_t size = sizeof has;
  return sysctlbyname("hw.optional.arm.FEAT_DotProd", &has, &size, nullptr, 0) == 0 && has != 0;
#else
  return false;
#endif
}

template <bool kByInstruction>
struct ByteDots {
  static constexpr bool kSignedCodes = true;
  static constexpr int32_t kMaxFactor = 127;

  static HWY_INLINE Words add(Words totals, Words codes, Words factors) {
    if constexpr (kByInstruction) {
      int32x4_t sums = totals.raw;
      asm(STW_ALLOW_SDOT "sdot %0.4s, %1.16b, %2.16b"
          : "+w"(sums)
          : "w"(codes.raw), "w"(factors.raw));
      return Words(sums);
    } else {
      return Words(vpadalq_s16(totals.raw, pair_sums(codes, factors)));
    }
  }

  static HWY_INLINE Words add_any(Words totals, Words codes, Words factors) {
    if constexpr (kByInstruction) return add(totals, codes, factors);
    const int8x16_t x = vreinterpretq_s8_s32(codes.raw);
    const int8x16_t y = vreinterpretq_s8_s32(factors.raw);
    return totals + Words(vpaddq_s32(vpaddlq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y))),
                                     vpaddlq_s16(vmull_high_s8(x, y))));
  }

  // Two squares may add up to 32768, which only an unsigned pair sum holds.
  static HWY_INLINE Words add_squares(Words totals, Words bytes) {
    if constexpr (kByInstruction) return add(totals, bytes, bytes);
    const uint16x8_t pairs = vreinterpretq_u16_s16(pair_sums(bytes, bytes));
    return Words(vreinterpretq_s32_u32(vpadalq_u16(vreinterpretq_u32_s32(totals.raw), pairs)));
  }

 private:
  static HWY_INLINE int16x8_t pair_sums(Words a, Words b) {
    const int8x16_t x = vreinterpretq_s8_s32(a.raw);
    const int8x16_t y = vreinterpretq_s8_s32(b.raw);
    return vpaddq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y)), vmull_high_s8(x, y));
  }
};

#else

template <bool kByInstruction>
struct ByteDots {
  static constexpr bool kSignedCodes = true;
  static constexpr int32_t kMaxFactor = 127;

  static HWY_INLINE Words add(Words totals, Words codes, Words factors) {
    const auto odd = [](v128_t bytes) { return wasm_i16x8_shr(bytes, 8); };
    const auto even = [&](v128_t bytes) { return odd(wasm_i16x8_shl(bytes, 8)); };
    return totals + Words{wasm_i32x4_dot_i16x8(even(codes.raw), even(factors.raw))} +
           Words{wasm_i32x4_dot_i16x8(odd(codes.raw), odd(factors.raw))};
  }

  static HWY_INLINE Words add_squares(Words totals, Words bytes) {
    return add(totals, bytes, bytes);
  }
};

#endif

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
