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

}  // namespace stw::cuda
