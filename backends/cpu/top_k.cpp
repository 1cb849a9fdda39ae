#include "contract/order_keys.hpp"
#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/reductions.hpp"
#include "cpu/simd/rows.hpp"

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
constexpr int64_t kKeysPerBlock = 16;

// Candidates pile up to this many before the worse ones are thrown away.
int64_t room_for(int64_t k) { return 2 * k + kKeysPerBlock; }

// A stretch of a row to pick from. Only elements that are no worse than the one at `bar` count,
// unless that is -1.
struct Stretch {
  const void* row;
  const uint8_t* excluded;  // or null
  int64_t first, last;
  int64_t bar = -1;
};

// Up to this k, the best are kept in order, and each new candidate is inserted among them.
constexpr int64_t kLargestSortedK = 32;

// Leaves the best k first, with the k-th of them last, and returns how many that is. For insertion,
// candidates with equal keys must come in the order of their positions.
int64_t keep_best(Candidate* candidates, int64_t count, int64_t k) {
  if (k > kLargestSortedK) {
    if (count >= k) std::nth_element(candidates, candidates + k - 1, candidates + count);
    return std::min(count, k);
  }
  for (int64_t i = 1; i < count; ++i) {
    const Candidate candidate = candidates[i];
    int64_t place = std::min(i, k);
    for (; place > 0 && candidate.key < candidates[place - 1].key; --place)
      candidates[place] = candidates[place - 1];
    candidates[place] = candidate;
  }
  return std::min(count, k);
}

template <class T>
int64_t pick_as(const stw_ordering& ordering, const Stretch& stretch, int64_t k, Candidate* best) {
  using Key = OrderKey<T>;
  const KeyMaker<T> key_of(ordering);
  const T* row = static_cast<const T*>(stretch.row);
  const uint8_t* excluded = stretch.excluded;
  int64_t count = 0;
  const T* worst = stretch.bar < 0 ? nullptr : row + stretch.bar;
  Key bar = worst ? key_of(*worst) : ~Key{0};  // the worst key that can still be among the best
  for (int64_t first = stretch.first, last = stretch.last; first < last; first += kKeysPerBlock) {
    if constexpr (std::is_floating_point_v<T>) {
      if (worst) first += simd::count_worse(ordering, row + first, last - first, worst);
    }
    const int64_t length = std::min(kKeysPerBlock, last - first);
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
    if (count < (k > kLargestSortedK ? 2 * k : k + 1)) continue;
    count = keep_best(best, count, k);
    if (best[k - 1].key == 0) break;
    bar = static_cast<Key>(best[k - 1].key - 1);
    worst = row + best[k - 1].position;
  }
  return keep_best(best, count, k);
}

// As `keep_best`. `best` has `room_for(k)`.
[[gnu::noinline]] int64_t pick(const stw_ordering& ordering, const Stretch& stretch, int64_t k,
                               Candidate* best) {
  return with_type(ordering.dtype,
                   [&]<class T>(T) { return pick_as<T>(ordering, stretch, k, best); });
}

// The position of an element that a few more than k of the row are very likely to match or beat,
// found in a sample; or -1. Starting from it saves picking candidates only to throw them away.
int64_t guess_bar(const stw_ordering& ordering, const void* row, int64_t k, Candidate* room) {
  constexpr int64_t kMaxSamples = 2048;
  constexpr int64_t kMinK = 64, kMinStride = 32;
  const int64_t stride = std::max(divide_up(ordering.length, kMaxSamples), kMinStride) | 1;
  const int64_t count = ordering.length / stride;
  const double expected = static_cast<double>(k) / static_cast<double>(stride);
  const auto rank = static_cast<int64_t>(expected + 3 * std::sqrt(expected)) + 3;
  if (k < kMinK || 4 * rank > count) return -1;
  uint64_t samples[kMaxSamples];
  const int64_t size = size_of(ordering.dtype);
  simd::copy_block({row, stride, 1, samples, 1, count, 1, size, 1});
  pick(ordering, {samples, nullptr, 0, count}, rank, room);
  return room[rank - 1].position * stride;
}

// Threads share a row in `parts`. `best` has `room_for(k)` for each.
void pick_row(const stw_top_k_args& args, const void* row, const uint8_t* excluded, int64_t parts,
              Candidate* best, int64_t* out) {
  const int64_t k = args.k, length = args.ordering.length;
  const Scratch<int64_t> counts(parts);
  const auto pick_from = [&](int64_t bar) {
    parallel(parts, parts, [&](int64_t part, int64_t) {
      const Stretch stretch = {row, excluded, part * length / parts, (part + 1) * length / parts,
                               bar};
      counts[part] = pick(args.ordering, stretch, k, best + part * room_for(k));
    });
    Candidate* end = best + counts[0];
    for (int64_t part = 1; part < parts; ++part)
      end = std::copy_n(best + part * room_for(k), counts[part], end);
    return parts > 1 ? keep_best(best, end - best, k) : counts[0];
  };
  const int64_t bar = guess_bar(args.ordering, row, k, best);
  int64_t count = pick_from(bar);
  if (count < k && bar >= 0) count = pick_from(-1);
  if (k > kLargestSortedK) std::sort(best, best + count);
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
  // Each part of a shared row finds its own best k, which must be a small share of it.
  const int64_t sharers =
      std::min(workers_for(ordering.length * 4), ordering.length / (8 * args.k));
  const int64_t parts = sharers > ordering.rows ? sharers : 1;
  const int64_t workers =
      parts > 1 ? 1 : std::min(workers_for(ordering.rows * ordering.length * 16), ordering.rows);
  const Scratch<Candidate> candidates(parts * room_for(args.k), workers);
  const Scratch<uint8_t> all_marks(excluding ? ordering.length : 0, workers);
  parallel_ranges(ordering.rows, workers, [&](int64_t row, int64_t last, int64_t worker) {
    uint8_t* marks = excluding ? all_marks.data(worker) : nullptr;
    if (marks) std::fill_n(marks, ordering.length, 0);
    for (; row < last; ++row) {
      const int64_t* list = &bounds[args.lists.count > 1 ? row : 0];
      if (marks) mark(args.excluded, list[0], list[1], 1, marks);
      pick_row(args, advance(ordering.data, ordering.dtype, row * ordering.length), marks, parts,
               candidates.data(worker), args.out + row * args.k);
      if (marks) mark(args.excluded, list[0], list[1], 0, marks);
    }
  });
}

}  // namespace stw::cpu
