#include "contract/order_keys.hpp"
#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"

namespace stw::cpu {
namespace {

struct Candidate {
  uint64_t key;
  int64_t position;

  bool operator<(const Candidate& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

// Elements are passed over in blocks, unless one of them beats the k-th best so far.
constexpr int64_t kKeysPerBlock = 32;

// Candidates pile up to this many before the worse ones are thrown away.
int64_t room_for(int64_t k) { return 2 * k + kKeysPerBlock; }

// Whether a whole block is worse than `bar`, which takes less work than its keys. No NaN is.
template <class T>
bool all_worse(const T* block, T bar, bool descending) {
  int worse = 0;
  if (descending) {
    for (int64_t i = 0; i < kKeysPerBlock; ++i) worse += block[i] < bar ? 1 : 0;
  } else {
    for (int64_t i = 0; i < kKeysPerBlock; ++i) worse += block[i] > bar ? 1 : 0;
  }
  return worse == kKeysPerBlock;
}

template <class T>
void pick(const stw_top_k_args& args, const T* row, const uint8_t* excluded, Candidate* best,
          int64_t* out) {
  using Key = OrderKey<T>;
  const KeyMaker<T> key_of(args.ordering);
  const int64_t k = args.k;
  int64_t count = 0;
  Key bar = ~Key{0};  // the worst key that can still be among the best
  const T* kth_best = nullptr;
  for (int64_t first = 0; first < args.ordering.length; first += kKeysPerBlock) {
    const int64_t length = std::min(kKeysPerBlock, args.ordering.length - first);
    if constexpr (std::is_floating_point_v<T>) {
      if (kth_best && length == kKeysPerBlock &&
          all_worse(row + first, *kth_best, args.ordering.descending)) {
        continue;
      }
    }
    Key keys[kKeysPerBlock];
    Key passed = 0;
    for (int64_t i = 0; i < length; ++i) {
      keys[i] = key_of(row[first + i]);
      passed |= keys[i] <= bar ? 1 : 0;
    }
    if (passed == 0) continue;
    for (int64_t i = 0; i < length; ++i) {
      best[count] = {keys[i], first + i};
      count += keys[i] <= bar && !(excluded && excluded[first + i]);
    }
    if (count < 2 * k) continue;
    std::nth_element(best, best + k - 1, best + count);
    count = k;
    if (best[k - 1].key == 0) break;
    bar = static_cast<Key>(best[k - 1].key - 1);
    kth_best = row + best[k - 1].position;
  }
  if (count > k) std::nth_element(best, best + k, best + count);
  std::sort(best, best + std::min(k, count));
  for (int64_t i = 0; i < k; ++i) out[i] = i < count ? best[i].position : -1;
}

void mark(const stw_indices& excluded, int64_t start, int64_t last, uint8_t value, uint8_t* marks) {
  for_each_piece(start, last, kIndexBlock, [&](int64_t first, int64_t count) {
    int64_t buffer[kIndexBlock];
    const int64_t* positions = resolve(excluded, first, count, buffer).rows;
    for (int64_t i = 0; i < count; ++i) marks[positions[i]] = value;
  });
}

}  // namespace

void run(const stw_top_k_args& args) {
  const stw_ordering& ordering = args.ordering;
  const bool excluding = args.excluded.data != nullptr;
  const Scratch<int64_t> bounds(args.lists.count + 1);
  if (excluding) {
    resolve(args.lists, bounds.data());
    check(args.excluded, bounds[args.lists.count]);
  }
  if (args.k == 0) return;
  const int64_t workers =
      std::min(workers_for(ordering.rows * ordering.length * 16), ordering.rows);
  const Scratch<Candidate> candidates(room_for(args.k), workers);
  const Scratch<uint8_t> all_marks(excluding ? ordering.length : 0, workers);
  parallel_ranges(ordering.rows, workers, [&](int64_t row, int64_t last, int64_t worker) {
    uint8_t* marks = excluding ? all_marks.data(worker) : nullptr;
    if (marks) std::fill_n(marks, ordering.length, 0);
    for (; row < last; ++row) {
      const int64_t* list = &bounds[args.lists.count > 1 ? row : 0];
      if (marks) mark(args.excluded, list[0], list[1], 1, marks);
      with_type(ordering.dtype, [&]<class T>(T) {
        pick(args, static_cast<const T*>(ordering.data) + row * ordering.length, marks,
             candidates.data(worker), args.out + row * args.k);
      });
      if (marks) mark(args.excluded, list[0], list[1], 0, marks);
    }
  });
}

}  // namespace stw::cpu
