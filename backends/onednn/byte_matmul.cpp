#include "onednn/byte_matmul.hpp"

#include <bit>

#include "contract/matmul_tiles.hpp"
#include "contract/packed_layout.hpp"
#include "onednn/primitives.hpp"

namespace stw::onednn {
namespace {

// The sums are exact however they are cut. oneDNN repacks the weights for every tile.
constexpr int64_t kTileRows = 256;
constexpr int64_t kTileColumns = 192;

// Turns a tile's sums into its results. Unsigned arithmetic wraps.
void finish(const stw_packed_matmul_args& args, const MatmulTile& tile, int64_t row,
            int64_t column) {
  const PackedLayout layout(args.b_dtype, args.k, args.n);
  const uint32_t zero_point =
      args.a_zero_point ? *static_cast<const uint8_t*>(args.a_zero_point) : 0;
  uint32_t shifts[kTileColumns], zero_points[kTileColumns];
  float scales[kTileColumns], biases[kTileColumns];
  const int64_t columns = tile.n;
  for (int64_t j = 0; j < columns; ++j) {
    shifts[j] = zero_point * static_cast<const uint32_t*>(args.packed)[layout.sum_at(column + j)];
    zero_points[j] = args.b_zero_points ? args.b_zero_points[column + j] : 0;
    scales[j] = args.a_scale ? *args.a_scale * args.b_scales[column + j] : 0;
    biases[j] = args.bias ? args.bias[column + j] : 0;
  }
  for (int64_t i = 0; i < tile.m; ++i) {
    const auto* codes = static_cast<const uint8_t*>(args.a) + (row + i) * args.k;
    uint32_t row_sum = -zero_point * static_cast<uint32_t>(args.k);
#pragma omp simd reduction(+ : row_sum)
    for (int64_t p = 0; p < args.k; ++p) row_sum += codes[p];
    uint32_t* out = static_cast<uint32_t*>(tile.out) + i * args.n;
#pragma omp simd
    for (int64_t j = 0; j < columns; ++j) out[j] -= shifts[j] + row_sum * zero_points[j];
    if (!args.a_scale) continue;
#pragma omp simd
    for (int64_t j = 0; j < columns; ++j) {
      const auto sum = static_cast<float>(static_cast<int32_t>(out[j]));
      out[j] = std::bit_cast<uint32_t>(sum * scales[j] + biases[j]);
    }
  }
  if (args.activation != STW_ACTIVATION_NONE) tile.activate(*host);
}

}  // namespace

bool can_multiply_bytes(const stw_packed_matmul_args& args) {
  // Without VNNI, its sums of two products saturate at 16 bits.
  static const bool is_exact = has_instructions(dnnl::cpu_isa::avx512_core_vnni);
  constexpr int64_t kMaxSide = 1 << 16;
  const bool is_dense = is_by_rows(args.b, args.n)
                            ? args.b.row_stride == args.n
                            : args.b.row_stride == 1 && args.b.column_stride == args.k;
  return is_exact && args.a_dtype == STW_U8 && args.b_dtype == STW_I8 && is_dense && args.m > 0 &&
         std::min(args.n, args.k) > 1 && std::max(args.n, args.k) <= kMaxSide;
}

int64_t count_byte_tiles(const stw_packed_matmul_args& args) {
  return divide_up(args.m, kTileRows) * divide_up(args.n, kTileColumns);
}

bool multiply_byte_tile(const stw_packed_matmul_args& args, int64_t index) {
  const int64_t across = divide_up(args.n, kTileColumns);
  const int64_t row = index / across * kTileRows, column = index % across * kTileColumns;
  const MatmulTile tile = {{.dtype = STW_F32,
                            .m = std::min(kTileRows, args.m - row),
                            .n = std::min(kTileColumns, args.n - column),
                            .activation = args.activation,
                            .out = advance(args.out, STW_I32, row * args.n + column)},
                           args.n};
  const PrimitiveKey key = {.kind = PrimitiveKey::kMatmul,
                            .dtype = STW_U8,
                            .m = tile.m,
                            .n = tile.n,
                            .k = args.k,
                            .a_strides = {args.k, 1},
                            .b_strides = {args.b.row_stride, args.b.column_stride},
                            .out_stride = args.n};
  if (!run(key, {advance(args.a, STW_U8, row * args.k), tile.out,
                 advance(args.b.data, STW_I8, column * args.b.column_stride)})) {
    return false;
  }
  finish(args, tile, row, column);
  return true;
}

}  // namespace stw::onednn
