// Sorts, searches and the inverse of a permutation.

#include "contract/order_keys.hpp"
#include "cuda/kernels/exclusions.hpp"
#include "cuda/kernels/fill.hpp"
#include "cuda/kernels/selection.hpp"
#include "cuda/kernels/sort.hpp"

namespace stw::cuda {
namespace {

__device__ __noinline__ uint64_t key_at(const stw_ordering& ordering, const void* data, int64_t i) {
  return with_type(ordering.dtype, [&]<class T>(T) -> uint64_t {
    return KeyMaker<T>(ordering)(static_cast<const T*>(data)[i]);
  });
}

// A segmented argsort: the flat positions of each row's elements in order, with the excluded ones
// last. It sorts by value and then stably by row, which suits any number and length of rows.
Numbers sorted_places(Stream& stream, const stw_ordering& ordering, const Exclusions& excluded) {
  const int value_bits = size_of(ordering.dtype) == 8 ? 64 : 32;
  const auto row_bits =
      static_cast<int>(std::bit_width(static_cast<uint64_t>(ordering.rows - 1))) + 1;
  Pairs pairs =
      Pairs::allocate(stream, ordering.rows * ordering.length, std::max(value_bits, row_bits));
  for_each(stream, pairs.count, [=] __device__(int64_t place) {
    pairs.keys.set(place, key_at(ordering, ordering.data, place));
    pairs.positions.set(place, static_cast<uint64_t>(place));
  });
  pairs.sort(stream, value_bits);
  if (ordering.rows == 1 && !excluded.exist()) return pairs.positions;
  const Divisor length(ordering.length);
  for_each(stream, pairs.count, [=] __device__(int64_t i) {
    const auto [row, position] = length.split(static_cast<int64_t>(pairs.positions[i]));
    pairs.keys.set(i, static_cast<uint64_t>(2 * row + (excluded.hold(row, position) ? 1 : 0)));
  });
  pairs.sort(stream, row_bits);
  return pairs.positions;
}

// Writes one place of a sort's result, for the element at `position` of the row that starts at
// `first`.
__device__ void write_sorted(const stw_sort_args& args, int64_t place, int64_t first,
                             int64_t position) {
  if (!args.values) {
    static_cast<int64_t*>(args.out)[place] = position + args.base;
    return;
  }
  with_type(args.ordering.dtype, [&]<class T>(T) {
    static_cast<T*>(args.out)[place] = static_cast<const T*>(args.ordering.data)[first + position];
  });
}

// Each thread finds its element's rank by counting the elements that sort before it.
void sort_short_rows(Stream& stream, const stw_sort_args& args) {
  const Divisor length(args.ordering.length);
  for_each(stream, args.ordering.rows * length.value(), [=] __device__(int64_t place) {
    const int64_t position = length.split(place).remainder;
    const int64_t first = place - position;
    const uint64_t key = key_at(args.ordering, args.ordering.data, place);
    int64_t rank = 0;
    for (int64_t other = 0; other < length.value(); ++other) {
      const uint64_t other_key = key_at(args.ordering, args.ordering.data, first + other);
      rank += other_key < key || (other_key == key && other < position);
    }
    write_sorted(args, first + rank, first, position);
  });
}

// `key(place)` gives the 32-bit key of an element.
template <class Key>
void select_top_k(Stream& stream, const stw_top_k_args& args, const Exclusions& excluded,
                  const Key& key) {
  const int64_t length = args.ordering.length;
  Selection selection(stream, args.ordering.rows, length, args.k);
  selection.offer(stream, length, [=] __device__(int64_t row, int64_t position) {
    const Candidate offered = candidate(key(row * length + position), position);
    return excluded.hold(row, position) ? kNoCandidate : offered;
  });
  const Candidate* best = selection.finish(stream);
  for_each(stream, args.ordering.rows * args.k,
           [=, out = args.out] __device__(int64_t i) { out[i] = position_of(best[i]); });
}

void sort_top_k(Stream& stream, const stw_top_k_args& args, const Exclusions& excluded) {
  const Numbers places = sorted_places(stream, args.ordering, excluded);
  const Divisor k(args.k);
  for_each(stream, args.ordering.rows * args.k,
           [=, length = args.ordering.length, out = args.out] __device__(int64_t i) {
             const auto [row, rank] = k.split(i);
             const int64_t position =
                 rank < length ? static_cast<int64_t>(places[row * length + rank]) - row * length
                               : -1;
             out[i] = position < 0 || excluded.hold(row, position) ? -1 : position;
           });
}

// Each output keeps the smallest position that refers to it. A second one is reported as a repeat.
template <class Word>
void invert(Stream& stream, const stw_invert_args& args) {
  constexpr Word kUnclaimed = ~Word{0};
  const Divisor length(args.indices.limit);
  set_bytes(stream, args.out, 0xff, args.indices.count * int64_t{sizeof(Word)});
  const Faults faults = stream.faults();
  for_each(stream, args.indices.count, [=] __device__(int64_t place) {
    const int64_t index = read_index(args.indices, place);
    const int64_t value = checked_row(faults, args.indices, place, index);
    if (value < 0) return;
    const int64_t position = length.split(place).remainder;
    const int64_t first = place - position;
    const auto mine = static_cast<Word>(position) + static_cast<Word>(args.base);
    const Word other = atomicMin(static_cast<Word*>(args.out) + first + value, mine);
    if (other == kUnclaimed) return;
    const int64_t repeat = first + static_cast<int64_t>(other > mine ? other : mine) - args.base;
    report(faults, repeat, index_fault(args.indices, STW_FAULT_REPEATED, repeat, index));
  });
}

}  // namespace

void run(Stream& stream, const stw_sort_args& args) {
  constexpr int64_t kLongestShortRow = 64;
  const int64_t count = args.ordering.rows * args.ordering.length;
  if (count == 0 || args.ordering.length <= kLongestShortRow) return sort_short_rows(stream, args);
  const Numbers places = sorted_places(stream, args.ordering, {});
  const Divisor length(args.ordering.length);
  for_each(stream, count, [=] __device__(int64_t i) {
    const auto place = static_cast<int64_t>(places[i]);
    const int64_t position = length.split(place).remainder;
    write_sorted(args, i, place - position, position);
  });
}

void run(Stream& stream, const stw_top_k_args& args) {
  const stw_ordering ordering = args.ordering;
  const Exclusions excluded(stream, args.excluded, args.lists, ordering.rows, ordering.length);
  if (args.k * ordering.rows == 0) return;
  excluded.mark(stream);
  if (size_of(ordering.dtype) == 8 || !Selection::can_select(args.k, ordering.length)) {
    sort_top_k(stream, args, excluded);
  } else if (ordering.dtype == STW_F32) {
    select_top_k(stream, args, excluded, [=] __device__(int64_t place) {
      return KeyMaker<float>(ordering)(static_cast<const float*>(ordering.data)[place]);
    });
  } else {
    select_top_k(stream, args, excluded, [=] __device__(int64_t place) {
      return static_cast<uint32_t>(key_at(ordering, ordering.data, place));
    });
  }
}

void run(Stream& stream, const stw_searchsorted_args& args) {
  const Divisor count(args.count);
  for_each(stream, args.sorted.rows * args.count, [=] __device__(int64_t i) {
    const stw_ordering& sorted = args.sorted;
    const int64_t first = count.split(i).quotient * sorted.length;
    const uint64_t key = key_at(sorted, args.values, i);
    int64_t place = 0;
    for (int64_t length = sorted.length; length > 0; length /= 2) {
      const int64_t step = length - length / 2;
      const uint64_t other = key_at(sorted, sorted.data, first + place + step - 1);
      if (other < key || (args.right && other == key)) place += step;
    }
    args.out[i] = place + args.base;
  });
}

void run(Stream& stream, const stw_invert_args& args) {
  (args.indices.dtype == STW_I64 ? invert<unsigned long long> : invert<unsigned>)(stream, args);
}

}  // namespace stw::cuda
