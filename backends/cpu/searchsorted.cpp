// Kernels that find positions: of values in a sorted row, and of the true elements of a mask.

#include <numeric>

#include "contract/order_keys.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/indices.hpp"

namespace stw::cpu {
namespace {

// Searches go step by step side by side, without branches, so that their cache misses overlap.
constexpr int64_t kSideBySide = 32;

// `sorted_key(i)` is the key of element i of the sorted row.
template <class Key, class SortedKey>
void search(const stw_searchsorted_args& args, const SortedKey& sorted_key, const Key* keys,
            int64_t count, int64_t* out) {
  int64_t places[kSideBySide] = {};
  const auto narrow = [&](auto before) {
    for (int64_t length = args.sorted.length; length > 0; length /= 2) {
      const int64_t step = length - length / 2;
      for (int64_t i = 0; i < count; ++i) {
        places[i] += -int64_t{before(sorted_key(places[i] + step - 1), keys[i])} & step;
      }
    }
  };
  args.right ? narrow(std::less_equal()) : narrow(std::less());
  for (int64_t i = 0; i < count; ++i) out[i] = places[i] + args.base;
}

// Out of line, so that types with keys of one size share its code.
template <class Key>
[[gnu::noinline]] void search_keys(const stw_searchsorted_args& args, const Key* sorted,
                                   const Key* keys, int64_t count, int64_t* out) {
  search(
      args, [sorted](int64_t i) { return sorted[i]; }, keys, count, out);
}

template <class T>
void search_rows(const stw_searchsorted_args& args) {
  using Key = OrderKey<T>;
  const KeyMaker<T> key_of(args.sorted);
  const auto* sorted = static_cast<const T*>(args.sorted.data);
  const int64_t length = args.sorted.length;
  // With more values than places, the sorted rows' keys are worth making once.
  const bool keyed = args.count >= length;
  const int64_t key_count = keyed ? args.sorted.rows * length : 0;
  const Scratch<Key> sorted_keys(key_count);
  std::transform(sorted, sorted + key_count, sorted_keys.data(), key_of);
  const auto search_piece = [&](int64_t row, int64_t column, int64_t count) {
    const T* values = static_cast<const T*>(args.values) + row * args.count + column;
    int64_t* out = args.out + row * args.count + column;
    Key keys[kSideBySide];
    std::transform(values, values + count, keys, key_of);
    if (keyed) return search_keys(args, &sorted_keys[row * length], keys, count, out);
    search(
        args, [&](int64_t i) { return key_of(sorted[row * length + i]); }, keys, count, out);
  };
  const int64_t total = args.sorted.rows * args.count;
  parallel_ranges(total, workers_for(total * 256), [&](int64_t first, int64_t last, int64_t) {
    for_each_row_piece(first, last, args.count, kSideBySide, search_piece);
  });
}

// Writes the coordinates of the true ones among `count` elements from `first`, and returns the end.
int64_t* compact_piece(const stw_compact_args& args, int64_t first, int64_t count, int64_t* out) {
  const int64_t last_axis = args.ndim - 1;
  const int64_t width = args.shape[last_axis];
  constexpr int64_t kLength = 1024;
  for_each_row_piece(
      first, first + count, width, kLength, [&](int64_t row, int64_t column, int64_t length) {
        int64_t columns[kLength + simd::kSlack];
        const auto* mask = static_cast<const uint8_t*>(args.mask) + row * width + column;
        const int64_t found = simd::true_positions(mask, length, column + args.base, columns);
        if (found == 0) return;
        for (int64_t i = 0; i < found; ++i) out[i * args.ndim + last_axis] = columns[i];
        for (int64_t axis = last_axis - 1; axis >= 0; row /= args.shape[axis--]) {
          const int64_t coordinate = row % args.shape[axis] + args.base;
          for (int64_t i = 0; i < found; ++i) out[i * args.ndim + axis] = coordinate;
        }
        out += found * args.ndim;
      });
  return out;
}

}  // namespace

void run(const stw_searchsorted_args& args) {
  with_type(args.sorted.dtype, [&]<class T>(T) { search_rows<T>(args); });
}

void run(const stw_compact_args& args) {
  if (args.count * args.ndim == 0) return;
  constexpr int64_t kPart = 1 << 14;
  const int64_t size =
      std::accumulate(args.shape, args.shape + args.ndim, int64_t{1}, std::multiplies());
  const int64_t parts = divide_up(size, kPart);
  const int64_t workers = workers_for(size * 8);
  const auto length_of = [&](int64_t part) { return std::min(kPart, size - part * kPart); };
  const Scratch<int64_t> starts(parts + 1);
  parallel(parts, workers, [&](int64_t part, int64_t) {
    starts[part] = simd::count_true(advance(args.mask, STW_BOOL, part * kPart), length_of(part));
  });
  std::exclusive_scan(&starts[0], &starts[parts], &starts[0], int64_t{0});
  parallel(parts, workers, [&](int64_t part, int64_t) {
    compact_piece(args, part * kPart, length_of(part), args.out + starts[part] * args.ndim);
  });
}

}  // namespace stw::cpu
