// One tile of a product in f32, with its bias and activation. Each result is summed in order.
#pragma once

#include "cuda/kernels/axis.hpp"
#include "cuda/kernels/math.hpp"

namespace stw::cuda {

constexpr int64_t kTileSide = 64;

// A block makes a square of an f32 result, and each thread kEach × kEach of that.
class Tile {
 public:
  __device__ static void multiply(const stw_matmul_args& args, const Place& place) {
    __shared__ Panel a, b;
    const int64_t top = place.along * kSide, left = place.inner * kSide;
    Operand rows(start_of(args.a, place.outer) + top * args.a.row_stride, args.a.row_stride,
                 args.a.column_stride, args.m - top);
    Operand columns(start_of(args.b, place.outer) + left * args.b.column_stride,
                    args.b.column_stride, args.b.row_stride, args.n - left);
    const int row = thread() / (kSide / kEach), column = thread() % (kSide / kEach);
    Four sums[kEach] = {};
    Four next_a = rows.fetch(static_cast<int>(args.k));
    Four next_b = columns.fetch(static_cast<int>(args.k));
    for (auto rest = static_cast<int>(args.k); rest > 0; rest -= kDepth) {
      rows.put(a, next_a);
      columns.put(b, next_b);
      __syncthreads();
      next_a = rows.fetch(rest - kDepth);
      next_b = columns.fetch(rest - kDepth);
      unrolled<kDepth>([&](int k) {
        const Four x = a[k][row], y = b[k][column];
        unrolled<kEach>([&](int i) {
          unrolled<kEach>([&](int j) { sums[i][j] = std::fma(x[i], y[j], sums[i][j]); });
        });
      });
      __syncthreads();
    }
    const int64_t first_column = left + int64_t{column} * kEach;
    finish(args, first_column, sums);
    unrolled<kEach>([&](int i) {
      write_row(args, place.outer, top + int64_t{row} * kEach + i, first_column, sums[i]);
    });
  }

 private:
  static constexpr int kSide = kTileSide, kEach = 4, kDepth = 16;
  struct alignas(kWidestAccess) Four : Pack<float, kEach> {};
  using Panel = Four[kDepth][kSide / kEach + 1];  // the padding spreads a line over the banks

  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ static const float* start_of(const stw_matrix& matrix, int64_t batch) {
    return static_cast<const float*>(matrix.data) + batch * matrix.batch_stride;
  }

  // Reads the tile's rows of a, or its columns of b, a panel at a time. A thread takes kEach
  // adjacent lines at one depth, and neighbouring threads go along the shorter stride.
  class Operand {
   public:
    __device__ Operand(const float* data, int64_t line_stride, int64_t depth_stride, int64_t lines)
        : line_stride_(line_stride),
          depth_stride_(depth_stride),
          depth_(depth_stride == 1 ? thread() % kDepth : thread() / (kSide / kEach)),
          four_(depth_stride == 1 ? thread() / kDepth : thread() % (kSide / kEach)),
          lines_(static_cast<int>(std::min(lines, int64_t{kSide})) - four_ * kEach),
          next_(data + four_ * kEach * line_stride + depth_ * depth_stride) {}

    __device__ Four fetch(int depth_left) {
      Four values;
      unrolled<kEach>([&](int i) {
        values[i] = i < lines_ && depth_ < depth_left ? next_[i * line_stride_] : 0;
      });
      next_ += kDepth * depth_stride_;
      return values;
    }

    __device__ void put(Panel& panel, const Four& values) const { panel[depth_][four_] = values; }

   private:
    int64_t line_stride_, depth_stride_;
    int depth_, four_, lines_;
    const float* next_;
  };

  __device__ __noinline__ static float activate(stw_activation activation, float x) {
    return Math<float>::activate(activation, x);
  }

  __device__ static void finish(const stw_matmul_args& args, int64_t column, Four (&sums)[kEach]) {
    const auto* bias = static_cast<const float*>(args.bias);
    unrolled<kEach>([&](int j) {
      if (!bias || column + j >= args.n) return;
      unrolled<kEach>([&](int i) { sums[i][j] += bias[column + j]; });
    });
    const auto apply = [&](const auto& function) {
      unrolled<kEach * kEach>([&](int at) {
        float& sum = sums[at / kEach][at % kEach];
        sum = function(sum);
      });
    };
    if (args.activation == STW_ACTIVATION_RELU) {
      apply([](float x) { return Math<float>::relu(x); });
    } else if (args.activation != STW_ACTIVATION_NONE) {
      apply([&](float x) { return activate(args.activation, x); });
    }
  }

  __device__ static void write_row(const stw_matmul_args& args, int64_t batch, int64_t row,
                                   int64_t column, const Four& sums) {
    if (row >= args.m) return;
    float* out = static_cast<float*>(args.out) + (batch * args.m + row) * args.n + column;
    if (column + kEach <= args.n && reinterpret_cast<uintptr_t>(out) % sizeof sums == 0)
      return write(out, sums);
    unrolled<kEach>([&](int j) {
      if (column + j < args.n) out[j] = sums[j];
    });
  }
};

}  // namespace stw::cuda
