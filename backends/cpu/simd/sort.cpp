// A quicksort: partitions go back and forth between two arrays, a vector at a
// time, and a sorting network in registers finishes the small ones.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/sort.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/partition-inl.hpp"
#include "cpu/simd/sort.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// The x86 targets before AVX2 have too few registers for the largest network, and are too rare to
// be worth its code.
constexpr int64_t kMaxVectors = HWY_ARCH_X86 && kLanes<int32_t> < 8 ? 8 : 16;

// Keys of one type, as the numbers and vectors that they are compared as. An f64 is held as a word.
template <class Key>
struct Lanes {
  using Lane = std::conditional_t<sizeof(Key) == 8, double, Key>;
  using Keys = hn::Vec<hn::ScalableTag<Lane>>;
  static constexpr hn::ScalableTag<Lane> d{};
  static constexpr hn::ScalableTag<Key> words{};
  static constexpr int64_t kWidth = kLanes<Key>;

  static HWY_INLINE Lane number(Key key) { return std::bit_cast<Lane>(key); }
  static HWY_INLINE Keys load_keys(const Key* keys) {
    return hn::BitCast(d, hn::LoadU(words, keys));
  }
  static HWY_INLINE void store_keys(Keys keys, Key* to) {
    hn::StoreU(hn::BitCast(words, keys), words, to);
  }
};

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
template <class Key, int kVectors>
class Network : Lanes<Key> {
  using L = Lanes<Key>;
  using L::d;
  using L::kWidth;
  using L::words;
  using typename L::Keys;

 public:
  // An implicit one would lack the target's attributes, which those of NEON's vectors need.
  HWY_INLINE Network() {}  // NOLINT(modernize-use-equals-default)

  HWY_INLINE void sort(const Key* keys, int64_t count, Key* out) {
    using Limits = std::numeric_limits<typename L::Lane>;
    constexpr auto kGreatest =
        std::bit_cast<Key>(Limits::has_infinity ? Limits::infinity() : Limits::max());
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) {
      const Key* from = keys + i * kWidth;
      rows_[i] = is_whole(i)
                     ? L::load_keys(from)
                     : hn::BitCast(d, load_first(words, from, lanes_in(i, count), kGreatest));
    }
    static constexpr Comparisons<kVectors> kColumns;
    _Pragma("GCC unroll 64") for (int i = 0; i < kColumns.count; ++i) {
      order(rows_[kColumns.pairs[i][0]], rows_[kColumns.pairs[i][1]]);
    }
    if constexpr (kWidth > 1) merge_lanes<2>();
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i) {
      Key* to = out + i * kWidth;
      is_whole(i) ? L::store_keys(rows_[i], to)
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
    alignas(64) static constexpr auto kLanesFrom = [] {
      std::array<std::make_signed_t<Key>, kWidth> lanes{};
      for (int lane = 0; lane < kWidth; ++lane) lanes[lane] = lane ^ kFlip;
      return lanes;
    }();
    return hn::TableLookupLanes(keys, hn::SetTableIndices(d, kLanesFrom.data()));
  }

  template <int kBit>
  static HWY_INLINE Keys where_lane_has(Keys with_bit, Keys without) {
    if constexpr (kBit == 1) {
      return hn::OddEven(with_bit, without);
    } else if constexpr (kBit * sizeof(Key) == 8) {
      const hn::ScalableTag<uint64_t> pairs;
      return hn::BitCast(d, hn::OddEven(hn::BitCast(pairs, with_bit), hn::BitCast(pairs, without)));
    } else if constexpr (kBit * sizeof(Key) == 16) {
      return hn::OddEvenBlocks(with_bit, without);
    } else {
      return hn::IfThenElse(hn::FirstN(d, kBit), without, with_bit);
    }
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
    if constexpr (kLaneCount >= 16) order_lanes<4>();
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
    const hn::CappedTag<typename L::Lane, kLaneCount * kWidth> whole;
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

template <class Key, int kVectors = kMaxVectors>
HWY_NOINLINE void sort_few(const Key* keys, int64_t count, Key* out) {
  if constexpr (kVectors > 2) {
    if (count <= kVectors / 2 * kLanes<Key>) return sort_few<Key, kVectors / 2>(keys, count, out);
  }
  Network<Key, kVectors>().sort(keys, count, out);
}

// The median of three medians of three.
template <class Key>
Key choose_pivot(const Key* keys, int64_t count) {
  using L = Lanes<Key>;
  using Lane = typename L::Lane;
  const auto median = [](Lane a, Lane b, Lane c) STW_INLINE {
    const Lane low = a < b ? a : b;
    const Lane high = a > b ? a : b;
    const Lane capped = c < high ? c : high;
    return capped > low ? capped : low;
  };
  const int64_t step = count / 9;
  const auto of_third = [&](const Key* at) STW_INLINE {
    return median(L::number(at[0]), L::number(at[3 * step]), L::number(at[6 * step]));
  };
  keys += step / 2;
  return std::bit_cast<Key>(
      median(of_third(keys), of_third(keys + step), of_third(keys + 2 * step)));
}

// Returns how many keys are below the pivot, or with kOrEqual not above it. Each vector is stored
// at both ends of the gap that is left in `to`, which is a whole number of vectors wide.
template <class Key, bool kOrEqual = false>
HWY_NOINLINE int64_t partition_as(const Key* from, int64_t count, Key pivot, Key* to) {
  using L = Lanes<Key>;
  int64_t below = 0;
  int64_t i = 0;
  for (; i < count % L::kWidth; ++i) {
    const Key key = from[i];
    to[below] = to[count - 1 - i + below] = key;
    below += kOrEqual ? L::number(key) <= L::number(pivot) : L::number(key) < L::number(pivot);
  }
  const auto pivots = hn::Set(L::d, L::number(pivot));
  for (Key* back = to + count - L::kWidth - i; i < count; i += L::kWidth, back -= L::kWidth) {
    const auto keys = L::load_keys(from + i);
    const auto lower = kOrEqual ? hn::Not(hn::Gt(keys, pivots)) : hn::Lt(keys, pivots);
    const auto sides = partitioned(L::d, keys, lower);
    L::store_keys(sides, to + below);
    L::store_keys(sides, back + below);
    below += static_cast<int64_t>(hn::CountTrue(L::d, lower));
  }
  return below;
}

// For when the pivots keep failing, which only crafted input achieves.
template <class Key>
[[gnu::cold]] void heapsort(Key* keys, int64_t count, Key* out) {
  std::partial_sort(keys, keys + count, keys + count,
                    [](Key a, Key b) { return Lanes<Key>::number(a) < Lanes<Key>::number(b); });
  std::memmove(out, keys, static_cast<size_t>(count) * sizeof(Key));
}

// `out` is one of the two arrays.
template <class Key>
void sort_into(Key* keys, Key* spare, int64_t count, Key* out, int depth_left) {
  for (; count > kMaxVectors * kLanes<Key>; std::swap(keys, spare)) {
    if (--depth_left < 0) return heapsort(keys, count, out);
    const Key pivot = choose_pivot(keys, count);
    int64_t done = partition_as(keys, count, pivot, spare);
    if (done > 0) {
      sort_into(spare, keys, done, out, depth_left);
    } else {  // the pivot is the least key, and its equals need no sorting
      done = partition_as<Key, true>(keys, count, pivot, spare);
      std::memmove(out, spare, static_cast<size_t>(done) * sizeof(Key));
    }
    keys += done;
    spare += done;
    out += done;
    count -= done;
  }
  sort_few(keys, count, out);
}

void quicksort(stw_dtype dtype, void* keys, int64_t count, void* out) {
  const auto sort = [&]<class Key>(Key* sorted) {
    sort_into(static_cast<Key*>(keys), sorted, count, sorted,
              2 * std::bit_width(static_cast<uint64_t>(count)));
  };
  dtype == STW_I32 ? sort(static_cast<int32_t*>(out)) : sort(static_cast<uint64_t*>(out));
}

int64_t partition(stw_dtype dtype, const void* keys, int64_t count, const void* pivot, void* out) {
  const auto split = [&]<class Key>(Key* sides) {
    return partition_as(static_cast<const Key*>(keys), count, *static_cast<const Key*>(pivot),
                        sides);
  };
  return dtype == STW_I32 ? split(static_cast<int32_t*>(out)) : split(static_cast<uint64_t*>(out));
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void quicksort(stw_dtype dtype, void* keys, int64_t count, void* out) {
  STW_DISPATCH(quicksort)(dtype, keys, count, out);
}

int64_t partition(stw_dtype dtype, const void* keys, int64_t count, const void* pivot, void* out) {
  return STW_DISPATCH(partition)(dtype, keys, count, pivot, out);
}

}  // namespace stw::cpu::simd
#endif
