// For providers that call a library's single-threaded GEMM. Its rounding depends on the shape that
// it is given, so a matmul is cut into tiles by its shape alone, whatever the number of threads.
#pragma once

#include <algorithm>

#include "activation.hpp"
#include "backend.h"
#include "numbers.hpp"
#include "rounding.hpp"

namespace stw {

// One tile, as a matmul whose output rows are `out_stride` apart.
struct MatmulTile : stw_matmul_args {
  int64_t out_stride;

  // Applies the activation to the tile's results, while they are in cache.
  void activate(const stw_host& host) const {
    const int64_t stride = 1;
    for (int64_t row = 0; row < m; ++row) {
      const stw_view line = {advance(out, dtype, row * out_stride), dtype, &stride};
      const stw_map_args map = {
          {function_of(activation)}, dtype, 1, &n, 1, {line}, dtype, line.data};
      host.launch(STW_KERNEL_map, &map);
    }
  }
};

class MatmulTiles {
 public:
  // The library repacks its inputs for every tile, so tiles are as large as they can be while
  // leaving work for several threads.
  explicit MatmulTiles(const stw_matmul_args& args) : args_(args), rows_(args.m), columns_(args.n) {
    constexpr int64_t kWantedTiles = 8;
    constexpr int64_t kMinSide = 128;
    constexpr int64_t kMaxSide = 1024;
    while (std::max(rows_, columns_) > (count() < kWantedTiles ? 2 * kMinSide - 1 : kMaxSide)) {
      int64_t& side = rows_ >= columns_ ? rows_ : columns_;
      side = divide_up(side, 128) * 64;
    }
  }

  int64_t count() const { return args_.batch * down() * across(); }

  MatmulTile operator[](int64_t index) const {
    const int64_t column = index % across() * columns_;
    const int64_t row = index / across() % down() * rows_;
    const int64_t batch = index / across() / down();
    const auto at = [&](const void* data, int64_t offset) {
      return data ? advance(data, args_.dtype, offset) : nullptr;
    };
    MatmulTile tile = {args_, args_.n};
    tile.batch = 1;
    tile.m = std::min(rows_, args_.m - row);
    tile.n = std::min(columns_, args_.n - column);
    tile.a.data = at(args_.a.data, batch * args_.a.batch_stride + row * args_.a.row_stride);
    tile.b.data = at(args_.b.data, batch * args_.b.batch_stride + column * args_.b.column_stride);
    tile.bias = at(args_.bias, column);
    tile.out = at(args_.out, (batch * args_.m + row) * args_.n + column);
    return tile;
  }

 private:
  int64_t across() const { return divide_up(args_.n, columns_); }
  int64_t down() const { return divide_up(args_.m, rows_); }

  const stw_matmul_args& args_;
  int64_t rows_, columns_;
};

// Whether a matrix with that many columns is row-major. Otherwise it is column-major.
inline bool is_by_rows(const stw_matrix& matrix, int64_t columns) {
  return matrix.column_stride == 1 && matrix.row_stride >= columns;
}

}  // namespace stw
