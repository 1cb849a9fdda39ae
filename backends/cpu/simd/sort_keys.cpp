// Plain loops, which the compiler vectorises for each instruction set.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/sort_keys.cpp"
#include <hwy/foreach_target.h>

#include "contract/order_keys.hpp"
#include "cpu/simd/sort_keys.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

template <class Visit>
HWY_INLINE auto with_wide_type(stw_dtype dtype, const Visit& visit) {
  if (dtype == STW_F64) return visit(double{});
  return is_floating(dtype) ? visit(float{}) : with_index_type(wide_type(dtype), visit);
}

std::pair<uint64_t, uint64_t> order_key_range(const stw_ordering& ordering, const void* data,
                                              int64_t count) {
  return with_wide_type(ordering.dtype, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, float>) return std::pair<uint64_t, uint64_t>(0, UINT32_MAX);
    const KeyMaker<T> key_of(ordering);
    OrderKey<T> most = 0;
    OrderKey<T> least = ~most;
    for (int64_t i = 0; i < count; ++i) {
      const OrderKey<T> key = key_of(static_cast<const T*>(data)[i]);
      least = key < least ? key : least;
      most = key > most ? key : most;
    }
    return std::pair<uint64_t, uint64_t>(least, most);
  });
}

void make_argsort_keys(const KeyRecipe& recipe, const void* data, int64_t first, int64_t count,
                       uint64_t* keys) {
  with_wide_type(recipe.ordering->dtype, [=]<class T>(T) {
    const KeyMaker<T> key_of(*recipe.ordering);
    const T* row = static_cast<const T*>(data);
    const uint64_t position = uint64_t{1} << kArgsortKeyBits | static_cast<uint64_t>(first);
    uint64_t* __restrict out = keys;
    for (int64_t i = 0, end = count; i < end; ++i) {
      out[i] = ((key_of(row[i]) - recipe.least) >> recipe.shift << recipe.position_bits) +
               (position + static_cast<uint64_t>(i));
    }
  });
}

// Maps the bits of an element to those of its value key, and back.
template <class T>
class ValueCode {
 public:
  using Word = OrderKey<T>;

  explicit ValueCode(const stw_ordering& ordering)
      : flip_((ordering.descending ? kReversal : 0) ^ (ordering.dtype == STW_U32 ? kSign : 0)),
        nan_(kInfinity | (ordering.descending && !ordering.nan_last ? kSign : 0)) {}

  HWY_INLINE Word key_of(Word bits) const {
    if constexpr (!kFloating) return (bits ^ flip_) + kOffset;
    return in_key_order((bits & ~kSign) > kInfinity ? nan_ : bits ^ flip_);
  }

  HWY_INLINE Word element_of(Word key) const { return in_key_order(key - kOffset) ^ flip_; }

  static HWY_INLINE Word loss_of(Word bits) {
    if constexpr (!kFloating) return kWide && (bits + kOffset / 2) >= kOffset ? kLosesValues : 0;
    const Word magnitude = bits & ~kSign;
    const Word ties = (magnitude > kInfinity ? kLosesTies : 0) | (bits == kSign ? kLosesTies : 0);
    return kWide && magnitude - 1 < kLeastNormal - 1 ? Word{kLosesValues} : ties;
  }

 private:
  static constexpr bool kFloating = std::is_floating_point_v<T>;
  static constexpr bool kWide = sizeof(T) == 8;
  static constexpr Word kSign = Word{1} << (8 * sizeof(T) - 1);
  static constexpr Word kReversal = kFloating ? kSign : ~Word{0};
  static constexpr Word kInfinity = std::bit_cast<Word>(std::numeric_limits<T>::infinity());
  static constexpr Word kLeastNormal = std::bit_cast<Word>(std::numeric_limits<T>::min());
  // It moves an i64 among the bits of the ordinary positive f64.
  static constexpr Word kOffset = kWide && !kFloating ? kSign / 2 : 0;

  // The bits of negative f32 run against those of i32. This is its own inverse.
  static HWY_INLINE Word in_key_order(Word bits) {
    return kFloating && !kWide ? bits ^ (Word{0} - (bits >> 31)) >> 1 : bits;
  }

  Word flip_, nan_;
};

// Calls `visit(code)`. The two kinds of 32-bit integers share theirs.
template <class Visit>
HWY_INLINE auto with_value_code(stw_ordering ordering, const Visit& visit) {
  ordering.dtype = wide_type(ordering.dtype);
  if (ordering.dtype == STW_F32) return visit(ValueCode<float>(ordering));
  if (ordering.dtype == STW_F64) return visit(ValueCode<double>(ordering));
  if (ordering.dtype == STW_I64) return visit(ValueCode<int64_t>(ordering));
  return visit(ValueCode<int32_t>(ordering));
}

unsigned make_value_keys(const stw_ordering& ordering, const void* data, int64_t count,
                         void* keys) {
  return with_value_code(ordering, [=]<class Code>(const Code code) STW_INLINE {
    using Word = typename Code::Word;
    Word losses = kNoLoss;
    for (int64_t i = 0; i < count; ++i) {
      const Word bits = static_cast<const Word*>(data)[i];
      static_cast<Word*>(keys)[i] = code.key_of(bits);
      losses |= Code::loss_of(bits);
    }
    return static_cast<unsigned>(losses);
  });
}

void read_value_keys(const stw_ordering& ordering, const void* keys, int64_t count, void* data) {
  with_value_code(ordering, [=]<class Code>(const Code code) STW_INLINE {
    using Word = typename Code::Word;
    for (int64_t i = 0; i < count; ++i)
      static_cast<Word*>(data)[i] = code.element_of(static_cast<const Word*>(keys)[i]);
  });
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {
namespace {

// Calls `visit(wide, first, count)` on pieces of the data in its wide type, which spares the narrow
// types loops of their own.
template <class Visit>
void for_each_wide_piece(stw_dtype dtype, const void* data, int64_t count, const Visit& visit) {
  if (wide_type(dtype) == dtype) return visit(data, 0, count);
  constexpr int64_t kLength = 1024;
  uint32_t wide[kLength];
  for (int64_t first = 0; first < count; first += kLength) {
    const int64_t length = std::min(kLength, count - first);
    convert(advance(data, dtype, first), dtype, wide, wide_type(dtype), length);
    visit(wide, first, length);
  }
}

}  // namespace

std::pair<uint64_t, uint64_t> order_key_range(const stw_ordering& ordering, const void* data,
                                              int64_t count) {
  std::pair<uint64_t, uint64_t> range(UINT64_MAX, 0);
  for_each_wide_piece(ordering.dtype, data, count, [&](const void* wide, int64_t, int64_t length) {
    const auto [least, most] = STW_DISPATCH(order_key_range)(ordering, wide, length);
    range = {std::min(range.first, least), std::max(range.second, most)};
  });
  return range;
}

void make_argsort_keys(const KeyRecipe& recipe, int64_t first, int64_t count, uint64_t* keys) {
  const stw_dtype dtype = recipe.ordering->dtype;
  for_each_wide_piece(dtype, advance(recipe.row, dtype, first), count,
                      [&](const void* wide, int64_t done, int64_t length) {
                        STW_DISPATCH(make_argsort_keys)
                        (recipe, wide, first + done, length, keys + done);
                      });
}

unsigned make_value_keys(const stw_ordering& ordering, const void* data, int64_t count,
                         void* keys) {
  unsigned losses = kNoLoss;
  for_each_wide_piece(ordering.dtype, data, count,
                      [&](const void* wide, int64_t done, int64_t length) {
                        losses |= STW_DISPATCH(make_value_keys)(
                            ordering, wide, length, advance(keys, wide_type(ordering.dtype), done));
                      });
  return losses;
}

void read_value_keys(const stw_ordering& ordering, void* keys, int64_t count, void* data) {
  const stw_dtype wide = wide_type(ordering.dtype);
  STW_DISPATCH(read_value_keys)(ordering, keys, count, wide == ordering.dtype ? data : keys);
  if (wide != ordering.dtype) convert(keys, wide, data, ordering.dtype, count);
}

}  // namespace stw::cpu::simd
#endif
