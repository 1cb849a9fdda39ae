#include "cpu/shared_sort.hpp"

#include <bit>

#include "cpu/simd/sort.hpp"

namespace stw::cpu {

SortPlan::SortPlan(const stw_ordering& ordering) {
  constexpr int64_t kWorkPerElement = 48;
  // Short rows get their keys together, in whole vectors.
  constexpr int64_t kKeysAtOnce = 1024;
  const int64_t work = ordering.length * kWorkPerElement;
  if (workers_for(work) > ordering.rows) {
    within_row = workers_for(work);
  } else {
    across_rows = std::min(workers_for(ordering.rows * work), ordering.rows);
    rows_at_once = std::clamp<int64_t>(kKeysAtOnce / ordering.length, 1, ordering.rows);
  }
}

// A sample sort. Each thread partitions a chunk of the row by the same splitters. The pieces
// between two splitters are then put together, and sorted as a share. No thread reads more than its
// part.
void SharedRow::sort_in_shares(int64_t length, int64_t workers, stw_dtype key_type, void* keys,
                               void* spare) const {
  // With several shares for each thread, a rough sample is enough to keep all of them busy.
  constexpr int64_t kSharesPerWorker = 4;
  constexpr int64_t kSamplesPerShare = 16;
  constexpr int64_t kMaxShares = 256;
  const auto at = [key_type](void* array, int64_t place) {
    return advance(array, key_type, place);
  };
  const int depth =
      std::bit_width(static_cast<uint64_t>(std::min(kSharesPerWorker * workers, kMaxShares) - 1));
  const int64_t shares = int64_t{1} << depth;
  const int64_t sample_count = shares * kSamplesPerShare;
  const Scratch<uint64_t> samples(sample_count, 2);
  for (int64_t i = 0; i < sample_count; ++i)
    make_keys((2 * i + 1) * length / (2 * sample_count), 1, at(samples.data(1), i));
  simd::quicksort(key_type, samples.data(1), sample_count, samples.data());
  const auto splitter = [&](int64_t share) { return at(samples.data(), share * kSamplesPerShare); };
  for (int64_t share = 1; share < shares; ++share) align_splitter(splitter(share));

  // Piece s of a chunk ends up in `spare`, from its bound s to the next.
  const Scratch<int64_t> all_bounds(shares + 1, workers);
  parallel(workers, workers, [&](int64_t chunk, int64_t) {
    int64_t* bounds = all_bounds.data(chunk);
    bounds[0] = chunk * length / workers;
    bounds[shares] = (chunk + 1) * length / workers;
    void* from = depth % 2 == 0 ? spare : keys;
    void* to = depth % 2 == 0 ? keys : spare;
    make_keys(bounds[0], bounds[shares] - bounds[0], at(from, bounds[0]));
    for (int64_t half = shares / 2; half > 0; half /= 2, std::swap(from, to)) {
      for (int64_t middle = half; middle < shares; middle += 2 * half) {
        const int64_t start = bounds[middle - half], count = bounds[middle + half] - start;
        bounds[middle] = start + simd::partition(key_type, at(from, start), count, splitter(middle),
                                                 at(to, start));
      }
    }
  });
  const auto start_of = [&](int64_t share) {
    int64_t start = 0;
    for (int64_t chunk = 0; chunk < workers; ++chunk)
      start += all_bounds.data(chunk)[share] - all_bounds.data(chunk)[0];
    return start;
  };
  parallel(shares, workers, [&](int64_t share, int64_t) {
    char* to = at(keys, start_of(share));
    for (int64_t chunk = 0; chunk < workers; ++chunk) {
      const int64_t* bounds = all_bounds.data(chunk) + share;
      to = std::copy(at(spare, bounds[0]), at(spare, bounds[1]), to);
    }
  });
  parallel(shares, workers,
           [&](int64_t share, int64_t) { finish(start_of(share), start_of(share + 1)); });
}

}  // namespace stw::cpu
