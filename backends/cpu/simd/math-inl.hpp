// What the contract's formulas are made of, for f32 and f64 vectors. The transcendental functions
// are right at the ends of their ranges too, which Highway's own leave undefined. Highway includes
// this once for each target.
#if defined(STREWN_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_MATH_INL
#undef STREWN_SIMD_MATH_INL
#else
#define STREWN_SIMD_MATH_INL
#endif

#include <numbers>

#include "cpu/read_ahead.hpp"
#include "cpu/simd/vectors-inl.hpp"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

template <class T>
struct Math {
  using V = hn::Vec<hn::ScalableTag<T>>;
  using Mask = hn::Mask<hn::ScalableTag<T>>;
  static constexpr hn::ScalableTag<T> d{};
  static constexpr bool kSingle = sizeof(T) == 4;
  static constexpr T kInfinity = std::numeric_limits<T>::infinity();

  static HWY_INLINE V all(double value) { return hn::Set(d, static_cast<T>(value)); }

  // For each vector of a stream. Narrow ones would ask for every cache line many times over.
  static HWY_INLINE void read_ahead(const T* place) {
    if constexpr (sizeof(V) >= 32) prefetch_ahead_of(place);
  }

  static HWY_INLINE V select(Mask test, V yes, V no) { return hn::IfThenElse(test, yes, no); }
  static HWY_INLINE V zero_if(Mask test, V x) { return hn::IfThenZeroElse(test, x); }
  static HWY_INLINE V zero_unless(Mask test, V x) { return hn::IfThenElseZero(test, x); }
  static HWY_INLINE Mask either(Mask a, Mask b) { return hn::Or(a, b); }
  static HWY_INLINE Mask both_nan(V a, V b) { return hn::And(hn::IsNaN(a), hn::IsNaN(b)); }

  static HWY_INLINE V neg(V x) { return hn::Neg(x); }
  static HWY_INLINE V abs(V x) { return hn::Abs(x); }
  static HWY_INLINE V with_sign_of(V size, V x) { return hn::CopySignToAbs(size, x); }
  static HWY_INLINE V max(V a, V b) { return greater_of(a, b); }
  static HWY_INLINE V mul_add(V a, V b, V c) { return hn::MulAdd(a, b, c); }
  static HWY_INLINE V neg_mul_add(V a, V b, V c) { return hn::NegMulAdd(a, b, c); }
  static HWY_INLINE V sqrt(V x) { return hn::Sqrt(x); }

  // From this size on all numbers are whole, so adding it rounds. Highway's emulation misses ties.
  static HWY_INLINE V round(V x) {
    const V whole = all(kSingle ? 0x1p23 : 0x1p52);
    const V size = hn::Abs(x);
    return hn::IfThenElse(size < whole, hn::CopySignToAbs((size + whole) - whole, x), x);
  }

  static HWY_INLINE V floor(V x) {
    const V nearest = round(x);
    return hn::IfThenElse(x < nearest, nearest - all(1), nearest);
  }

  static HWY_INLINE V exp(V x) {
    if constexpr (kSingle) {
      return single_exp<true>(hn::IfThenElse(hn::Gt(x, all(89)), all(89), x));
    } else {
      const auto zero = hn::Lt(x, all(-746));
      const V result = hn::IfThenZeroElse(zero, hn::Exp(d, hn::IfThenZeroElse(zero, x)));
      return hn::IfThenElse(hn::Le(x, all(709.782712893)), result,
                            x * all(std::numeric_limits<T>::max()));
    }
  }

  // The same in fewer steps, where x is not positive.
  static HWY_INLINE V share(V x) {
    if constexpr (kSingle) {
      return single_exp<false>(x);
    } else {
      return exp(x);
    }
  }

  static HWY_INLINE V expm1(V x) {
    return within(40, x, std::expm1, [](V near) STW_INLINE { return hn::Expm1(d, near); });
  }

  static HWY_INLINE V log(V x) {
    const auto ordinary = hn::And(hn::Gt(x, all(0)), hn::Lt(x, all(kInfinity)));
    const V edge = hn::IfThenElse(hn::Lt(x, all(0)), all(NAN),
                                  hn::IfThenElse(hn::Eq(x, all(0)), all(-kInfinity), x));
    return hn::IfThenElse(ordinary, hn::Log(d, hn::IfThenElse(ordinary, x, all(1))), edge);
  }

  // The second factor undoes the rounding of 1 + x.
  static HWY_NOINLINE V log1p(V x) {
    const V sum = hn::Add(all(1), x);
    const auto same = hn::Or(hn::Eq(sum, all(1)), hn::Eq(x, all(kInfinity)));
    return hn::IfThenElse(same, x, hn::Mul(log(sum), hn::Div(x, hn::Sub(sum, all(1)))));
  }

  // Not inlined, so that formulas share one copy of each.
  static HWY_NOINLINE V sin(V x) {
    return within(8192, x, std::sin, [](V near) STW_INLINE { return hn::Sin(d, near); });
  }

  static HWY_NOINLINE V cos(V x) {
    return within(8192, x, std::cos, [](V near) STW_INLINE { return hn::Cos(d, near); });
  }

  static HWY_INLINE V tanh(V x) {
    const V size = hn::IfThenElse(hn::Gt(hn::Abs(x), all(19.5)), all(19.5), hn::Abs(x));
    const V grown = expm1(hn::Add(size, size));
    return hn::CopySignToAbs(hn::Div(grown, hn::Add(grown, all(2))), x);
  }

  static HWY_INLINE V sigmoid(V x) {
    const V small = share(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, all(0)), small, all(1)), hn::Add(small, all(1)));
  }

  static HWY_NOINLINE V softplus(V x) {
    return hn::Add(hn::IfThenZeroElse(hn::Lt(x, all(0)), x), log1p(share(hn::Neg(hn::Abs(x)))));
  }

  static HWY_INLINE V erf(V x) {
    if constexpr (!kSingle) return by_lanes(x, std::erf);
    constexpr double kSeries[] = {1. / 9360, -1. / 1320, 1. / 216, -1. / 42, 1. / 10, -1. / 3, 1};
    const V near =
        hn::Mul(hn::Mul(x, all(2 * std::numbers::inv_sqrtpi)), polynomial(kSeries, hn::Mul(x, x)));
    const V tail = normal_tail(hn::Mul(x, all(std::numbers::sqrt2)));
    const V far = hn::CopySignToAbs(hn::NegMulAdd(all(2), tail, all(1)), x);
    return hn::IfThenElse(hn::Ge(hn::Abs(x), all(0.6)), far, near);
  }

  // The normal distribution's mass below x. For a NaN, this and the density may give a number.
  static HWY_INLINE V normal_mass(V x) {
    if constexpr (!kSingle)
      return all(0.5) * by_lanes(x * all(-1 / std::numbers::sqrt2), std::erfc);
    const V tail = normal_tail(x);
    return hn::IfThenElse(hn::Lt(x, all(0)), tail, hn::Sub(all(1), tail));
  }

  // In f32, results below the normal numbers are 0.
  static HWY_INLINE V normal_density(V x) {
    if constexpr (kSingle) {
      // The polynomial is a minimax fit of 2^r / sqrt(2 pi) on |r| <= 1/2.
      constexpr double kFit[] = {0.000529186056, 0.00385837538, 0.0221442238,
                                 0.0958348804,   0.276525636,   0.39894228};
      const V square = held_size(x) * held_size(x);
      const V rate = all(-std::numbers::log2e / 2);
      const V shift = all(0x1.8p23 + 127);
      const V shifted = hn::MulAdd(square, rate, shift);
      const V r = hn::MulAdd(square, rate, shift - shifted);
      return polynomial(kFit, r) *
             power_of_two(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), shifted));
    } else {
      return exp(all(-0.5) * x * x) * all(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    }
  }

  static HWY_NOINLINE V power(V a, V b) {
    T bases[kLanes<T>], exponents[kLanes<T>];
    hn::StoreU(a, d, bases);
    hn::StoreU(b, d, exponents);
    for (int64_t i = 0; i < kLanes<T>; ++i) bases[i] = std::pow(bases[i], exponents[i]);
    return hn::LoadU(d, bases);
  }

 private:
  using Bits = hn::Vec<hn::RebindToUnsigned<hn::ScalableTag<T>>>;

  // e^x as e^r * 2^n. Adding `shift` rounds x / ln 2 to n, and leaves n + kBias in the lowest bits.
  // The polynomial is a Chebyshev fit of (e^r - 1 - r) / r^2 on |r| <= ln 2 / 2. A result that
  // rounds to 0, such as that of a masked score, never passes through the subnormal numbers, on
  // which arithmetic is a hundred times slower.
  template <bool kMayBePositive>
  static HWY_INLINE V single_exp(V x) {
    constexpr double kFit[] = {
        0.00139261761, 0.00836317305, 0.04166655465, 0.1666657705, 0.5, 1, 1};
    constexpr int kBias = kMayBePositive ? 254 : 127 + 32;
    const auto zero = hn::Lt(x, all(-104));
#if !HWY_ARCH_X86 || HWY_TARGET > HWY_AVX3
    x = hn::IfThenZeroElse(zero, x);
#endif
    const V shift = all(0x1.8p23 + kBias);
    const V shifted = hn::MulAdd(x, all(std::numbers::log2e), shift);
    const V n = shifted - shift;
    const V r = hn::NegMulAdd(n, all(std::numbers::ln2 - 0.693359375),
                              hn::NegMulAdd(n, all(0.693359375), x));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    return V{_mm512_maskz_scalef_ps(hn::Not(zero).raw, polynomial(kFit, r).raw, n.raw)};
#else
    // The power of two comes as two factors, since it may lie beyond f32 at either end.
    const V near = hn::IfThenZeroElse(zero, polynomial(kFit, r));
    const Bits field = hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), shifted);
    if constexpr (!kMayBePositive) return near * power_of_two(field) * all(0x1p-32);
    const Bits half = hn::ShiftRight<1>(field);
    return near * power_of_two(half) * power_of_two(hn::Sub(field, half));
#endif
  }

  static HWY_INLINE V power_of_two(Bits field) { return hn::BitCast(d, hn::ShiftLeft<23>(field)); }

  // Beyond the bound the C library takes over, in those lanes alone: a lane's bits must not depend
  // on its neighbours, which change with the number of threads.
  template <class Near>
  static HWY_INLINE V within(double bound, V x, T (*far)(T), const Near& near) {
    const auto inside = hn::Lt(hn::Abs(x), all(bound));
    const V result = near(hn::IfThenElseZero(inside, x));
    return hn::AllTrue(d, inside) ? result : hn::IfThenElse(inside, result, by_lanes(x, far));
  }

  static HWY_NOINLINE V by_lanes(V x, T (*function)(T)) {
    T lanes[kLanes<T>];
    hn::StoreU(x, d, lanes);
    _Pragma("GCC unroll 1") for (T& lane : lanes) lane = function(lane);
    return hn::LoadU(d, lanes);
  }

  // The highest power comes first.
  template <size_t kCount>
  static HWY_INLINE V polynomial(const double (&coefficients)[kCount], V x) {
    V value = all(coefficients[0]);
    STW_UNROLL
    for (size_t i = 1; i < kCount; ++i) value = hn::MulAdd(value, x, all(coefficients[i]));
    return value;
  }

  // The same with a leading coefficient of 1, which is left out, and saves a multiplication.
  template <size_t kCount>
  static HWY_INLINE V monic(const double (&coefficients)[kCount], V x) {
    V value = x + all(coefficients[0]);
    STW_UNROLL
    for (size_t i = 1; i < kCount; ++i) value = hn::MulAdd(value, x, all(coefficients[i]));
    return value;
  }

  // |x|, up to where the power of two in the density has the exponent field of 0.
  static HWY_INLINE V held_size(V x) { return hn::Min(all(13.27), hn::Abs(x)); }

  // The normal distribution's mass above |x|, in f32: its density times a minimax fit of Mills'
  // ratio.
  static HWY_INLINE V normal_tail(V x) {
    constexpr double kAbove[] = {9.42990147, 41.1015486, 95.4948613, 104.872126};
    constexpr double kBelow[] = {9.43001624, 42.0965157, 105.019189, 142.957624, 83.6758493};
    return monic(kAbove, held_size(x)) / monic(kBelow, held_size(x)) * normal_density(x);
  }
};

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
