// The gradient of the source of a min or max, in which only an element's winner fetches it.

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {

void run(const stw_gather_won_args& given) {
  const stw_gather_args& args = given.gather;
  const stw_dtype dtype = args.data.dtype;
  const int64_t size = size_of(dtype), members = args.indices.count;
  if (args.width == 0) return;
  const auto gather_block = [&](int64_t outer, int64_t first, int64_t count) {
    const int64_t start = outer * args.data.outer_stride;
    int64_t buffer[kIndexBlock];
    simd::gather_won({.from = advance(args.data.data, dtype, start),
                      .winners = given.winners + start,
                      .size = size,
                      .width = args.width,
                      .limit = args.indices.limit,
                      .rows = resolve(args.indices, first, count, buffer).rows,
                      .first = first,
                      .count = count,
                      .out = advance(args.out, dtype, (outer * members + first) * args.width)});
  };
  const int64_t row_work = args.width * (2 * size + 8) + simd::kRowWork;
  parallel_ranges(args.outer * members, workers_for(args.outer * members * row_work),
                  [&](int64_t first, int64_t last, int64_t) {
                    for_each_row_piece(first, last, members, kIndexBlock, gather_block);
                  });
}

}  // namespace stw::cpu
