// The elementwise formulas, in f32 and f64.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/map.cpp"
#include <hwy/foreach_target.h>

#include "contract/activation.hpp"
#include "contract/random.h"
#include "cpu/simd/math-inl.hpp"

// The case of one function, as an expression in the vectors a, b and c. What it does not name is
// never loaded.
#undef STW_FORMULA
#define STW_FORMULA(name, ...)                       \
  case STW_MAP_##name:                               \
    for (int64_t i = 0; i < count; i += kLanes<T>) { \
      [[maybe_unused]] const V a = load(d, as + i);  \
      [[maybe_unused]] const V b = load(d, bs + i);  \
      [[maybe_unused]] const V c = load(d, cs + i);  \
      store(__VA_ARGS__, d, out + i);                \
    }                                                \
    return

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class T>
struct Formulas : Math<T> {
  using M = Math<T>;
  using M::all;
  using M::d;
  using typename M::V;

  // The count is a multiple of the lanes.
  static HWY_NOINLINE void apply(const stw_formula& formula, const T* as, const T* bs, const T* cs,
                                 T* out, int64_t count) {
    const V j = all(formula.j);
    const V k = all(formula.k);
    const V zero = all(0);
    const V one = all(1);
    switch (formula.function) {
      STW_FORMULA(ADD, a + b);
      STW_FORMULA(SUBTRACT, a - b);
      STW_FORMULA(MULTIPLY, a * b);
      STW_FORMULA(DIVIDE, a / b);
      STW_FORMULA(MINIMUM, hn::Neg(greater_of(hn::Neg(a), hn::Neg(b))));
      STW_FORMULA(MAXIMUM, greater_of(a, b));
      STW_FORMULA(CLIP, clip(a, j, k));
      STW_FORMULA(NEGATE, hn::Neg(a));
      STW_FORMULA(ABS, hn::Abs(a));
      STW_FORMULA(SIGN, sign(a));
      STW_FORMULA(EQUAL, hn::IfThenElseZero(a == b, one));
      STW_FORMULA(NOT_EQUAL, hn::IfThenZeroElse(a == b, one));
      STW_FORMULA(LESS, hn::IfThenElseZero(a < b, one));
      STW_FORMULA(LESS_EQUAL, hn::IfThenElseZero(a <= b, one));
      STW_FORMULA(DIFFERS, hn::IfThenZeroElse(hn::Or(a == b, both_nan(a, b)), one));
      STW_FORMULA(SELECT, hn::IfThenElse(a == zero, c, b));

      STW_FORMULA(AFFINE, hn::MulAdd(j, a, k));
      STW_FORMULA(SCALED, j * a * b);
      STW_FORMULA(MULTIPLY_ADD, hn::MulAdd(a, b, c));
      STW_FORMULA(POWER, M::power(a, b));
      STW_FORMULA(SQUARE, a * a);
      STW_FORMULA(SQRT, hn::Sqrt(a));
      STW_FORMULA(RECIPROCAL, one / a);
      STW_FORMULA(FLOOR, floor(a));
      STW_FORMULA(CEIL, hn::Neg(floor(hn::Neg(a))));
      STW_FORMULA(ROUND, round(a));
      STW_FORMULA(EXP, M::exp(a));
      STW_FORMULA(SHARE, M::share(a));
      STW_FORMULA(EXPM1, M::expm1(a));
      STW_FORMULA(LOG, M::log(a));
      STW_FORMULA(LOG1P, M::log1p(a));
      STW_FORMULA(SIN, M::sin(a));
      STW_FORMULA(COS, M::cos(a));
      STW_FORMULA(ERF, M::erf(a));
      STW_FORMULA(RELU, hn::IfThenZeroElse(a <= zero, a));
      STW_FORMULA(LEAKY_RELU, hn::IfThenElse(a <= zero, j * a, a));
      STW_FORMULA(SIGMOID, M::sigmoid(a));
      STW_FORMULA(TANH, M::tanh(a));
      STW_FORMULA(GELU, a * M::normal_mass(a));
      STW_FORMULA(GELU_BY_TANH, a * gelu_gate(a));
      STW_FORMULA(SOFTPLUS, M::softplus(a));

      STW_FORMULA(CLIP_GRADIENT, hn::IfThenZeroElse(hn::Or(a < j, k < a), b));
      STW_FORMULA(ABS_GRADIENT, sign(a) * b);
      STW_FORMULA(RELU_GRADIENT, hn::IfThenZeroElse(a <= zero, b));
      STW_FORMULA(LEAKY_RELU_GRADIENT, hn::IfThenElse(a <= zero, j * b, b));
      STW_FORMULA(SIGMOID_GRADIENT, a * (one - a) * b);
      STW_FORMULA(TANH_GRADIENT, hn::NegMulAdd(a, a, one) * b);
      STW_FORMULA(GELU_GRADIENT, gelu_derivative(a) * b);
      STW_FORMULA(GELU_BY_TANH_GRADIENT, gelu_by_tanh_derivative(a) * b);
      STW_FORMULA(SOFTPLUS_GRADIENT, M::sigmoid(a) * b);

      STW_FORMULA(SQUARED_LOSS, (a - b) * (a - b));
      STW_FORMULA(ABSOLUTE_LOSS, hn::Abs(a - b));
      STW_FORMULA(HUBER_LOSS, huber(hn::Abs(a - b), j));
      STW_FORMULA(LOGISTIC_LOSS, logistic(a, b));
      STW_FORMULA(POISSON_LOSS, hn::NegMulAdd(a, b, M::exp(a)));

      STW_FORMULA(SQUARED_LOSS_GRADIENT, (a - b) * ((k + k) * c));
      STW_FORMULA(ABSOLUTE_LOSS_GRADIENT, sign(a - b) * (k * c));
      STW_FORMULA(HUBER_LOSS_GRADIENT, clip(a - b, hn::Neg(j), j) * (k * c));
      STW_FORMULA(LOGISTIC_LOSS_GRADIENT, (M::sigmoid(a) - b) * (k * c));
      STW_FORMULA(POISSON_LOSS_GRADIENT, (M::exp(a) - b) * (k * c));
      default:
        return;
    }
  }

 private:
  static HWY_INLINE auto both_nan(V a, V b) { return hn::And(hn::IsNaN(a), hn::IsNaN(b)); }

  static HWY_INLINE V clip(V x, V low, V high) {
    return hn::IfThenElse(x < low, low, hn::IfThenElse(high < x, high, x));
  }

  static HWY_INLINE V sign(V x) {
    return hn::IfThenElse(all(0) < hn::Abs(x), hn::CopySignToAbs(all(1), x), x);
  }

  // From this size on all numbers are whole, so adding it rounds. Highway's emulation misses ties.
  static HWY_INLINE V round(V x) {
    const V whole = all(M::kSingle ? 0x1p23 : 0x1p52);
    const V size = hn::Abs(x);
    return hn::IfThenElse(size < whole, hn::CopySignToAbs((size + whole) - whole, x), x);
  }

  static HWY_INLINE V floor(V x) {
    const V nearest = round(x);
    return hn::IfThenElse(x < nearest, nearest - all(1), nearest);
  }

  static HWY_INLINE V huber(V error, V delta) {
    const V inner = hn::IfThenElse(delta < error, delta, error);
    return inner * hn::NegMulAdd(all(0.5), inner, error);
  }

  // In this form a confident and right logit loses no digits.
  static HWY_INLINE V logistic(V logit, V target) {
    const V miss = hn::IfThenZeroElse(logit < all(0), all(1)) - target;
    return M::softplus(hn::Neg(hn::Abs(logit))) + hn::IfThenZeroElse(miss == all(0), miss * logit);
  }

  static HWY_INLINE V gelu_derivative(V x) {
    const V density =
        M::share(all(-0.5) * x * x) * all(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    return hn::MulAdd(x, density, M::normal_mass(x));
  }

  static HWY_INLINE V gelu_gate(V x) {
    return M::sigmoid(x * hn::MulAdd(x * x, all(kGeluCubic), all(kGeluLinear)));
  }

  static HWY_INLINE V gelu_by_tanh_derivative(V x) {
    const V gate = gelu_gate(x);
    const V bell = gate * (all(1) - gate);
    const V inner = x * hn::MulAdd(x * x, all(3 * kGeluCubic), all(kGeluLinear));
    return hn::IfThenElse(bell == all(0), gate, hn::MulAdd(bell, inner, gate));
  }
};

// The last few elements go through the same code in a padded copy, which keeps it small.
template <class T>
void map_as(const stw_formula& formula, const void* const* inputs, T* out, int64_t count) {
  const auto input = [&](int i) { return static_cast<const T*>(inputs[inputs[i] ? i : 0]); };
  const int64_t rest = count % kLanes<T>;
  const int64_t whole = count - rest;
  if (whole > 0) Formulas<T>::apply(formula, input(0), input(1), input(2), out, whole);
  if (rest == 0) return;
  const hn::ScalableTag<T> d;
  T padded[3][kLanes<T>];
  for (int i = 0; i < 3; ++i) store(load_first(d, input(i) + whole, rest), d, padded[i]);
  Formulas<T>::apply(formula, padded[0], padded[1], padded[2], padded[0], kLanes<T>);
  store_first(load(d, padded[0]), d, out + whole, rest);
}

void map(const stw_formula& formula, stw_dtype dtype, const void* const* inputs, void* out,
         int64_t count) {
  if (dtype == STW_F32) return map_as(formula, inputs, static_cast<float*>(out), count);
  map_as(formula, inputs, static_cast<double*>(out), count);
}

template <class T>
void drop_as(const stw_dropout_args& args, int64_t first, const T* data, T* out, int64_t count) {
  constexpr int64_t kAtOnce = 64;
  const auto scale = static_cast<T>(args.scale);
  const auto threshold = static_cast<uint32_t>(args.threshold);
  for (int64_t done = 0; done < count; done += kAtOnce) {
    uint64_t pairs[kAtOnce / 2];
    for (int64_t i = 0; i < kAtOnce / 2; ++i) {
      pairs[i] = stw_random_bits(args.key, static_cast<uint64_t>((first + done) / 2 + i));
    }
    uint32_t draws[kAtOnce];
    std::memcpy(draws, pairs, sizeof draws);
    const int64_t length = std::min(kAtOnce, count - done);
    for (int64_t i = 0; i < length; ++i) {
      const T kept = data[done + i] * scale;
      out[done + i] = draws[i] < threshold ? 0 : kept;
    }
  }
}

void drop(const stw_dropout_args& args, int64_t first, const void* data, void* out, int64_t count) {
  if (args.dtype == STW_F64) {
    return drop_as(args, first, static_cast<const double*>(data), static_cast<double*>(out), count);
  }
  drop_as(args, first, static_cast<const float*>(data), static_cast<float*>(out), count);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void map(const stw_formula& formula, stw_dtype dtype, const void* const* inputs, void* out,
         int64_t count) {
  STW_DISPATCH(map)(formula, dtype, inputs, out, count);
}

void drop(const stw_dropout_args& args, int64_t first, const void* data, void* out, int64_t count) {
  STW_DISPATCH(drop)(args, first, data, out, count);
}

}  // namespace stw::cpu::simd
#endif
