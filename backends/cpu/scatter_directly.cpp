
#include <cstring>
#include <optional>

#include "cpu/indices.hpp"
#include "cpu/long_sums.hpp"
#include "cpu/reduce.hpp"
#include "cpu/scatter.hpp"
#include "cpu/simd/indices.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

// Every owner reads all the indices, which stops paying with more of them than this.
constexpr int64_t kMaxOwners = 16;

template <class T, stw_reduce kReduce>
void combine_integers(const simd::RowMoves& moves) {
  const int64_t width = moves.row_bytes / int64_t{sizeof(T)};
  const auto merge = [](T& total, T value) {
    total = cast<T>(combine<kReduce>(widen(total), widen(value)));
  };
  const simd::RowMoves local = moves;
  for (int64_t i = 0; i < local.count; ++i) {
    T* to = reinterpret_cast<T*>(local.to.row(local.to_rows[i]));
    const T* from = reinterpret_cast<const T*>(local.from.row(local.from_rows[i]));
    if (width == 1) {
      merge(*to, *from);
    } else {
      for (int64_t column = 0; column < width; ++column) merge(to[column], from[column]);
    }
  }
}

void move_rows(const stw_scatter_args& args, const simd::RowMoves& moves, const void* scales) {
  const stw_dtype dtype = args.out.dtype;
  if (args.reduce == STW_REDUCE_NONE) return simd::place_rows(moves);
  if (is_floating(dtype)) return simd::combine_rows(moves, dtype, args.reduce, scales);
  with_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<Compute<T>>) {
      with_reduction(args.reduce, [&](auto reduce) { combine_integers<T, reduce()>(moves); });
    }
  });
}

using TwoFloats = float __attribute__((vector_size(8)));

// For a sole owner of rows of a few bytes, where listing the moves costs more than making them.
// Returns how many it made before a row outside [0, limit).
template <class T, bool kAdd>
int64_t move_narrow(const simd::Table to, const simd::Table from, const int64_t* rows,
                    int64_t count, int64_t limit) {
  const auto valid = [&](int64_t row) {
    return static_cast<uint64_t>(row) < static_cast<uint64_t>(limit);
  };

  const auto read = [](const char* at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
  };
  const auto with = [&](T total, int64_t position) {
    return kAdd ? total + read(from.row(position)) : read(from.row(position));
  };
  const auto write = [&](int64_t row, T total) { std::memcpy(to.row(row), &total, sizeof total); };
  const auto move = [&](int64_t row, int64_t position) {
    write(row, with(read(to.row(row)), position));
  };
  int64_t i = 0;
  // Rows are read ahead of the stores, which they would otherwise wait for.
  while (i + 4 <= count) {
    __builtin_prefetch(simd::Table{rows, sizeof *rows}.row(i + simd::kStreamAhead));
    __builtin_prefetch(from.row(i + simd::kStreamAhead));
    const int64_t a = rows[i], b = rows[i + 1], c = rows[i + 2], d = rows[i + 3];
    if (!valid(a) || !valid(b) || !valid(c) || !valid(d)) break;
    if (((a ^ b) | (a ^ c) | (a ^ d)) == 0) [[unlikely]] {
      // A run of one row is summed in a register.
      T total = read(to.row(a));
      for (; i < count && rows[i] == a; ++i) total = with(total, i);
      write(a, total);
      continue;
    }
    move(a, i);
    move(b, i + 1);
    move(c, i + 2);
    move(d, i + 3);
    i += 4;
  }
  for (; i < count && valid(rows[i]); ++i) move(rows[i], i);
  return i;
}

using NarrowMover = decltype(&move_narrow<float, true>);

NarrowMover narrow_mover(const stw_scatter_args& args) {
  const stw_dtype dtype = args.out.dtype;
  const int64_t bytes = args.width * size_of(dtype);
  if (args.reduce == STW_REDUCE_NONE) {
    if (bytes == 4) return move_narrow<uint32_t, false>;
    if (bytes == 8) return move_narrow<uint64_t, false>;
  } else if (args.reduce == STW_REDUCE_SUM && !args.sources && !args.scales) {
    if (dtype == STW_F32 && bytes == 4) return move_narrow<float, true>;
    if (dtype == STW_F32 && bytes == 8) return move_narrow<TwoFloats, true>;
    if (dtype == STW_F64 && bytes == 8) return move_narrow<double, true>;
    if (dtype == STW_I64 && bytes == 8) return move_narrow<uint64_t, true>;
  }
  return nullptr;
}

// Does all that concerns rows [low, high) of one outer place.
void scatter_owned(const stw_scatter_args& args, int64_t outer, int64_t low, int64_t high,
                   std::optional<HotRows::Share> hot) {
  start_rows(args, outer, low, high);
  const NarrowMover mover = high - low == args.indices.limit ? narrow_mover(args) : nullptr;
  const int64_t* unchecked = unchecked_rows(args.indices);
  const int64_t members = members_with_source(args.sources, args.indices.count);
  const auto move_block = [&](int64_t first, int64_t count) {
    // Returns the rows that are left.
    const auto try_narrow = [&](const int64_t* rows) {
      if (!mover) return rows;
      const simd::Table source = simd::table_of(args.source, outer);
      const int64_t done = mover(simd::table_of(args.out, outer),
                                 {source.row(first), source.stride}, rows, count, high);
      first += done;
      count -= done;
      return rows + done;
    };
    if (unchecked) try_narrow(unchecked + first);
    if (count == 0) return;
    int64_t buffer[kIndexBlock];
    const int64_t* named = try_narrow(resolve(args.indices, first, count, buffer).rows);
    if (count == 0) return;
    int64_t rows[kIndexBlock + simd::kSlack];
    int64_t positions[kIndexBlock + simd::kSlack];
    count = simd::keep_rows(named, count, low, high, first, rows, positions);

    char* scales = reinterpret_cast<char*>(buffer);
    if (args.scales) {
      with_size(size_of(args.out.dtype), [&]<class T>(T) {
        const auto* from = static_cast<const T*>(args.scales);
        for (int64_t i = 0; i < count; ++i)
          std::memcpy(&scales[i * sizeof(T)], from + positions[i], sizeof(T));
      });
    }
    if (args.sources) {
      for (int64_t i = 0; i < count; ++i) positions[i] = args.sources[positions[i]];
    }
    move_rows(args,
              {.to = simd::table_of(args.out, outer),
               .to_rows = rows,
               .from = simd::table_of(args.source, outer),
               .from_rows = positions,
               .count = count,
               .row_bytes = args.width * size_of(args.out.dtype)},
              args.scales ? scales : nullptr);
  };
  for_each_piece(0, members, kIndexBlock, [&](int64_t first, int64_t count) {
    move_block(first, count);
    if (hot) hot->sample(first, count);
  });
  if (hot) hot->finish();
}

}  // namespace

void scatter_directly(const stw_scatter_args& args) {
  const int64_t rows = args.indices.limit;
  const int64_t row_bytes = args.width * size_of(args.out.dtype);
  const int64_t start_work = args.start == STW_START_IN_PLACE ? 0 : rows * row_bytes;
  const int64_t move_work = args.indices.count * (2 * row_bytes + simd::kRowWork);
  const int64_t workers = workers_for(args.outer * (start_work + move_work));
  // Every owner also reads all cache lines of a narrow source. If the table is in cache and most of
  // the work is such reading, more owners gain nothing.
  constexpr int64_t kCachedBytes = 8 << 20;
  const bool one_owner =
      narrow_mover(args) && rows * row_bytes <= kCachedBytes && 8 * args.indices.count > rows;
  // Owners' shares start on cache lines, and are never smaller than one.
  const int64_t wanted = one_owner ? 1 : std::min(divide_up(workers, args.outer), kMaxOwners);
  const int64_t share =
      round_up(divide_up(std::max<int64_t>(rows, 1), wanted), divide_up(64, row_bytes));
  const int64_t owners = std::max<int64_t>(divide_up(rows, share), 1);
  std::optional<HotRows> hot_rows;
  if (HotRows::is_needed(args)) hot_rows.emplace(args, share, workers);
  parallel_ranges(args.outer * owners, workers, [&](int64_t task, int64_t last, int64_t worker) {
    for (; task < last; ++task) {
      const int64_t outer = task / owners;
      const int64_t low = task % owners * share;
      const int64_t high = std::min(low + share, rows);
      std::optional<HotRows::Share> hot;
      if (hot_rows) hot.emplace(*hot_rows, worker, simd::table_of(args.out, outer), low, high);
      scatter_owned(args, outer, low, high, hot);
    }
  });
}

}  // namespace stw::cpu
