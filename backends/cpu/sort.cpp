#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/order_keys.hpp"
#include "cpu/radix.hpp"

namespace stw::cpu {
namespace {

constexpr int64_t kWorkPerElement = 64;

// Sorts by as many bits of the keys as fit above a position, lowest first. For most rows, whose
// keys span less than their type could, that is all of them at once.
template <class T>
void sort_row(const T* row, const stw_sort_args& args, int64_t* out, uint64_t* keys,
              int64_t workers) {
  const KeyMaker<T> key_of(args.ordering);
  const int64_t length = args.ordering.length;
  auto least = key_of(row[0]);
  auto most = least;
  for (int64_t i = 0; i < length; ++i) {
    least = std::min(least, key_of(row[i]));
    most = std::max(most, key_of(row[i]));
  }
  const int key_bits = std::bit_width(most - least);
  const int low = std::bit_width(static_cast<uint64_t>(length));
  const uint64_t position_mask = (uint64_t{1} << low) - 1;
  auto* spare = reinterpret_cast<uint64_t*>(out);
  for (int done = 0; done == 0 || done < key_bits; done += 64 - low) {
    parallel_ranges(length, workers, [&](int64_t first, int64_t last, int64_t) {
      for (int64_t i = first; i < last; ++i) {
        const int64_t position = done == 0 ? i : out[i] - args.base;
        const uint64_t key = key_of(row[position]) - least;
        keys[i] = key >> done << low | static_cast<uint64_t>(position);
      }
    });
    const int high = std::min(low + key_bits - done, 64);
    const uint64_t* sorted = sort_keys(keys, spare, length, low, high, workers);
    parallel_ranges(length, workers, [&, base = args.base](int64_t first, int64_t last, int64_t) {
      for (int64_t i = first; i < last; ++i) {
        out[i] = static_cast<int64_t>(sorted[i] & position_mask) + base;
      }
    });
  }
}

}  // namespace

void run(const stw_sort_args& args) {
  const stw_ordering& ordering = args.ordering;
  if (ordering.length == 0) return;
  const int64_t workers = workers_for(ordering.rows * ordering.length * kWorkPerElement);
  const int64_t row_workers = ordering.rows >= workers ? workers : 1;
  const Scratch<uint64_t> keys(ordering.length, row_workers);
  parallel_ranges(ordering.rows, row_workers, [&](int64_t row, int64_t last, int64_t worker) {
    with_type(ordering.dtype, [&]<class T>(T) {
      for (; row < last; ++row) {
        sort_row(static_cast<const T*>(ordering.data) + row * ordering.length, args,
                 args.out + row * ordering.length, keys.data(worker), workers / row_workers);
      }
    });
  });
}

}  // namespace stw::cpu
