// A stable argsort. With its position in its low bits every key is distinct, so any sort is stable.

#include "cpu/simd/sort.hpp"
#include "contract/order_keys.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"

namespace stw::cpu {
namespace {

constexpr uint64_t kMinKey = uint64_t{1} << simd::kSortKeyBits;
constexpr int64_t kWorkPerElement = 48;
// Threads share a row by ranges of keys. Each reads the whole row, which stops paying beyond this.
constexpr int64_t kMaxShares = 16;
constexpr int64_t kBlock = 1024;

class RowSort {
 public:
  RowSort(const stw_sort_args& args, int64_t row, uint64_t* keys)
      : ordering_(args.ordering),
        length_(ordering_.length),
        base_(static_cast<uint64_t>(args.base)),
        keys_(keys),
        out_(reinterpret_cast<uint64_t*>(args.out) + row * length_),
        recipe_{.ordering = &ordering_,
                .row = advance(ordering_.data, ordering_.dtype, row * length_),
                .position_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(length_)))},
        position_mask_((uint64_t{1} << recipe_.position_bits) - 1) {
    const auto [least, most] = simd::order_key_range(ordering_, recipe_.row);
    recipe_.least = least;
    recipe_.shift = excess(std::bit_width(most - least));
  }

  void run_alone() const {
    simd::make_sort_keys(recipe_, 0, length_, keys_);
    finish(0, length_);
  }

  void run_shared(int64_t shares) const {
    constexpr int64_t kSamples = 256;
    uint64_t samples[2][kSamples];
    for (int64_t i = 0; i < kSamples; ++i) {
      simd::make_sort_keys(recipe_, (2 * i + 1) * length_ / (2 * kSamples), 1, &samples[0][i]);
    }
    simd::sort_distinct(samples[0], kSamples, samples[1]);
    // Keys that are told apart only later must meet in one share.
    const uint64_t telling = recipe_.shift > 0 ? ~position_mask_ : ~uint64_t{0};
    const auto bound = [&](int64_t share) {
      if (share == 0 || share == shares) return share == 0 ? kMinKey : 2 * kMinKey;
      return samples[1][share * kSamples / shares] & telling;
    };
    parallel(shares, shares, [&](int64_t share, int64_t) {
      const uint64_t low = bound(share);
      const uint64_t high = bound(share + 1);
      const bool last = share == shares - 1;
      int64_t start = last ? length_ : 0;
      if (share > 0 && !last) {
        for_each_block(
            [&](uint64_t* keys, int64_t count) { start += simd::count_below(keys, count, low); });
      }
      int64_t end = start;
      for_each_block([&](uint64_t* keys, int64_t count) {
        count = simd::keep_keys(keys, count, low, high);
        std::copy_n(keys, count, keys_ + (last ? start -= count : std::exchange(end, end + count)));
      });
      finish(start, end);
    });
  }

 private:
  // How many of that many bits do not fit above a position.
  int excess(int bits) const {
    return std::max(bits + recipe_.position_bits - simd::kSortKeyBits, 0);
  }

  template <class Visit>
  void for_each_block(const Visit& visit) const {
    uint64_t keys[kBlock];
    for_each_piece(0, length_, kBlock, [&](int64_t first, int64_t count) {
      simd::make_sort_keys(recipe_, first, count, keys);
      visit(keys, count);
    });
  }

  void finish(int64_t start, int64_t end) const {
    sort_range(start, end, recipe_.shift);
    std::transform(
        out_ + start, out_ + end, out_ + start,
        [mask = position_mask_, base = base_](uint64_t key) { return (key & mask) + base; });
  }

  // Then sorts each run of ties by the `left_out` low bits that its keys had no room for.
  void sort_range(int64_t start, int64_t end, int left_out) const {
    simd::sort_distinct(keys_ + start, end - start, out_ + start);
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
  int64_t length_;
  uint64_t base_;
  uint64_t* keys_;
  uint64_t* out_;
  simd::KeyRecipe recipe_;
  uint64_t position_mask_;
};

}  // namespace

void run(const stw_sort_args& args) {
  const stw_ordering& ordering = args.ordering;
  if (ordering.length == 0) return;
  const int64_t workers = workers_for(ordering.rows * ordering.length * kWorkPerElement);
  const int64_t shares = std::min(workers_for(ordering.length * kWorkPerElement), kMaxShares);
  const bool shared = shares > ordering.rows;
  const int64_t row_workers = shared ? 1 : std::min(workers, ordering.rows);
  const Scratch<uint64_t> keys(ordering.length, row_workers);
  parallel_ranges(ordering.rows, row_workers, [&](int64_t row, int64_t last, int64_t worker) {
    for (; row < last; ++row) {
      const RowSort sort(args, row, keys.data(worker));
      shared ? sort.run_shared(shares) : sort.run_alone();
    }
  });
}

}  // namespace stw::cpu
