#include "cpu/scatter.hpp"

#include <cstring>
#include <numeric>

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

int64_t row_bytes_of(const stw_scatter_args& args) { return args.width * size_of(args.out.dtype); }

// Notes where each row of the result comes from, and then writes it once.
void scatter_by_winners(const stw_scatter_args& args) {
  const int64_t rows = args.indices.limit;
  const int64_t row_bytes = row_bytes_of(args);
  const Scratch<int64_t> winners(rows + 1);
  std::fill_n(winners.data(), rows + 1, -1);
  int64_t* winner_of = winners.data() + 1;  // dropped indices write the slot before the first
  for_each_piece(0, args.indices.count, kIndexBlock, [&](int64_t first, int64_t count) {
    int64_t buffer[kIndexBlock];
    const int64_t* named = resolve(args.indices, first, count, buffer).rows;
    for (int64_t i = 0; i < count; ++i) winner_of[named[i]] = first + i;
  });

  const int64_t bytes = args.outer * rows * row_bytes;
  const auto write = [&](int64_t outer, int64_t first, int64_t count) {
    const simd::Table source = simd::table_of(args.source, outer);
    const simd::Table initial = simd::table_of(args.initial, outer);
    int64_t addresses[kIndexBlock];
    for (int64_t i = 0; i < count; ++i) {
      const int64_t winner = winner_of[first + i];
      addresses[i] = winner < 0 ? initial.address(first + i) : source.address(winner);
    }
    simd::gather_rows({.from = simd::kAllMemory,
                       .rows = addresses,
                       .count = count,
                       .row_bytes = row_bytes,
                       .out = simd::table_of(args.out, outer).row(first),
                       .streaming = bytes >= simd::kStreamingBytes});
  };
  parallel_ranges(args.outer * rows, workers_for(2 * bytes),
                  [&](int64_t first, int64_t last, int64_t) {
                    for_each_row_piece(first, last, rows, kIndexBlock, write);
                  });
}

}  // namespace

void start_rows(const stw_scatter_args& args, int64_t outer, int64_t first, int64_t last) {
  if (args.start == STW_START_IN_PLACE) return;
  const int64_t row_bytes = row_bytes_of(args);
  const simd::Table out = simd::table_of(args.out, outer);
  const bool streaming = args.outer * args.indices.limit * row_bytes >= simd::kStreamingBytes;
  if (args.start == STW_START_FROM_ZERO) {
    return simd::zero_bytes(out.row(first), (last - first) * row_bytes, streaming);
  }
  const simd::Table initial = simd::table_of(args.initial, outer);
  if (initial.stride == row_bytes) {
    std::memcpy(out.row(first), initial.row(first),
                static_cast<size_t>((last - first) * row_bytes));
    return;
  }
  if (initial.stride == 0 && first < last) {
    // One row throughout: copies double in length, as long as their source stays in cache.
    std::memcpy(out.row(first), initial.data, static_cast<size_t>(row_bytes));
    const int64_t most = divide_up(8 << 10, row_bytes);
    for (int64_t row = first + 1, count = 0; row < last; row += count) {
      count = std::min({row - first, most, last - row});
      std::memcpy(out.row(row), out.row(first), static_cast<size_t>(count * row_bytes));
    }
    return;
  }
  for_each_piece(first, last, kIndexBlock, [&](int64_t row, int64_t count) {
    int64_t rows[kIndexBlock];
    std::iota(rows, rows + count, row);
    simd::gather_rows({initial, rows, count, row_bytes, out.row(row), streaming});
  });
}

void run(const stw_scatter_args& args) {
  // From this row size on, saving a write of the row pays for noting its winner.
  constexpr int64_t kWideRow = 64;
  const bool empty = args.outer * args.width == 0;
  if (args.start == STW_START_IN_PLACE || empty) {
    check(args.indices, members_with_source(args.sources, args.indices.count));
  }
  if (empty) return;
  if (args.own_lists) return scatter_own_lists(args);
  if (args.reduce == STW_REDUCE_NONE) {
    const bool by_winners = args.start == STW_START_FROM_COPY && row_bytes_of(args) >= kWideRow;
    return by_winners ? scatter_by_winners(args) : scatter_directly(args);
  }
  if (try_scatter_distinct(args) || try_scatter_counts(args)) return;
  const bool direct = args.include_self && args.reduce != STW_REDUCE_MEAN && !args.winners &&
                      !is_half(args.out.dtype) && args.source.dtype == args.out.dtype;
  return direct ? scatter_directly(args) : scatter_by_groups(args);
}

}  // namespace stw::cpu
