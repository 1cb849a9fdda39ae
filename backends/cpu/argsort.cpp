// A stable argsort. With its position in its low bits every key is distinct, so any sort is stable.

#include <bit>
#include <tuple>

#include "contract/order_keys.hpp"
#include "cpu/shared_sort.hpp"
#include "cpu/simd/sort.hpp"
#include "cpu/simd/sort_keys.hpp"

namespace stw::cpu {
namespace {

constexpr uint64_t kMinKey = uint64_t{1} << simd::kArgsortKeyBits;

// The least and the greatest order key that the rows may hold.
std::pair<uint64_t, uint64_t> key_range(const stw_ordering& ordering, int64_t workers) {
  if (compute_type(ordering.dtype) == STW_F32) return {0, UINT32_MAX};
  const int64_t size = ordering.rows * ordering.length;
  const Scratch<uint64_t> ends(2 * workers);
  parallel(workers, workers, [&](int64_t chunk, int64_t) {
    const int64_t first = chunk * size / workers, last = (chunk + 1) * size / workers;
    std::tie(ends[2 * chunk], ends[2 * chunk + 1]) = simd::order_key_range(
        ordering, advance(ordering.data, ordering.dtype, first), last - first);
  });
  const auto [least, most] = std::minmax_element(ends.data(), ends.data() + 2 * workers);
  return {*least, *most};
}

// Sorts all the rows of an ordering, with positions that run on from one to the next. Several
// workers take a single row.
class Argsort final : SharedRow {
 public:
  Argsort(const stw_ordering& ordering, int64_t base, uint64_t* keys, int64_t* out)
      : ordering_(ordering),
        length_(ordering.rows * ordering.length),
        base_(static_cast<uint64_t>(base)),
        keys_(keys),
        out_(reinterpret_cast<uint64_t*>(out)),
        recipe_{.ordering = &ordering_,
                .row = ordering.data,
                .position_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(length_)))},
        position_mask_((uint64_t{1} << recipe_.position_bits) - 1) {}

  void run(int64_t workers) {
    const auto [least, most] = key_range(ordering_, workers);
    recipe_.least = least;
    recipe_.shift = excess(std::bit_width(most - least));
    if (ordering_.rows == 1 && try_counting(most - least, workers)) return;
    if (workers > 1) return sort_in_shares(length_, workers, STW_F64, keys_, out_);
    make_keys(0, length_, keys_);
    const int64_t each = ordering_.length;
    for (int64_t start = 0; start < length_; start += each)
      sort_range(start, start + each, recipe_.shift);
    for (int64_t start = 0; start < length_; start += each)
      keep_positions(start, start + each, start);
  }

 private:
  void make_keys(int64_t first, int64_t count, void* keys) const override {
    simd::make_argsort_keys(recipe_, first, count, static_cast<uint64_t*>(keys));
  }

  // Keys that are told apart only later must meet in one share.
  void align_splitter(void* key) const override {
    if (recipe_.shift > 0) *static_cast<uint64_t*>(key) &= ~position_mask_;
  }

  void finish(int64_t start, int64_t end) const override {
    sort_range(start, end, recipe_.shift);
    keep_positions(start, end, 0);
  }

  // Turns sorted keys into positions in the row that starts at `origin`.
  void keep_positions(int64_t start, int64_t end, int64_t origin) const {
    std::transform(out_ + start, out_ + end, out_ + start,
                   [mask = position_mask_, base = base_ - static_cast<uint64_t>(origin)](
                       uint64_t key) { return (key & mask) + base; });
  }

  // How many of that many bits do not fit above a position.
  int excess(int bits) const {
    return std::max(bits + recipe_.position_bits - simd::kArgsortKeyBits, 0);
  }

  // A counting sort, for a row of few different keys, such as the ids of segments. Says whether the
  // row was one.
  bool try_counting(uint64_t greatest, int64_t workers) const {
    // Beyond this, the places that are being written leave the caches.
    constexpr uint64_t kMaxKeys = 1 << 16;
    // Threads that wrote shorter runs than this would take cache lines from each other.
    constexpr int64_t kMinRun = 32;
    constexpr int64_t kSpeedup = 3;  // over the quicksort, on one thread
    if (greatest >= kMaxKeys || length_ > INT32_MAX) return false;
    const auto key_count = static_cast<int64_t>(greatest) + 1;
    const int64_t chunks = std::clamp<int64_t>(length_ / (kMinRun * key_count), 1, workers);
    if (key_count > length_ || kSpeedup * chunks < workers) return false;

    const Scratch<int32_t> all_places(key_count, chunks);
    const auto for_each_key = [&](int64_t chunk, const auto& visit) {
      constexpr int64_t kBlock = 1024;
      int32_t* places = all_places.data(chunk);
      const int shift = recipe_.position_bits;
      for_each_piece(chunk * length_ / chunks, (chunk + 1) * length_ / chunks, kBlock,
                     [&](int64_t first, int64_t count) {
                       uint64_t keys[kBlock];
                       make_keys(first, count, keys);
                       for (int64_t i = 0; i < count; ++i)
                         visit(places[(keys[i] - kMinKey) >> shift], first + i);
                     });
    };
    parallel(chunks, chunks, [&](int64_t chunk, int64_t) {
      std::fill_n(all_places.data(chunk), key_count, 0);
      for_each_key(chunk, [](int32_t& count, int64_t) { ++count; });
    });
    int32_t total = 0;
    for (int64_t key = 0; key < key_count; ++key) {
      for (int64_t chunk = 0; chunk < chunks; ++chunk)
        total += std::exchange(all_places.data(chunk)[key], total);
    }
    parallel(chunks, chunks, [&](int64_t chunk, int64_t) {
      for_each_key(chunk, [out = out_, base = base_](int32_t& place, int64_t position) {
        out[place++] = static_cast<uint64_t>(position) + base;
      });
    });
    return true;
  }

  // Then sorts each run of ties by the `left_out` low bits that its keys had no room for.
  void sort_range(int64_t start, int64_t end, int left_out) const {
    simd::quicksort(STW_F64, keys_ + start, end - start, out_ + start);
    while (left_out > 0 && start < end) {
      int64_t next = start + 1;
      while (next < end && (out_[next] ^ out_[start]) <= position_mask_) ++next;
      if (next > start + 1 && !rekey_finds_order(start, next, left_out)) {
        sort_range(start, next, excess(left_out));
      }
      start = next;
    }
  }

  bool rekey_finds_order(int64_t start, int64_t end, int bits) const {
    with_type(ordering_.dtype, [&]<class T>(T) {
      const KeyMaker<T> key_of(ordering_);
      for (int64_t i = start; i < end; ++i) {
        const uint64_t position = out_[i] & position_mask_;
        const uint64_t key = key_of(static_cast<const T*>(recipe_.row)[position]) - recipe_.least;
        const uint64_t rest = (key & ((uint64_t{1} << bits) - 1)) >> excess(bits);
        keys_[i] = kMinKey | rest << recipe_.position_bits | position;
      }
    });
    return excess(bits) == 0 && std::is_sorted(keys_ + start, keys_ + end);
  }

  const stw_ordering& ordering_;
  int64_t length_;  // of all the rows
  uint64_t base_;
  uint64_t* keys_;
  uint64_t* out_;
  simd::KeyRecipe recipe_;
  uint64_t position_mask_;
};

}  // namespace

void argsort(const stw_ordering& ordering, int64_t base, int64_t* out) {
  const SortPlan plan(ordering);
  const Scratch<uint64_t> keys(plan.rows_at_once * ordering.length, plan.across_rows);
  plan.for_each_batch(ordering, [&](const stw_ordering& rows, int64_t first, int64_t worker) {
    Argsort(rows, base, keys.data(worker), out + first).run(plan.within_row);
  });
}

}  // namespace stw::cpu
