// Sums into zeros in which no row is named twice. They only move rows, and threads need not agree
// on an order.

#include <atomic>
#include <cstring>
#include <numeric>

#include "cpu/indices.hpp"
#include "cpu/read_ahead.hpp"
#include "cpu/scatter.hpp"
#include "cpu/simd/indices.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

// Writes rows [first, last), for increasing indices. It zeroes a little ahead of where it writes,
// so that memory sees each cache line once.
template <class T>
void spread_elements(const stw_scatter_args& args, int64_t first, int64_t last) {
  constexpr int64_t kAtOnce = 64;
  const auto* rows = static_cast<const int64_t*>(args.indices.data);
  const T* source = static_cast<const T*>(args.source.data);
  const int64_t stride = args.source.row_stride;
  T* out = static_cast<T*>(args.out.data);
  const int64_t end = std::lower_bound(rows, rows + args.indices.count, last) - rows;
  int64_t i = std::lower_bound(rows, rows + end, first) - rows;
  for (int64_t zeroed = first; zeroed < last;) {
    const int64_t next = std::min(i + kAtOnce, end);
    const int64_t reach = next == end ? last : rows[next];
    std::memset(out + zeroed, 0, static_cast<size_t>(reach - zeroed) * sizeof(T));
    _Pragma("GCC unroll 8") for (int64_t line = 0; line < kAtOnce; line += 8)
        prefetch_ahead_of(simd::Table{rows, sizeof *rows}.row(i + line));
    _Pragma("GCC unroll 2") for (; i < next; ++i) out[rows[i]] = source[i * stride];
    zeroed = reach;
  }
}

// Each worker marks the rows of a chunk in a bitmap of its own. Other ids nearly always show a
// repeat within a few thousand.
bool is_permutation(const stw_indices& indices) {
  const int64_t words = divide_up(indices.limit, 64);
  const int64_t workers = workers_for(8 * indices.count);
  const Scratch<uint64_t> bitmaps(words, workers);
  std::atomic<bool> refuted = false;
  parallel(workers, workers, [&](int64_t chunk, int64_t) {
    uint64_t* marks = bitmaps.data(chunk);
    std::fill_n(marks, words, 0);
    const int64_t last = (chunk + 1) * indices.count / workers;
    for (int64_t first = chunk * indices.count / workers; first < last && !refuted;
         first += kIndexBlock) {
      int64_t buffer[kIndexBlock];
      const int64_t count = std::min(kIndexBlock, last - first);
      const int64_t* rows = simd::plain_rows(indices, first, count, buffer);
      uint64_t repeats = rows ? 0 : 1;
      for (int64_t i = 0; rows && i < count; ++i) {
        const uint64_t word = marks[rows[i] >> 6], bit = uint64_t{1} << (rows[i] & 63);
        repeats |= word & bit;
        marks[rows[i] >> 6] = word | bit;
      }
      if (repeats != 0) refuted = true;
    }
  });
  if (refuted || workers == 1) return !refuted;
  parallel_ranges(words, workers_for(8 * words * workers),
                  [&](int64_t first, int64_t last, int64_t) {
                    uint64_t* all = bitmaps.data();
                    uint64_t repeats = 0;
                    for (int64_t chunk = 1; chunk < workers; ++chunk) {
                      const uint64_t* marks = bitmaps.data(chunk);
                      for (int64_t i = first; i < last; ++i) {
                        repeats |= all[i] & marks[i];
                        all[i] |= marks[i];
                      }
                    }
                    if (repeats != 0) refuted = true;
                  });
  return !refuted;
}

void permute_rows(const stw_scatter_args& args, int64_t row_bytes) {
  const int64_t* plain = unchecked_rows(args.indices);
  const int64_t workers = workers_for(args.indices.count * (2 * row_bytes + simd::kRowWork));
  parallel_ranges(args.indices.count, workers, [&](int64_t start, int64_t last, int64_t) {
    for_each_piece(start, last, kIndexBlock, [&](int64_t first, int64_t count) {
      int64_t buffer[kIndexBlock];
      int64_t positions[kIndexBlock];
      if (!args.sources) std::iota(positions, positions + count, first);
      simd::place_rows(
          {.to = simd::table_of(args.out),
           .to_rows = plain ? plain + first : resolve(args.indices, first, count, buffer).rows,
           .from = simd::table_of(args.source),
           .from_rows = args.sources ? args.sources + first : positions,
           .count = count,
           .row_bytes = row_bytes});
    });
  });
}

}  // namespace

bool try_scatter_distinct(const stw_scatter_args& args) {
  if (args.reduce != STW_REDUCE_SUM || args.start != STW_START_FROM_ZERO || args.outer != 1 ||
      args.scales || args.source.dtype != args.out.dtype) {
    return false;
  }
  const int64_t count = args.indices.count, rows = args.indices.limit;
  const int64_t size = size_of(args.out.dtype), row_bytes = args.width * size;
  if (args.increasing && args.width == 1) {
    const int64_t workers = workers_for(rows * size + count * 16);
    parallel_ranges(rows, workers, [&](int64_t first, int64_t last, int64_t) {
      with_size(size, [&]<class T>(T) { spread_elements<T>(args, first, last); });
    });
    return true;
  }
  // Narrower rows would share cache lines between threads, and fewer gain less than the test costs.
  constexpr int64_t kMinRowBytes = 64;
  constexpr int64_t kMinRows = 1024;
  if (count != rows || rows < kMinRows || row_bytes < kMinRowBytes ||
      members_with_source(args.sources, count) < count || !is_permutation(args.indices)) {
    return false;
  }
  permute_rows(args, row_bytes);
  return true;
}

}  // namespace stw::cpu
