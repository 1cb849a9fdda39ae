#include "cpu/indices.hpp"
#include "cpu/reduce.hpp"
#include "cpu/scatter.hpp"

namespace stw::cpu {
namespace {

// Every owner reads all the indices, which stops paying with more of them than this.
constexpr int64_t kMostOwners = 16;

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

// Does all that concerns rows [low, high) of one outer place.
void scatter_owned(const stw_scatter_args& args, int64_t outer, int64_t low, int64_t high) {
  start_rows(args, outer, low, high);
  const int64_t members = members_with_source(args.sources, args.indices.count);
  for_each_piece(0, members, kIndexBlock, [&](int64_t first, int64_t count) {
    int64_t buffer[kIndexBlock];
    int64_t rows[kIndexBlock + simd::kSlack];
    int64_t positions[kIndexBlock + simd::kSlack];
    const int64_t* named = resolve(args.indices, first, count, buffer).rows;
    count = simd::keep_rows(named, count, low, high, first, rows, positions);

    int64_t* scales = buffer;
    if (args.scales) {
      const int64_t size = size_of(args.out.dtype);
      simd::gather_rows({{args.scales, size}, positions, count, size, scales, false});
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
  });
}

}  // namespace

void scatter_directly(const stw_scatter_args& args) {
  const int64_t rows = args.indices.limit;
  const int64_t row_bytes = args.width * size_of(args.out.dtype);
  const int64_t start_work = args.start == STW_START_IN_PLACE ? 0 : rows * row_bytes;
  const int64_t move_work = args.indices.count * (2 * row_bytes + simd::kRowWork);
  const int64_t workers = workers_for(args.outer * (start_work + move_work));
  // Owners' shares start on cache lines, and are never smaller than one.
  const int64_t wanted = std::min(divide_up(workers, args.outer), kMostOwners);
  const int64_t share =
      round_up(divide_up(std::max<int64_t>(rows, 1), wanted), divide_up(64, row_bytes));
  const int64_t owners = std::max<int64_t>(divide_up(rows, share), 1);
  parallel_ranges(args.outer * owners, workers, [&](int64_t task, int64_t last, int64_t) {
    for (; task < last; ++task) {
      const int64_t low = task % owners * share;
      scatter_owned(args, task / owners, low, std::min(low + share, rows));
    }
  });
}

}  // namespace stw::cpu
