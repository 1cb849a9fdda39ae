#include "cuda/kernels/fill.hpp"
#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/move.hpp"

namespace stw::cuda {
namespace {

struct ByIndex {
  __device__ int64_t entry(int64_t outer, int64_t place) const {
    return fetch_index(indices, outer * list_stride + place);
  }

  __device__ Move find(int64_t outer, int64_t place, int64_t fetched) const {
    const int64_t row = row_of(indices, widen_integer(fetched, indices.dtype));
    return {row < 0 ? nullptr : data.row(outer, row), out.row(outer, place)};
  }

  __device__ void check(int64_t outer, int64_t place) const {
    checked_row(faults, indices, outer * list_stride + place);
  }

  Faults faults;
  stw_indices indices;
  int64_t list_stride;
  Table data, out;
};

template <class T>
void gather_won(Stream& stream, const stw_gather_won_args& args) {
  const stw_indices indices = args.gather.indices;
  const int64_t width = args.gather.width;
  const Divisor by_width(width), by_members(indices.count);
  const T* data = static_cast<const T*>(args.gather.data.data);
  const int64_t* winners = args.winners;
  T* out = static_cast<T*>(args.gather.out);
  for_each(stream, args.gather.outer * indices.count * width, [=] __device__(int64_t element) {
    const auto [member, column] = by_width.split(element);
    const auto [outer, position] = by_members.split(member);
    const int64_t row = row_of(indices, read_index(indices, position));
    const int64_t place = (outer * indices.limit + row) * width + column;
    out[element] = row >= 0 && winners[place] == position ? data[place] : T{0};
  });
}

}  // namespace

void run(Stream& stream, const stw_gather_args& args) {
  const bool empty = args.outer * args.width * args.indices.count == 0;
  if (args.check_first || empty) check_indices(stream, args.indices);
  if (empty) return;
  const int64_t count = args.own_lists ? args.indices.count / args.outer : args.indices.count;
  const stw_dtype dtype = args.data.dtype;
  const Table data(args.data, args.column_stride);
  const Table out({args.out, dtype, count * args.width, args.width});
  move_rows(stream, ByIndex{stream.faults(), args.indices, args.own_lists ? count : 0, data, out},
            {args.outer, count, args.width, dtype, args.fill_value}, {data, out});
}

void run(Stream& stream, const stw_gather_last_args& args) {
  using Winner = unsigned long long;  // a position
  stw_gather_args gather = args.gather;
  const stw_indices indices = gather.indices;
  if (gather.outer * gather.width * indices.count == 0) return run(stream, gather);
  const int64_t lists = gather.own_lists ? gather.outer : 1;
  const Divisor length(indices.count / lists);
  Winner* winners = stream.scratch<Winner>(lists * indices.limit);
  int64_t* rows = stream.scratch<int64_t>(indices.count);
  set_bytes(stream, winners, 0, lists * indices.limit * int64_t{sizeof(Winner)});
  const Faults faults = stream.faults();
  for_each(stream, indices.count, [=] __device__(int64_t position) {
    const int64_t row = checked_row(faults, indices, position);
    rows[position] = row;
    if (row >= 0)
      atomicMax(winners + length.split(position).quotient * indices.limit + row,
                static_cast<Winner>(position));
  });
  for_each(stream, indices.count, [=] __device__(int64_t position) {
    const int64_t row = rows[position];
    if (row < 0 || winners[length.split(position).quotient * indices.limit + row] !=
                       static_cast<Winner>(position))
      rows[position] = -1;
  });
  gather.indices = {rows, STW_I64, indices.count, indices.limit, kPositions};
  run(stream, gather);
}

void run(Stream& stream, const stw_gather_won_args& args) {
  if (args.gather.outer * args.gather.indices.count * args.gather.width == 0) return;
  with_size(size_of(args.gather.data.dtype), [&]<class T>(T) { gather_won<T>(stream, args); });
}

void run(Stream& stream, const stw_gather_map_args& args) {
  const int64_t size = args.indices.count * args.width, stride = 1;
  if (size == 0) return;
  run(stream, stw_gather_args{.indices = args.indices,
                              .outer = 1,
                              .width = args.width,
                              .data = {const_cast<void*>(args.table), args.dtype, 0, args.width},
                              .column_stride = 1,
                              .out = args.out});
  const auto input = [&](const void* data) {
    return stw_view{const_cast<void*>(data), args.dtype, &stride};
  };
  run(stream, stw_map_args{args.formula,
                           args.dtype,
                           1,
                           &size,
                           args.c ? 3 : 2,
                           {input(args.a), input(args.out), input(args.c)},
                           args.dtype,
                           args.out});
}

}  // namespace stw::cuda
