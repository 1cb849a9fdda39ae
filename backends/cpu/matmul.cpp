// The built-in product, cut into tiles by its shape alone.

#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/routines.hpp"

namespace stw::cpu {

void run(const stw_matmul_args& args) {
  // A tile packs its part of `b` again, which costs as much as about 8 of its rows.
  constexpr int64_t kTileRows = 192;
  constexpr int64_t kTileColumns = 128;
  constexpr double kMultiplicationsPerWork = 8;
  const int64_t row_tiles = divide_up(args.m, kTileRows);
  const int64_t column_tiles = divide_up(args.n, kTileColumns);
  const double work = static_cast<double>(args.batch * args.n) * static_cast<double>(args.k) *
                      static_cast<double>(args.m + 8) / kMultiplicationsPerWork;
  const int64_t tiles = args.batch * row_tiles * column_tiles;
  const auto at = [&](const stw_matrix& matrix, int64_t batch, int64_t row, int64_t column) {
    const int64_t offset =
        batch * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride;
    return stw_matrix{advance(matrix.data, args.dtype, offset), 0, matrix.row_stride,
                      matrix.column_stride};
  };
  parallel_ranges(
      tiles, workers_for(cast<int64_t>(work)), [&](int64_t tile, int64_t last, int64_t) {
        for (; tile < last; ++tile) {
          const int64_t column = tile % column_tiles * kTileColumns;
          const int64_t row = tile / column_tiles % row_tiles * kTileRows;
          const int64_t batch = tile / column_tiles / row_tiles;
          simd::multiply({
              .dtype = args.dtype,
              .m = std::min(kTileRows, args.m - row),
              .n = std::min(kTileColumns, args.n - column),
              .k = args.k,
              .a = at(args.a, batch, row, 0),
              .b = at(args.b, batch, 0, column),
              .bias = args.bias ? advance(args.bias, args.dtype, column) : nullptr,
              .out = advance(args.out, args.dtype, (batch * args.m + row) * args.n + column),
              .out_stride = args.n,
          });
        }
      });
}

}  // namespace stw::cpu
