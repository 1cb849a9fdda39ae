// How the kernels of a chain are cut into tiles. The planner reads these rules to find what may be
// chained, and the backend to aim a kernel at one tile.
//
// `tile_axis(args)` picks the axis to cut, or gives kUntiled. `cut(args, axis, tile)` then calls:
//   tile.size(size)                  once, with the size of that axis, or `tile.shape` for an array
//   tile.operand(data, step, reach)  for each operand that moves `step` bytes for a place of the
//                                    axis, and touches `reach` bytes from there
// Any other operand is used whole by every tile.
#pragma once

#include <algorithm>
#include <bit>

#include "chain.h"
#include "dtype.hpp"
#include "rounding.hpp"

namespace stw {

constexpr int64_t kUntiled = -1;
enum : int64_t { kGatherOuter = 0, kGatherIndices };
enum : int64_t { kSumOuter = 0, kSumLength };
enum : int64_t { kMatmulBatch = 0, kMatmulRows, kMatmulDepth };

// A sum over the batch is made in parts of this many rows, which are then added in order. Eager
// kernels and chains both follow it, so they agree in every bit at any thread count.
inline int64_t rows_per_part(int64_t rows) {
  constexpr int64_t kMinRows = 96;  // adding up the parts then costs about 3% of a matmul
  constexpr int64_t kMaxParts = 16;
  const auto parts = static_cast<uint64_t>(std::clamp<int64_t>(rows / kMinRows, 1, kMaxParts));
  return round_up(
      divide_up(std::max<int64_t>(rows, 1), static_cast<int64_t>(std::bit_floor(parts))), 8);
}

// Whether its columns are summed one row after another. Narrower rows are added side by side.
inline bool sums_row_by_row(const stw_sum_args& args) { return args.inner > 16; }

// Whether its result is too small to give each thread a tile.
inline bool has_small_result(const stw_matmul_args& args) {
  return args.batch * args.m * args.n <= 1 << 14;
}

// Whether it has the form of a weight's gradient, whose depth is the batch.
inline bool sums_over_batch(const stw_matmul_args& args) {
  return args.a.row_stride == 1 && args.b.column_stride == 1 && args.n > 1 && args.k > 1 &&
         has_small_result(args);
}

// Whether each result is one dot product, since `b` would be used too little to pack.
inline bool multiplies_by_dots(const stw_matmul_args& args) {
  return args.a.column_stride == 1 && args.b.row_stride == 1 && (args.m <= 4 || args.n == 1);
}

// Whether a row-major copy of `b` would be quicker to use, and give the same bits.
inline bool gains_from_packing(const stw_matmul_args& args) {
  return args.batch == 1 && !is_half(args.dtype) && args.a.row_stride != 1 &&
         args.b.column_stride != 1 && !multiplies_by_dots(args);
}

inline bool reduces_tiles(stw_kernel kernel, int64_t axis) {
  return (kernel == STW_KERNEL_sum && axis == kSumLength) ||
         (kernel == STW_KERNEL_matmul && axis == kMatmulDepth);
}

inline int64_t first_long_axis(int64_t ndim, const int64_t* shape) {
  const int64_t axis =
      std::find_if(shape, shape + ndim, [](int64_t size) { return size > 1; }) - shape;
  return axis < ndim ? axis : kUntiled;
}

template <class Tile, class Data>
void cut_contiguous(Tile& tile, Data*& data, stw_dtype dtype, int64_t width) {
  tile.operand(data, width * size_of(dtype), width * size_of(dtype));
}

// A reversed axis reaches before the operand's start, and so counts as reaching everywhere.
template <class Tile>
void cut_view(Tile& tile, stw_view& view, int64_t ndim, const int64_t* shape, int64_t axis) {
  int64_t last = 0;
  bool reversed = false;
  for (int64_t inner = axis + 1; inner < ndim; ++inner) {
    last += (shape[inner] - 1) * view.strides[inner];
    reversed |= view.strides[inner] < 0;
  }
  const int64_t size = size_of(view.dtype);
  tile.operand(view.data, view.strides[axis] * size, reversed ? INT64_MAX : (last + 1) * size);
}

inline int64_t tile_axis(const stw_copy_args& args) {
  return first_long_axis(args.ndim, args.shape);
}

template <class Tile>
void cut(stw_copy_args& args, int64_t axis, Tile& tile) {
  tile.shape(args.shape, args.ndim, axis);
  cut_view(tile, args.from, args.ndim, args.shape, axis);
  cut_view(tile, args.to, args.ndim, args.shape, axis);
}

inline int64_t tile_axis(const stw_fill_args& args) {
  return first_long_axis(args.ndim, args.shape);
}

template <class Tile>
void cut(stw_fill_args& args, int64_t axis, Tile& tile) {
  tile.shape(args.shape, args.ndim, axis);
  cut_view(tile, args.to, args.ndim, args.shape, axis);
}

inline int64_t tile_axis(const stw_map_args& args) {
  return first_long_axis(args.ndim, args.shape);
}

template <class Tile>
void cut(stw_map_args& args, int64_t axis, Tile& tile) {
  tile.shape(args.shape, args.ndim, axis);
  int64_t width = 1;
  for (int64_t inner = axis + 1; inner < args.ndim; ++inner) width *= args.shape[inner];
  cut_contiguous(tile, args.out, args.out_dtype, width);
  for (int64_t i = 0; i < args.input_count; ++i)
    cut_view(tile, args.inputs[i], args.ndim, args.shape, axis);
}

inline int64_t tile_axis(const stw_dropout_args& /*args*/) { return 0; }

template <class Tile>
void cut(stw_dropout_args& args, int64_t /*axis*/, Tile& tile) {
  tile.size(args.count);
  cut_contiguous(tile, args.data, args.dtype, 1);
  cut_contiguous(tile, args.out, args.dtype, 1);
}

inline int64_t tile_axis(const stw_sum_args& args) {
  if (args.outer > 1) return kSumOuter;
  return args.dtype == STW_F32 && sums_row_by_row(args) ? kSumLength : kUntiled;
}

template <class Tile>
void cut(stw_sum_args& args, int64_t axis, Tile& tile) {
  if (axis == kSumLength) {
    tile.size(args.length);
    return cut_contiguous(tile, args.data, args.dtype, args.inner);
  }
  tile.size(args.outer);
  cut_contiguous(tile, args.data, args.dtype, args.length * args.inner);
  cut_contiguous(tile, args.out, sum_type(args.dtype), args.inner);
}

inline int64_t tile_axis(const stw_matmul_args& args) {
  if (is_half(args.dtype) || args.n * args.k == 0) return kUntiled;
  if (args.batch != 1) return kMatmulBatch;
  if (!sums_over_batch(args)) return kMatmulRows;
  return args.bias || args.activation != STW_ACTIVATION_NONE ? kUntiled : kMatmulDepth;
}

template <class Tile>
void cut(stw_matmul_args& args, int64_t axis, Tile& tile) {
  const int64_t size = size_of(args.dtype);
  const auto cut_matrix = [&](stw_matrix& matrix, int64_t stride, int64_t rows, int64_t columns) {
    const int64_t last = (rows - 1) * matrix.row_stride + (columns - 1) * matrix.column_stride;
    tile.operand(matrix.data, stride * size, (last + 1) * size);
  };
  if (axis == kMatmulBatch) {
    tile.size(args.batch);
    cut_matrix(args.a, args.a.batch_stride, args.m, args.k);
    cut_matrix(args.b, args.b.batch_stride, args.k, args.n);
    cut_contiguous(tile, args.out, args.dtype, args.m * args.n);
  } else if (axis == kMatmulRows) {
    tile.size(args.m);
    cut_matrix(args.a, args.a.row_stride, 1, args.k);
    cut_contiguous(tile, args.out, args.dtype, args.n);
  } else {
    tile.size(args.k);
    cut_matrix(args.a, args.a.column_stride, args.m, 1);
    cut_matrix(args.b, args.b.row_stride, 1, args.n);
  }
}

inline int64_t tile_axis(const stw_normalize_args& /*args*/) { return 0; }

template <class Tile>
void cut(stw_normalize_args& args, int64_t /*axis*/, Tile& tile) {
  tile.size(args.rows);
  cut_contiguous(tile, args.data, args.dtype, args.width);
  cut_contiguous(tile, args.out, args.dtype, args.width);
  cut_contiguous(tile, args.factors, args.dtype, 1);
}

inline int64_t tile_axis(const stw_normalize_gradient_args& /*args*/) { return 0; }

template <class Tile>
void cut(stw_normalize_gradient_args& args, int64_t axis, Tile& tile) {
  cut(args.forward, axis, tile);
  cut_contiguous(tile, args.incoming, args.forward.dtype, args.forward.width);
  cut_contiguous(tile, args.out, args.forward.dtype, args.forward.width);
}

inline int64_t tile_axis(const stw_gather_args& args) {
  if (args.own_lists || !args.indices.data || args.width * args.indices.count == 0) return kUntiled;
  if (args.outer == 1) return kGatherIndices;
  return args.data.row_stride >= 0 && args.column_stride >= 0 ? kGatherOuter : kUntiled;
}

template <class Tile>
void cut(stw_gather_args& args, int64_t axis, Tile& tile) {
  const stw_dtype dtype = args.data.dtype;
  if (axis == kGatherIndices) {
    tile.size(args.indices.count);
    cut_contiguous(tile, args.indices.data, args.indices.dtype, 1);
    return cut_contiguous(tile, args.out, dtype, args.width);
  }
  tile.size(args.outer);
  const int64_t last =
      (args.indices.limit - 1) * args.data.row_stride + (args.width - 1) * args.column_stride;
  tile.operand(args.data.data, args.data.outer_stride * size_of(dtype),
               (last + 1) * size_of(dtype));
  cut_contiguous(tile, args.out, dtype, args.indices.count * args.width);
}

// Only bags of one length: a tile of ragged ones would start at an offset that is not yet known.
inline int64_t tile_axis(const stw_pool_args& args) {
  const stw_pooling& pooling = args.poolings[0];
  const bool regular = !pooling.segments.offsets && pooling.segments.count > 0;
  return args.count == 1 && regular && pooling.indices.data && !pooling.winners ? 0 : kUntiled;
}

template <class Tile>
void cut(stw_pool_args& args, int64_t /*axis*/, Tile& tile) {
  stw_pooling& pooling = tile.own_copy(args.poolings);
  const int64_t length = pooling.segments.members / pooling.segments.count;
  const int64_t size = size_of(pooling.out.dtype);
  tile.size(pooling.segments.count);
  pooling.indices.count = pooling.segments.members = pooling.segments.count * length;
  cut_contiguous(tile, pooling.indices.data, pooling.indices.dtype, length);
  cut_contiguous(tile, pooling.weights, compute_type(pooling.out.dtype), length);
  cut_contiguous(tile, pooling.sizes, compute_type(pooling.out.dtype), 1);
  tile.operand(pooling.out.data, pooling.out.row_stride * size, pooling.width * size);
}

inline int64_t tile_axis(const stw_row_dots_args& args) {
  return args.indices.data || args.sources || args.bits != 0 ? kUntiled : 0;
}

template <class Tile>
void cut(stw_row_dots_args& args, int64_t /*axis*/, Tile& tile) {
  tile.size(args.indices.count);
  for (stw_rows* rows : {&args.table, &args.values}) {
    const int64_t size = size_of(rows->dtype);
    tile.operand(rows->data, rows->row_stride * size, args.width * size);
  }
  cut_contiguous(tile, args.out, args.values.dtype, 1);
}

// Calls `visit(args)` with a launch's own struct, unless its kernel is never cut.
template <class Visit>
void with_tiled_arguments(stw_kernel kernel, const void* arguments, const Visit& visit) {
  switch (kernel) {
#define STW_VISIT_KERNEL(name) \
  case STW_KERNEL_##name:      \
    return visit(*static_cast<const stw_##name##_args*>(arguments))
    STW_VISIT_KERNEL(copy);
    STW_VISIT_KERNEL(fill);
    STW_VISIT_KERNEL(map);
    STW_VISIT_KERNEL(dropout);
    STW_VISIT_KERNEL(sum);
    STW_VISIT_KERNEL(matmul);
    STW_VISIT_KERNEL(normalize);
    STW_VISIT_KERNEL(normalize_gradient);
    STW_VISIT_KERNEL(gather);
    STW_VISIT_KERNEL(pool);
    STW_VISIT_KERNEL(row_dots);
#undef STW_VISIT_KERNEL
    default:
      return;
  }
}

}  // namespace stw
