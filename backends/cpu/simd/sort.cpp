// A quicksort of distinct keys: partitions go back and forth between two arrays, a vector at a
// time, and a sorting network in registers finishes the small ones.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/sort.cpp"
#include <hwy/foreach_target.h>

#include "contract/order_keys.hpp"
#include "cpu/simd/partition-inl.hpp"
#include "cpu/simd/sort.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> d;
constexpr hn::ScalableTag<uint64_t> words;
using Keys = hn::Vec<hn::ScalableTag<double>>;
constexpr int64_t kWidth = kLanes<double>;
constexpr int64_t kMaxVectors = 16;

HWY_INLINE Keys load_keys(const uint64_t* keys) { return hn::BitCast(d, hn::LoadU(words, keys)); }
HWY_INLINE Keys all_keys(uint64_t key) { return hn::BitCast(d, hn::Set(words, key)); }
HWY_INLINE void store_keys(Keys keys, uint64_t* to) {
  hn::StoreU(hn::BitCast(words, keys), words, to);
}

// Batcher's odd-even merge sort, as pairs to compare.
template <int kCount>
struct Comparisons {
  int count = 0;
  int pairs[64][2] = {};

  constexpr Comparisons() {
    for (int size = 1; size < kCount; size *= 2) {
      for (int gap = size; gap > 0; gap /= 2) {
        for (int low = gap % size; low + gap < kCount; ++low) {
          const bool in_step = (low - gap % size) / gap % 2 == 0;
          if (!in_step || low / (2 * size) != (low + gap) / (2 * size)) continue;
          pairs[count][0] = low;
          pairs[count++][1] = low + gap;
        }
      }
    }
  }
};

// Key i of the result is in lane i / kVectors of vector i % kVectors until the end, so that most
// comparisons are between whole vectors.
template <int kVectors>
class Network {
 public:
  // An implicit one would lack the target's attributes, which those of NEON's vectors need.
  HWY_INLINE Network() {}  // NOLINT(modernize-use-equals-default)

  HWY_INLINE void sort(const uint64_t* keys, int64_t count, uint64_t* out) {
    constexpr uint64_t kAboveAll = uint64_t{2} << kSortKeyBits;
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) {
      const uint64_t* from = keys + i * kWidth;
      rows_[i] = is_whole(i)
                     ? load_keys(from)
                     : hn::BitCast(d, load_first(words, from, lanes_in(i, count), kAboveAll));
    }
    static constexpr Comparisons<kVectors> kColumns;
    _Pragma("GCC unroll 64") for (int i = 0; i < kColumns.count; ++i) {
      order(rows_[kColumns.pairs[i][0]], rows_[kColumns.pairs[i][1]]);
    }
    if constexpr (kWidth > 1) merge_lanes<2>();
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) {
      uint64_t* to = out + i * kWidth;
      is_whole(i) ? store_keys(rows_[i], to)
                  : store_first(hn::BitCast(words, rows_[i]), words, to, lanes_in(i, count));
    }
  }

 private:
  // A network is used only for more keys than the next smaller one takes.
  static constexpr bool is_whole(int64_t vector) { return kVectors > 2 && vector < kVectors / 2; }
  static HWY_INLINE int64_t lanes_in(int64_t vector, int64_t count) {
    return std::clamp<int64_t>(count - vector * kWidth, 0, kWidth);
  }

  static HWY_INLINE void order(Keys& low, Keys& high) {
    const Keys least = hn::Min(low, high);
    high = hn::Max(low, high);
    low = least;
  }

  // Lane i takes lane i ^ kFlip.
  template <int kFlip>
  static HWY_INLINE Keys flip(Keys keys) {
    alignas(64) static constexpr int64_t kLanesFrom[] = {
        0 ^ kFlip, 1 ^ kFlip, 2 ^ kFlip, 3 ^ kFlip, 4 ^ kFlip, 5 ^ kFlip, 6 ^ kFlip, 7 ^ kFlip};
    return hn::TableLookupLanes(keys, hn::SetTableIndices(d, kLanesFrom));
  }

  template <int kBit>
  static HWY_INLINE Keys where_lane_has(Keys with_bit, Keys without) {
    if constexpr (kBit == 1) return hn::OddEven(with_bit, without);
    if constexpr (kBit == 2) return hn::OddEvenBlocks(with_bit, without);
    return hn::IfThenElse(hn::FirstN(d, kBit), without, with_bit);
  }

  // A bitonic merge that leaves each group of kLaneCount lanes sorted.
  template <int kLaneCount>
  HWY_INLINE void merge_lanes() {
    STW_UNROLL
    for (int i = 0; i < kVectors / 2; ++i) {
      Keys low = rows_[i];
      Keys high = flip<kLaneCount - 1>(rows_[kVectors - 1 - i]);
      order(low, high);
      rows_[i] = where_lane_has<kLaneCount / 2>(high, low);
      rows_[kVectors - 1 - i] = flip<kLaneCount - 1>(where_lane_has<kLaneCount / 2>(low, high));
    }
    if constexpr (kLaneCount >= 8) order_lanes<2>();
    if constexpr (kLaneCount >= 4) order_lanes<1>();
    STW_UNROLL
    for (int level = std::bit_width(kVectors / 2U); level > 0; --level) {
      const int gap = 1 << (level - 1);
      STW_UNROLL
      for (int i = 0; i < kVectors; ++i) {
        if ((i & gap) == 0) order(rows_[i], rows_[i + gap]);
      }
    }
    if constexpr (kLaneCount < kWidth) {
      merge_lanes<2 * kLaneCount>();
    } else {
      transpose<kLaneCount>();
    }
  }

  template <int kGap>
  HWY_INLINE void order_lanes() {
    STW_UNROLL
    for (Keys& row : rows_) {
      const Keys other = flip<kGap>(row);
      row = where_lane_has<kGap>(hn::Max(row, other), hn::Min(row, other));
    }
  }

  // Each round puts the even places before the odd ones.
  template <int kLaneCount>
  HWY_INLINE void transpose() {
    Keys dealt[kVectors];
    const hn::CappedTag<double, kLaneCount * kWidth> whole;
    STW_UNROLL
    for (int i = 0; i < kVectors / 2; ++i) {
      dealt[i] = ConcatEven(whole, rows_[2 * i + 1], rows_[2 * i]);
      dealt[kVectors / 2 + i] = ConcatOdd(whole, rows_[2 * i + 1], rows_[2 * i]);
    }
    STW_UNROLL
    for (int i = 0; i < kVectors; ++i) rows_[i] = dealt[i];
    if constexpr (kLaneCount > 2) transpose<kLaneCount / 2>();
  }

  Keys rows_[kVectors];
};

template <int kVectors = kMaxVectors>
HWY_NOINLINE void sort_few(const uint64_t* keys, int64_t count, uint64_t* out) {
  if constexpr (kVectors > 2) {
    if (count <= kVectors / 2 * kWidth) return sort_few<kVectors / 2>(keys, count, out);
  }
  Network<kVectors>().sort(keys, count, out);
}

// The median of three medians of three.
uint64_t choose_pivot(const uint64_t* keys, int64_t count) {
  const auto median = [](uint64_t a, uint64_t b, uint64_t c) STW_INLINE {
    const uint64_t low = a < b ? a : b;
    const uint64_t high = a ^ b ^ low;
    const uint64_t capped = c < high ? c : high;
    return capped < low ? low : capped;
  };
  const int64_t step = count / 9;
  const auto of_third = [&](const uint64_t* at)
                            STW_INLINE { return median(at[0], at[3 * step], at[6 * step]); };
  keys += step / 2;
  return median(of_third(keys), of_third(keys + step), of_third(keys + 2 * step));
}

// Returns how many keys are below the pivot. Each vector is stored at both ends of the gap that is
// left in `to`, which is a whole number of vectors wide.
int64_t partition(const uint64_t* from, int64_t count, uint64_t pivot, uint64_t* to) {
  int64_t below = 0;
  int64_t i = 0;
  for (; i < count % kWidth; ++i) {
    to[below] = to[count - 1 - i + below] = from[i];
    below += from[i] < pivot;
  }
  const Keys pivots = all_keys(pivot);
  for (uint64_t* back = to + count - kWidth - i; i < count; i += kWidth, back -= kWidth) {
    const Keys keys = load_keys(from + i);
    const auto lower = hn::Lt(keys, pivots);
    const Keys sides = picked_first(d, keys, lower);
    store_keys(sides, to + below);
    store_keys(sides, back + below);
    below += static_cast<int64_t>(hn::CountTrue(d, lower));
  }
  return below;
}

// `out` is one of the two arrays.
void quicksort(uint64_t* keys, uint64_t* spare, int64_t count, uint64_t* out, int depth_left) {
  for (; count > kMaxVectors * kWidth; std::swap(keys, spare)) {
    if (--depth_left < 0) {  // the pivots keep failing, which only crafted input achieves
      std::memmove(out, keys, static_cast<size_t>(count) * sizeof *keys);
      return std::sort(out, out + count);
    }
    const int64_t below = partition(keys, count, choose_pivot(keys, count), spare);
    quicksort(spare, keys, below, out, depth_left);
    keys += below;
    spare += below;
    out += below;
    count -= below;
  }
  sort_few(keys, count, out);
}

void sort_distinct(uint64_t* keys, int64_t count, uint64_t* out) {
  quicksort(keys, out, count, out, 2 * std::bit_width(static_cast<uint64_t>(count)));
}

void make_sort_keys(const KeyRecipe& recipe, int64_t first, int64_t count, uint64_t* keys) {
  with_type(recipe.ordering->dtype, [=]<class T>(T) {
    const KeyMaker<T> key_of(*recipe.ordering);
    const T* row = static_cast<const T*>(recipe.row) + first;
    const uint64_t position = uint64_t{1} << kSortKeyBits | static_cast<uint64_t>(first);
    uint64_t* __restrict out = keys;
    for (int64_t i = 0, end = count; i < end; ++i) {
      out[i] = ((key_of(row[i]) - recipe.least) >> recipe.shift << recipe.position_bits) +
               (position + static_cast<uint64_t>(i));
    }
  });
}

std::pair<uint64_t, uint64_t> order_key_range(const stw_ordering& ordering, const void* row) {
  return with_type(ordering.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) < 8) return std::pair<uint64_t, uint64_t>(0, UINT32_MAX);
    const KeyMaker<T> key_of(ordering);
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (int64_t i = 0; i < ordering.length; ++i) {
      const uint64_t key = key_of(static_cast<const T*>(row)[i]);
      least = key < least ? key : least;
      most = key > most ? key : most;
    }
    return std::pair(least, most);
  });
}

int64_t count_below(const uint64_t* keys, int64_t count, uint64_t bound) {
  uint64_t below = 0;
  for (int64_t i = 0; i < count; ++i) below += (keys[i] - bound) >> 63;
  return static_cast<int64_t>(below);
}

int64_t keep_keys(uint64_t* keys, int64_t count, uint64_t low, uint64_t high) {
  int64_t kept = 0;
  int64_t i = 0;
  for (; i + kWidth <= count; i += kWidth) {
    const Keys some = load_keys(keys + i);
    const auto inside = hn::And(hn::Ge(some, all_keys(low)), hn::Lt(some, all_keys(high)));
    store_keys(picked_first(d, some, inside), keys + kept);
    kept += static_cast<int64_t>(hn::CountTrue(d, inside));
  }
  for (; i < count; ++i) {
    const uint64_t key = keys[kept] = keys[i];
    kept += key - low < high - low;
  }
  return kept;
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void make_sort_keys(const KeyRecipe& recipe, int64_t first, int64_t count, uint64_t* keys) {
  STW_DISPATCH(make_sort_keys)(recipe, first, count, keys);
}

std::pair<uint64_t, uint64_t> order_key_range(const stw_ordering& ordering, const void* row) {
  return STW_DISPATCH(order_key_range)(ordering, row);
}

int64_t count_below(const uint64_t* keys, int64_t count, uint64_t bound) {
  return STW_DISPATCH(count_below)(keys, count, bound);
}

int64_t keep_keys(uint64_t* keys, int64_t count, uint64_t low, uint64_t high) {
  return STW_DISPATCH(keep_keys)(keys, count, low, high);
}

void sort_distinct(uint64_t* keys, int64_t count, uint64_t* out) {
  STW_DISPATCH(sort_distinct)(keys, count, out);
}

}  // namespace stw::cpu::simd
#endif
