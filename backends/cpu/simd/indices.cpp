// Loops over lists of indices.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/indices.cpp"
#include <hwy/foreach_target.h>

#include "contract/rounding.hpp"
#include "cpu/read_ahead.hpp"
#include "cpu/simd/indices.hpp"
#include "cpu/simd/partition-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// A row is in [0, limit) if neither it nor `limit - 1 - row` has its sign bit set.
template <bool kKeep, class Index>
bool all_plain(const Index* values, int64_t count, const stw_indices& indices,
               int64_t* __restrict rows) {
  const auto base = static_cast<uint64_t>(indices.rule.base);
  const auto last = static_cast<uint64_t>(indices.limit - 1);
  const auto skip = static_cast<uint64_t>(indices.rule.skip);
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t row = static_cast<uint64_t>(int64_t{values[i]}) - base;
    signs |= row | (last - row);
    if constexpr (kKeep) rows[i] = static_cast<int64_t>(row);
  }
  for (int64_t i = 0; indices.rule.skip >= 0 && i < count; ++i) {
    signs |= ((static_cast<uint64_t>(int64_t{values[i]}) - base) ^ skip) - 1;
  }
  return signs >> 63 == 0;
}

const int64_t* plain_rows(const stw_indices& indices, int64_t first, int64_t count,
                          int64_t* buffer) {
  if (indices.dtype == STW_I64 && indices.rule.base == 0) {
    const int64_t* rows = static_cast<const int64_t*>(indices.data) + first;
    return all_plain<false>(rows, count, indices, nullptr) ? rows : nullptr;
  }
  const bool plain = with_index_type(indices.dtype, [&]<class Index>(Index) {
    return all_plain<true>(static_cast<const Index*>(indices.data) + first, count, indices, buffer);
  });
  return plain ? buffer : nullptr;
}

bool rows_or_none(const int64_t* rows, int64_t count, int64_t limit) {
  const int64_t with_none = std::min<int64_t>(limit, INT64_MAX - 1) + 1;
  return all_plain<false>(rows, count, {.limit = with_none, .rule = {.base = -1, .skip = -1}},
                          nullptr);
}

int64_t keep_rows(const int64_t* rows, int64_t count, int64_t low, int64_t high, int64_t first,
                  int64_t* kept, int64_t* positions) {
  const hn::ScalableTag<int64_t> d;
  auto position = hn::Iota(d, first);
  int64_t found = 0;
  int64_t i = 0;
  for (; kLanes<int64_t> >= 4 && i + kLanes<int64_t> <= count; i += kLanes<int64_t>) {
    const auto row = hn::LoadU(d, rows + i);
    const auto owned = hn::AndNot(hn::Lt(row, hn::Set(d, low)), hn::Lt(row, hn::Set(d, high)));
    hn::StoreU(picked_first(d, row, owned), d, kept + found);
    hn::StoreU(picked_first(d, position, owned), d, positions + found);
    found += static_cast<int64_t>(hn::CountTrue(d, owned));
    position = hn::Add(position, hn::Set(d, kLanes<int64_t>));
  }
  for (; i < count; ++i) {
    kept[found] = rows[i];
    positions[found] = first + i;
    found += static_cast<uint64_t>(rows[i] - low) < static_cast<uint64_t>(high - low);
  }
  return found;
}

void add_coordinates(const int64_t* coordinates, int64_t step, int64_t count, int64_t* out) {
  for (int64_t i = 0; i < count; ++i) {
    out[i] = (out[i] + coordinates[i] * step) | (out[i] | coordinates[i]) >> 63;
  }
}

int64_t count_true(const void* mask, int64_t count) {
  int64_t found = 0;
  for_each_vector<uint8_t>(count, [&](auto d, int64_t i) STW_INLINE {
    const auto bytes = hn::LoadU(d, static_cast<const uint8_t*>(mask) + i);
    found += lanes_of(d) - static_cast<int64_t>(hn::CountTrue(d, hn::Eq(bytes, hn::Zero(d))));
  });
  return found;
}

int64_t true_positions(const uint8_t* mask, int64_t count, int64_t first, int64_t* positions) {
  int64_t found = 0;
  int64_t i = 0;
#if HWY_MAX_BYTES >= 32
  const hn::ScalableTag<int64_t> d;
  const hn::Rebind<int32_t, decltype(d)> words;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  auto position = hn::Iota(d, first);
  for (; i + kLanes<int64_t> <= count; i += kLanes<int64_t>) {
    const auto flags = hn::PromoteTo(d, hn::PromoteTo(words, hn::LoadU(bytes, mask + i)));
    const auto set = hn::Gt(flags, hn::Zero(d));
    hn::StoreU(picked_first(d, position, set), d, positions + found);
    found += static_cast<int64_t>(hn::CountTrue(d, set));
    position = hn::Add(position, hn::Set(d, kLanes<int64_t>));
  }
#endif
  for (; i < count; ++i) {
    positions[found] = first + i;
    found += mask[i] != 0;
  }
  return found;
}

// Labels come in batches of about twice the mean length, which saves most segments a mispredicted
// branch. Later segments write over the excess.
void label_members(const int64_t* bounds, int64_t first, int64_t last, int64_t* labels) {
  const hn::ScalableTag<int64_t> d;
  const int64_t end = bounds[last];
  const int64_t batch = round_up(
      std::min<int64_t>(2 * (end - bounds[first]) / (last - first) + 1, 32), kLanes<int64_t>);
  for (int64_t segment = first; segment < last; ++segment) {
    const int64_t next = bounds[segment + 1];
    int64_t member = bounds[segment];
    if (next + batch > end) {
      std::fill(labels + member, labels + next, segment);
      continue;
    }
    do {
      for (int64_t i = 0; i < batch; i += kLanes<int64_t>)
        hn::StoreU(hn::Set(d, segment), d, labels + member + i);
      member += batch;
    } while (member < next);
  }
}

template <class Key>
void descend(const Key* nodes, const Key* keys, int64_t count, int64_t* places) {
  constexpr int64_t kNodeKeys = kNodeBytes / sizeof(Key);
  const hn::ScalableTag<Key> d;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = places[i] * kNodeKeys;
    size_t below = 0;
    STW_UNROLL
    for (int64_t j = 0; j < kNodeKeys; j += kLanes<Key>)
      below += hn::CountTrue(d, hn::Lt(hn::LoadU(d, nodes + first + j), hn::Set(d, keys[i])));
    places[i] = first + static_cast<int64_t>(below);
  }
}

template <class Word>
bool invert_words(const Inversion& job) {
  constexpr Word kHole = ~Word{0};
  const Word* values = static_cast<const Word*>(job.values);
  const auto low = static_cast<Word>(job.low + job.value_base);
  const auto span = static_cast<Word>(job.high - job.low);
  const auto base = static_cast<Word>(job.position_base);
  const int64_t length = job.length;
  Word* out = static_cast<Word*>(job.out) + job.low;
  std::memset(out, 0xff, span * sizeof(Word));
  if (span == static_cast<Word>(length)) {
    Word largest = 0;
    for (int64_t i = 0; i < length; ++i) largest = std::max<Word>(largest, values[i] - low);
    if (largest >= span) return false;
    const int64_t bytes = length * int64_t{sizeof(Word)};
    for_each_reading_ahead(
        length, [=](int64_t i) { out[values[i] - low] = static_cast<Word>(i) + base; },
        NextArray(values, bytes, length), NextArray(out, bytes, length));
  } else {
    constexpr int64_t kBlock = 1024;
    const hn::ScalableTag<Word> d;
    for (int64_t first = 0; first < length; first += kBlock) {
      Word places[kBlock + kSlack];
      Word positions[kBlock + kSlack];
      size_t found = 0;
      const int64_t count = std::min(kBlock, length - first);
      auto position = hn::Iota(d, static_cast<Word>(first) + base);
      for (int64_t i = 0; i < count; i += kLanes<Word>) {
        const int64_t rest = count - i;
        const auto place = hn::Sub(rest >= kLanes<Word>
                                       ? hn::LoadU(d, values + first + i)
                                       : load_first(d, values + first + i, rest, Word(low + span)),
                                   hn::Set(d, low));
        const auto owned = hn::Lt(place, hn::Set(d, span));
        hn::StoreU(picked_first(d, place, owned), d, places + found);
        hn::StoreU(picked_first(d, position, owned), d, positions + found);
        found += hn::CountTrue(d, owned);
        position = hn::Add(position, hn::Set(d, kLanes<Word>));
      }
      for (size_t i = 0; i < found; ++i) out[places[i]] = positions[i];
    }
  }
  Word largest = 0;
  for (size_t i = 0; i < span; ++i) largest = std::max(largest, out[i]);
  return largest != kHole;
}

bool invert(const Inversion& job) {
  return job.dtype == STW_I64 ? invert_words<uint64_t>(job) : invert_words<uint32_t>(job);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

const int64_t* plain_rows(const stw_indices& indices, int64_t first, int64_t count,
                          int64_t* buffer) {
  return STW_DISPATCH(plain_rows)(indices, first, count, buffer);
}

int64_t keep_rows(const int64_t* rows, int64_t count, int64_t low, int64_t high, int64_t first,
                  int64_t* kept, int64_t* positions) {
  return STW_DISPATCH(keep_rows)(rows, count, low, high, first, kept, positions);
}

void add_coordinates(const int64_t* coordinates, int64_t step, int64_t count, int64_t* out) {
  STW_DISPATCH(add_coordinates)(coordinates, step, count, out);
}

int64_t count_true(const void* mask, int64_t count) {
  return STW_DISPATCH(count_true)(mask, count);
}

int64_t true_positions(const uint8_t* mask, int64_t count, int64_t first, int64_t* positions) {
  return STW_DISPATCH(true_positions)(mask, count, first, positions);
}

bool rows_or_none(const int64_t* rows, int64_t count, int64_t limit) {
  return STW_DISPATCH(rows_or_none)(rows, count, limit);
}

void label_members(const int64_t* bounds, int64_t first, int64_t last, int64_t* labels) {
  STW_DISPATCH(label_members)(bounds, first, last, labels);
}

void descend(const uint32_t* nodes, const uint32_t* keys, int64_t count, int64_t* places) {
  STW_DISPATCH(descend<uint32_t>)(nodes, keys, count, places);
}

void descend(const uint64_t* nodes, const uint64_t* keys, int64_t count, int64_t* places) {
  STW_DISPATCH(descend<uint64_t>)(nodes, keys, count, places);
}

bool invert(const Inversion& job) { return STW_DISPATCH(invert)(job); }

}  // namespace stw::cpu::simd
#endif
