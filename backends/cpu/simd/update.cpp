// The formulas of contract/update_rules.inc, applied to some rows of a parameter and its state.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/update.cpp"
#include <hwy/foreach_target.h>

#include "contract/step_rules.hpp"
#include "cpu/simd/update.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// A parameter and its state, by rows.
struct Arrays {
  explicit Arrays(const stw_update& update)
      : row_bytes(update.width * size_of(update.parameter.dtype)),
        parameter(table_of(update.parameter)) {
    const int64_t size = size_of(compute_type(update.parameter.dtype));
    const bool rowwise = update.options.algorithm == STW_ROWWISE_ADAGRAD;
    first = {update.first, update.first ? update.width * size : 0};
    second = {update.second, update.second ? (rowwise ? 1 : update.width) * size : 0};
    ahead = rows_ahead(2 * (row_bytes + first.stride + second.stride));
  }

  HWY_INLINE void fetch(int64_t row) const {
    prefetch(parameter.row(row), row_bytes);
    if (first.data) prefetch(first.row(row), first.stride);
    if (second.data) prefetch(second.row(row), second.stride);
  }

  HWY_INLINE void touch_rows(const int64_t* rows, int64_t count) const {
    for (int64_t i = 0; i < count; ++i) {
      touch(parameter.row(rows[i]), row_bytes);
      touch(first.row(rows[i]), first.stride);
      touch(second.row(rows[i]), second.stride);
    }
  }

  int64_t row_bytes;
  Table parameter, first{}, second{};
  int64_t ahead = 0;
};

void prepare_rows(const stw_update& update, const int64_t* rows, int64_t count) {
  const Arrays arrays(update);
  for (int64_t i = 0; i < std::min(count, arrays.ahead); ++i) arrays.fetch(rows[i]);
  asm volatile("");  // GCC drops a function that only prefetches
}

// One row of each array. The state that an algorithm lacks is not looked at.
template <class T>
struct Row {
  T* parameter;
  const Compute<T>* gradient;
  Compute<T>* first;
  Compute<T>* second;
  int64_t start;  // the place of its first element in the contiguous parameter
};

// What a formula works with: one vector of a row's state.
template <class D, class T>
struct StateVector {
  using V = hn::Vec<D>;

  HWY_INLINE V first() const { return load(D(), row.first + i); }
  HWY_INLINE V second() const { return load(D(), row.second + i); }
  HWY_INLINE void set_first(V value) const { store(value, D(), row.first + i); }
  HWY_INLINE void set_second(V value) const { store(value, D(), row.second + i); }

  HWY_INLINE V all(Compute<T> value) const { return hn::Set(D(), value); }
  HWY_INLINE V mul_add(V a, V b, V c) const { return hn::MulAdd(a, b, c); }
  HWY_INLINE V neg_mul_add(V a, V b, V c) const { return hn::NegMulAdd(a, b, c); }
  HWY_INLINE V sqrt(V x) const { return hn::Sqrt(x); }

  const Row<T>& row;
  int64_t i;
};

#define STW_RULE HWY_INLINE
#include "contract/update_rules.inc"

// `rounding_draw` for the elements from `first` on.
template <class D>
HWY_INLINE auto rounding_draws(D /*d*/, uint32_t key, int64_t first, hn::Vec<D> gradient) {
  const hn::RebindToUnsigned<D> words;
  const auto strides = hn::Mul(hn::Iota(words, 0), hn::Set(words, kDrawStride));
  const auto bits =
      hn::Add(hn::Set(words, key + static_cast<uint32_t>(first) * kDrawStride), strides);
  const auto mixed = hn::Xor(bits, hn::ShiftRight<16>(hn::Xor(bits, hn::BitCast(words, gradient))));
  return hn::Mul(mixed, hn::Set(words, kDrawMultiplier));
}

// Stores `round_stochastically` of each lane.
template <class D, class Draws, class T>
HWY_INLINE void store_stochastically(hn::Vec<D> values, Draws draws, D d, T* to) {
  const hn::RebindToUnsigned<D> words;
  auto magnitude = hn::Abs(values);
  auto offset = hn::Set(d, kMinNormalHalf);
  if constexpr (std::is_same_v<T, Half>) {
    offset = hn::IfThenElseZero(hn::Lt(magnitude, offset), offset);
    magnitude = hn::Add(magnitude, offset);
  }
  const auto bits = hn::BitCast(words, magnitude);
  const auto raised = hn::Add(bits, hn::ShiftRight<32 - kDroppedBits<T>>(draws));
  const auto finite = hn::Lt(magnitude, hn::BitCast(d, hn::Set(words, kInfinityBits)));
  const auto limit =
      hn::IfThenElse(hn::RebindMask(words, finite), hn::Set(words, kMaxFiniteBits<T>), bits);
  const auto limited = hn::Min(raised, limit);
  if constexpr (std::is_same_v<T, Half>) {
    const auto kept = hn::And(limited, hn::Set(words, ~0U << kDroppedBits<T>));
    store(hn::CopySignToAbs(hn::Sub(hn::BitCast(d, kept), offset), values), d, to);
  } else {
    // Shifted with its sign, the upper half fits an i16.
    const hn::Rebind<int16_t, D> halves;
    const auto with_sign = hn::CopySignToAbs(hn::BitCast(d, limited), values);
    const auto upper = hn::ShiftRight<16>(hn::BitCast(hn::RebindToSigned<D>(), with_sign));
    hn::StoreU(hn::DemoteTo(halves, upper), halves, reinterpret_cast<int16_t*>(&to->bits));
  }
}

template <class T>
class Updater {
  using Real = Compute<T>;

 public:
  Updater(const stw_update& update, const GradientRows& gradient, double scale)
      : update_(update),
        options_(update.options),
        gradient_(gradient),
        scale_(real(scale)),
        clip_(real(options_.clip_value)),
        decay_(options_.algorithm == STW_ADAMW ? 0 : real(options_.weight_decay)),
        clips_(scale_ != 1 || clip_ > 0),
        decays_(decay_ != 0),
        rules_(update),
        key_(kIsHalf<T> ? rounding_key(update.group, update.position, *update.steps + 1) : 0) {}

  bool is_plain_sgd() const { return !rules_.has_first && !rules_.has_second && !clips_; }

  void descend() const {
    for_each_row([&](const Row<T>& row, int64_t) STW_INLINE {
      update_row(row, [&](auto d, int64_t i, auto parameter, auto gradient) STW_INLINE {
        return rules_.descend(StateVector<decltype(d), T>{row, i}, parameter, gradient);
      });
    });
  }

  void rowwise_adagrad() const {
    for_each_row([&](const Row<T>& row, int64_t number) STW_INLINE {
      Real squares = 0;
      for_each_vector<Real>(gradient_.width, [&](auto d, int64_t i) STW_INLINE {
        const auto gradient = adjust(d, load(d, row.gradient + i), load(d, row.parameter + i));
        squares += sum_of(d, hn::Mul(gradient, gradient));
      });
      Real& accumulator = static_cast<Real*>(update_.second)[number];
      accumulator += squares / static_cast<Real>(gradient_.width);
      const Real rate = rules_.rate / (std::sqrt(accumulator) + rules_.epsilon);
      update_row(row, [&](auto d, int64_t, auto parameter, auto gradient) STW_INLINE {
        return hn::NegMulAdd(hn::Set(d, rate), gradient, parameter);
      });
    });
  }

  void adam() const {
    int64_t corrected_for = 0;
    Real rate = 0;
    Real root_factor = 0;
    for_each_row([&](const Row<T>& row, int64_t number) STW_INLINE {
      const int64_t step = update_.row_steps ? ++update_.row_steps[number] : *update_.steps + 1;
      if (std::exchange(corrected_for, step) != step) {
        const auto steps = static_cast<double>(step);
        rate = real(options_.learning_rate / (1 - std::pow(options_.beta1, steps)));
        root_factor = real(1 / std::sqrt(1 - std::pow(options_.beta2, steps)));
      }
      update_row(row, [&](auto d, int64_t i, auto parameter, auto gradient) STW_INLINE {
        return rules_.adam(StateVector<decltype(d), T>{row, i}, parameter, gradient, rate,
                           root_factor);
      });
    });
  }

 private:
  static Real real(double value) { return static_cast<Real>(value); }

  template <class Visit>
  HWY_INLINE void for_each_row(const Visit& visit) const {
    const int64_t width = gradient_.width;
    const Arrays arrays(update_);
    const int64_t fetched_until = update_.dense ? 0 : gradient_.known_rows - arrays.ahead;
    const int64_t* rows = gradient_.rows;
    if (!kPrefetches && !update_.dense) arrays.touch_rows(rows, gradient_.count);
    for (int64_t i = 0; i < gradient_.count; ++i) {
      if (i < fetched_until) {
        arrays.fetch(rows[i + arrays.ahead]);
        if (gradient_.addresses)
          prefetch(kAllMemory.row(gradient_.addresses[i + arrays.ahead]), arrays.row_bytes);
      }
      visit(Row<T>{reinterpret_cast<T*>(arrays.parameter.row(rows[i])),
                   gradient_.addresses
                       ? reinterpret_cast<const Real*>(kAllMemory.row(gradient_.addresses[i]))
                       : static_cast<const Real*>(gradient_.values) + i * width,
                   reinterpret_cast<Real*>(arrays.first.row(rows[i])),
                   reinterpret_cast<Real*>(arrays.second.row(rows[i])), rows[i] * update_.width},
            rows[i]);
    }
  }

  // Clipping and weight decay.
  template <class D, class V>
  HWY_INLINE V adjust(D d, V gradient, V parameter) const {
    if (HWY_UNLIKELY(clips_)) {
      const auto most = hn::Set(d, clip_ > 0 ? clip_ : std::numeric_limits<Real>::infinity());
      gradient = hn::Mul(gradient, hn::Set(d, scale_));
      gradient =
          hn::IfThenElse(hn::Gt(hn::Abs(gradient), most), hn::CopySign(most, gradient), gradient);
    }
    return decays_ ? hn::MulAdd(hn::Set(d, decay_), parameter, gradient) : gradient;
  }

  template <class Formula>
  HWY_INLINE void update_row(const Row<T>& row, const Formula& formula) const {
    for_each_vector<Real>(gradient_.width, [&](auto d, int64_t i) STW_INLINE {
      const auto parameter = load(d, row.parameter + i);
      const auto given = load(d, row.gradient + i);
      const auto updated = formula(d, i, parameter, adjust(d, given, parameter));
      if constexpr (kIsHalf<T>) {
        store_stochastically(updated, rounding_draws(d, key_, row.start + i, given), d,
                             row.parameter + i);
      } else {
        store(updated, d, row.parameter + i);
      }
    });
  }

  const stw_update& update_;
  const stw_optimizer_options& options_;
  GradientRows gradient_;
  Real scale_, clip_, decay_;
  bool clips_, decays_;
  UpdateRules<Real> rules_;
  uint32_t key_;
};

template <class T>
HWY_NOINLINE HWY_FLATTEN void update_as(const stw_update& update, const GradientRows& gradient,
                                        double scale) {
  const Updater<T> updater(update, gradient, scale);
  switch (update.options.algorithm) {
    case STW_ROWWISE_ADAGRAD:
      return updater.rowwise_adagrad();
    case STW_ADAM:
    case STW_ADAMW:
      return updater.adam();
    default:
      // The same call, but here the compiler drops the tests of state from the loop.
      if (std::is_same_v<T, float> && updater.is_plain_sgd()) return updater.descend();
      return updater.descend();
  }
}

void update_rows(const stw_update& update, const GradientRows& gradient, double scale) {
  with_floating_type(update.parameter.dtype,
                     [&]<class T>(T) { update_as<T>(update, gradient, scale); });
}

double sum_of_squares(const void* values, stw_dtype dtype, int64_t count) {
  if (dtype == STW_F64) {
    return dot(static_cast<const double*>(values), static_cast<const double*>(values), count);
  }
  double total = 0;
  const hn::ScalableTag<double> d;
  auto totals = hn::Zero(d);
  const auto* floats = static_cast<const float*>(values);
  int64_t i = 0;
  for (; i + lanes_of(d) <= count; i += lanes_of(d)) {
    const auto wide = hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, decltype(d)>(), floats + i));
    totals = hn::MulAdd(wide, wide, totals);
  }
  for (; i < count; ++i) total += double{floats[i]} * floats[i];
  return total + sum_of(d, totals);
}

// Without their signs, floating-point numbers are ordered as their bits are, with NaN above all.
template <class T, class Bits = hwy::SignedFromSize<sizeof(T)>>
Bits largest_bits(const T* values, int64_t rows, int64_t width, int64_t row_stride) {
  constexpr int64_t kStep = kLanes<Bits>;
  const hn::ScalableTag<T> as_stored;
  const hn::ScalableTag<Bits> d;
  const auto unsigned_part = hn::Set(d, std::numeric_limits<Bits>::max());
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  Bits largest = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const T* from = values + row * row_stride;
    const auto magnitudes = [&](int64_t i) STW_INLINE {
      return hn::And(hn::BitCast(d, hn::LoadU(as_stored, from + i)), unsigned_part);
    };
    if (width < kStep) {
      for (int64_t i = 0; i < width; ++i) {
        Bits bits;
        std::memcpy(&bits, from + i, sizeof bits);
        largest = std::max<Bits>(largest, bits & std::numeric_limits<Bits>::max());
      }
      continue;
    }
    int64_t i = 0;
    for (; i + 2 * kStep < width; i += 2 * kStep) {
      even = hn::Max(even, magnitudes(i));
      odd = hn::Max(odd, magnitudes(i + kStep));
    }
    // The last two vectors may overlap.
    even = hn::Max(even, magnitudes(std::min(i, width - kStep)));
    odd = hn::Max(odd, magnitudes(width - kStep));
  }
  Bits lanes[kStep];
  hn::StoreU(hn::Max(even, odd), d, lanes);
  for (const Bits lane : lanes) largest = std::max(largest, lane);
  return largest;
}

double largest_magnitude(const void* values, stw_dtype dtype, int64_t rows, int64_t width,
                         int64_t row_stride) {
  return with_floating_type(dtype, [&]<class T>(T) {
    using Lane = std::conditional_t<kIsHalf<T>, uint16_t, T>;
    const auto bits = largest_bits(static_cast<const Lane*>(values), rows, width, row_stride);
    const double largest = widen(std::bit_cast<T>(bits));
    return std::isnan(largest) ? INFINITY : largest;
  });
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void prepare_rows(const stw_update& update, const int64_t* rows, int64_t count) {
  STW_DISPATCH(prepare_rows)(update, rows, count);
}

void update_rows(const stw_update& update, const GradientRows& gradient, double scale) {
  STW_DISPATCH(update_rows)(update, gradient, scale);
}

double sum_of_squares(const void* values, stw_dtype dtype, int64_t count) {
  return STW_DISPATCH(sum_of_squares)(values, dtype, count);
}

double largest_magnitude(const void* values, stw_dtype dtype, int64_t rows, int64_t width,
                         int64_t row_stride) {
  return STW_DISPATCH(largest_magnitude)(values, dtype, rows, width, row_stride);
}

}  // namespace stw::cpu::simd
#endif
