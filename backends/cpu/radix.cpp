#include "cpu/radix.hpp"

#include <bit>
#include <utility>

#include "cpu/host.hpp"

namespace stw::cpu {
namespace {

constexpr int kWidestDigit = 11;
constexpr int64_t kMaxForInsertion = 24;
// Keys and their spare fit in a second-level cache up to here.
constexpr int64_t kMaxInCache = 1 << 15;

struct Digit {
  int shift;
  int bits;

  int64_t values() const { return int64_t{1} << bits; }
  int64_t of(uint64_t key) const { return static_cast<int64_t>(key >> shift) & (values() - 1); }
};

void insertion_sort(uint64_t* keys, int64_t count, int low) {
  for (int64_t i = 1; i < count; ++i) {
    const uint64_t key = keys[i];
    int64_t place = i;
    for (; place > 0 && keys[place - 1] >> low > key >> low; --place) keys[place] = keys[place - 1];
    keys[place] = key;
  }
}

template <class Count>
void tally(const uint64_t* keys, int64_t count, Digit digit, Count* counts) {
  std::fill_n(counts, digit.values(), 0);
  for (int64_t i = 0; i < count; ++i) ++counts[digit.of(keys[i])];
}

template <class Count>
void deal(const uint64_t* keys, int64_t count, Digit digit, Count* places, uint64_t* out) {
  for (int64_t i = 0; i < count; ++i) out[places[digit.of(keys[i])]++] = keys[i];
}

// Lowest digit first, on one thread.
uint64_t* sort_in_cache(uint64_t* keys, uint64_t* spare, int64_t count, int low, int high) {
  if (count <= kMaxForInsertion) return insertion_sort(keys, count, low), keys;
  const int widest = std::min<int>(std::bit_width(static_cast<uint64_t>(count)), kWidestDigit);
  for (auto passes = static_cast<int>(divide_up(high - low, widest)); passes > 0; --passes) {
    const Digit digit{low, static_cast<int>(divide_up(high - low, passes))};
    low += digit.bits;
    uint32_t places[1 << kWidestDigit];
    tally(keys, count, digit, places);
    if (places[digit.of(keys[0])] == count) continue;
    uint32_t total = 0;
    for (int64_t value = 0; value < digit.values(); ++value) {
      total += std::exchange(places[value], total);
    }
    deal(keys, count, digit, places, spare);
    std::swap(keys, spare);
  }
  return keys;
}

}  // namespace

// Deals the keys by their highest digit into buckets that fit in cache, and sorts each of those.
uint64_t* sort_keys(uint64_t* keys, uint64_t* spare, int64_t count, int low, int high,
                    int64_t workers) {
  constexpr int64_t kMinPerWorker = 4096;
  constexpr int64_t kBucketKeys = 2048;
  if (high <= low) return keys;
  workers = std::clamp<int64_t>(count / kMinPerWorker, 1, workers);
  if (count <= kMaxInCache && workers == 1) return sort_in_cache(keys, spare, count, low, high);

  const int wanted = std::bit_width(static_cast<uint64_t>(count / kBucketKeys));
  // Where it can, this digit leaves a single pass for each bucket.
  const int enough = high - low <= 2 * kWidestDigit - 2 ? high - low - kWidestDigit : 0;
  const int bits = std::min({std::max(wanted, enough), high - low, kWidestDigit});
  const Digit digit{high - bits, bits};
  const int64_t share = divide_up(count, workers);
  const auto share_of = [&](int64_t part) { return std::min(share, count - part * share); };
  const Scratch<int64_t> places(digit.values(), workers);
  parallel(workers, workers, [&](int64_t part, int64_t) {
    tally(keys + part * share, share_of(part), digit, places.data(part));
  });
  for (int64_t value = 0, total = 0; value < digit.values(); ++value) {
    const int64_t start = total;
    for (int64_t part = 0; part < workers; ++part) {
      total += std::exchange(places.data(part)[value], total);
    }
    if (total - start == count) return sort_keys(keys, spare, count, low, digit.shift, workers);
  }
  parallel(workers, workers, [&](int64_t part, int64_t) {
    deal(keys + part * share, share_of(part), digit, places.data(part), spare);
  });
  if (digit.shift == low) return spare;

  const int64_t* ends = places.data(workers - 1);
  parallel_ranges(digit.values(), workers, [&](int64_t value, int64_t last, int64_t) {
    for (; value < last; ++value) {
      const int64_t start = value > 0 ? ends[value - 1] : 0;
      const int64_t length = ends[value] - start;
      const uint64_t* sorted = sort_keys(spare + start, keys + start, length, low, digit.shift, 1);
      if (sorted != keys + start) std::copy_n(sorted, length, keys + start);
    }
  });
  return keys;
}

}  // namespace stw::cpu
