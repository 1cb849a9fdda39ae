// The elementwise formulas of contract/formulas.inc, on vectors of f32 and f64.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/map.cpp"
#include <hwy/foreach_target.h>

#include "contract/activation.hpp"
#include "contract/random.h"
#include "cpu/simd/map.hpp"
#include "cpu/simd/math-inl.hpp"

// The case of one function, as an expression in the vectors a, b and c. What it does not name is
// never loaded.
#undef STW_FORMULA
#define STW_FORMULA(name, ...)                                 \
  case name:                                                   \
    for (int64_t i = 0; i < count; i += kLanes<T>) {           \
      [[maybe_unused]] const V a = load(d, as + (i & a_mask)); \
      [[maybe_unused]] const V b = load(d, bs + (i & b_mask)); \
      [[maybe_unused]] const V c = load(d, cs + (i & c_mask)); \
      M::read_ahead(as + (i & a_mask));                        \
      store(__VA_ARGS__, d, out + i);                          \
    }                                                          \
    return;

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class T>
struct Formulas : Math<T> {
  using M = Math<T>;
  using M::all;
  using M::d;
  using typename M::V;

  // The count is a multiple of the lanes. An input whose bit is set in `repeated` is one vector.
  static HWY_NOINLINE void apply(const stw_formula& formula, const T* as, const T* bs, const T* cs,
                                 T* out, int64_t count, unsigned repeated) {
    const auto mask = [&](int input) { return int64_t{repeated >> input & 1} - 1; };
    const int64_t a_mask = mask(0), b_mask = mask(1), c_mask = mask(2);
    const V j = all(formula.j);
    const V k = all(formula.k);
    const V zero = all(0);
    const V one = all(1);
    switch (formula.function) {
#define STW_FLOATING STW_FORMULA
#define STW_INTEGER(name, formula)
#include "contract/formulas.inc"
      default:
        return;
    }
  }

 private:
#define STW_PART HWY_INLINE
#include "contract/formula_parts.inc"
};

// The last few elements go through the same code in a padded copy, which keeps it small.
template <class T>
void map_as(const stw_formula& formula, const void* const* given, T* out, int64_t count,
            unsigned scalars) {
  const hn::ScalableTag<T> d;
  alignas(64) T padded[3][kLanes<T>];
  const T* inputs[3];
  for (int i = 0; i < 3; ++i) {
    inputs[i] = static_cast<const T*>(given[i]);
    if (inputs[i] && (scalars >> i & 1) == 0) continue;
    store(hn::Set(d, inputs[i] ? *inputs[i] : 0), d, padded[i]);
    inputs[i] = padded[i];
    scalars |= 1U << i;
  }
  const int64_t rest = count % kLanes<T>;
  const int64_t whole = count - rest;
  if (whole > 0) Formulas<T>::apply(formula, inputs[0], inputs[1], inputs[2], out, whole, scalars);
  if (rest == 0) return;
  for (int i = 0; i < 3; ++i) {
    if ((scalars >> i & 1) == 0) store(load_first(d, inputs[i] + whole, rest), d, padded[i]);
  }
  Formulas<T>::apply(formula, padded[0], padded[1], padded[2], padded[0], kLanes<T>, 0);
  store_first(load(d, padded[0]), d, out + whole, rest);
}

void map(const stw_formula& formula, stw_dtype dtype, const void* const* inputs, void* out,
         int64_t count, unsigned scalars) {
  if (dtype == STW_F32) return map_as(formula, inputs, static_cast<float*>(out), count, scalars);
  map_as(formula, inputs, static_cast<double*>(out), count, scalars);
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
         int64_t count, unsigned scalars) {
  STW_DISPATCH(map)(formula, dtype, inputs, out, count, scalars);
}

void drop(const stw_dropout_args& args, int64_t first, const void* data, void* out, int64_t count) {
  STW_DISPATCH(drop)(args, first, data, out, count);
}

}  // namespace stw::cpu::simd
#endif
