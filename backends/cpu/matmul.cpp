// The built-in product. How its rows and columns are cut into tiles changes no bit of it. How its
// depth is cut does, and follows from the shape alone.

#include "cpu/simd/matmul.hpp"
#include "contract/matmul_tiles.hpp"
#include "contract/tiling.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/map.hpp"

namespace stw::cpu {
namespace {

// A tile packs its part of `b` again, which costs as much as about 8 of its rows.
constexpr int64_t kMaxTileRows = 384;
constexpr int64_t kMaxTileColumns = 128;
constexpr int64_t kTileRowStep = 24;
constexpr int64_t kTileColumnStep = 32;
constexpr double kMultiplicationsPerWork = 8;

// The gradient of a layer's weight is a small product over the whole batch, with too few tiles to
// share. Its depth is cut instead.
int64_t part_depth(const stw_matmul_args& args) {
  constexpr int64_t kMinDepth = 512;
  constexpr int64_t kMaxParts = 16;
  if (sums_over_batch(args)) return rows_per_part(args.k);
  if (args.k < 2 * kMinDepth || !has_small_result(args)) return args.k;
  return round_up(divide_up(args.k, std::min(args.k / kMinDepth, kMaxParts)), 128);
}

void activate(const stw_matmul_args& args, void* values, int64_t count) {
  const void* inputs[3] = {values};
  simd::map({function_of(args.activation)}, args.dtype, inputs, values, count);
}

class Tiles {
 public:
  // `args` is all of the launch `whole`, or some of its rows or batches.
  Tiles(const stw_matmul_args& args, const stw_matmul_args& whole, bool may_share)
      : args_(args),
        by_dots_(multiplies_by_dots(whole)),
        depth_(std::max<int64_t>(part_depth(whole), 1)),
        parts_(args.k <= depth_ ? 1 : divide_up(args.k, depth_)),
        size_(args.batch * args.m * args.n),
        workers_(may_share ? workers_for(work_of(args)) : 1),
        down_(divide_up(args.m, kMaxTileRows)),
        across_(divide_up(args.n, kMaxTileColumns)),
        later_parts_(size_ * size_of(args.dtype), parts_ - 1) {
    while (count() < 4 * workers_ && count() % workers_ != 0) {
      ++(args.m / down_ >= args.n / across_ ? down_ : across_);
    }
    rows_ = round_up(divide_up(args.m, down_), kTileRowStep);
    columns_ = round_up(divide_up(args.n, across_), kTileColumnStep);
    down_ = divide_up(args.m, rows_);
    across_ = divide_up(args.n, columns_);
  }

  void multiply() const {
    parallel_ranges(count(), workers_, [&](int64_t tile, int64_t last, int64_t) {
      for (; tile < last; ++tile) multiply(tile);
    });
    for (int64_t part = 1; part < parts_; ++part) {
      const void* inputs[3] = {args_.out, later_parts_.data(part - 1)};
      simd::map({STW_MAP_ADD}, args_.dtype, inputs, args_.out, size_);
    }
    if (parts_ > 1 && args_.activation != STW_ACTIVATION_NONE) activate(args_, args_.out, size_);
  }

 private:
  int64_t count() const { return parts_ * args_.batch * down_ * across_; }

  stw_matrix at(const stw_matrix& matrix, int64_t batch, int64_t row, int64_t column) const {
    const int64_t offset =
        batch * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride;
    return {advance(matrix.data, args_.dtype, offset), 0, matrix.row_stride, matrix.column_stride};
  }

  void multiply(int64_t tile) const {
    const int64_t column = tile % across_ * columns_;
    const int64_t row = tile / across_ % down_ * rows_;
    const int64_t batch = tile / across_ / down_ % args_.batch;
    const int64_t part = tile / across_ / down_ / args_.batch;
    const stw_activation activation =
        parts_ == 1 ? args_.activation : stw_activation{STW_ACTIVATION_NONE};
    const simd::Matmul job = {
        .dtype = args_.dtype,
        .m = std::min(rows_, args_.m - row),
        .n = std::min(columns_, args_.n - column),
        .k = std::min(depth_, args_.k - part * depth_),
        .a = at(args_.a, batch, row, part * depth_),
        .b = at(args_.b, batch, part * depth_, column),
        .bias = args_.bias && part == 0 ? advance(args_.bias, args_.dtype, column) : nullptr,
        .relu = activation == STW_ACTIVATION_RELU,
        .by_dots = by_dots_,
        .out = advance(part == 0 ? args_.out : later_parts_.data(part - 1), args_.dtype,
                       (batch * args_.m + row) * args_.n + column),
        .out_stride = args_.n,
    };
    simd::multiply(job);
    if (activation == STW_ACTIVATION_NONE || job.relu) return;
    if (job.n == args_.n) return activate(args_, job.out, job.m * job.n);
    for (int64_t i = 0; i < job.m; ++i) {
      activate(args_, advance(job.out, args_.dtype, i * args_.n), job.n);
    }
  }

  const stw_matmul_args& args_;
  bool by_dots_;
  int64_t depth_, parts_, size_, workers_, down_, across_;
  int64_t rows_ = 0, columns_ = 0;
  Scratch<char> later_parts_;
};

// A contiguous f32 copy of a 16-bit operand, which keeps its adjacent elements adjacent.
class Widened {
 public:
  Widened(const stw_matmul_args& args, const stw_matrix& from, int64_t rows, int64_t columns)
      : values_(args.batch * rows * columns) {
    const bool by_rows = is_by_rows(from, columns);
    matrix = {values_.data(), rows * columns, by_rows ? columns : 1, by_rows ? 1 : rows};
    const int64_t shape[] = {args.batch, by_rows ? rows : columns, by_rows ? columns : rows};
    const int64_t strides[] = {from.batch_stride, by_rows ? from.row_stride : from.column_stride,
                               1};
    const int64_t contiguous[] = {rows * columns, shape[2], 1};
    run(stw_copy_args{3,
                      shape,
                      {const_cast<void*>(from.data), args.dtype, strides},
                      {values_.data(), STW_F32, contiguous}});
  }

  stw_matrix matrix{};

 private:
  Scratch<float> values_;
};

void multiply_halves(const stw_matmul_args& args) {
  const Widened a(args, args.a, args.m, args.k);
  const Widened b(args, args.b, args.k, args.n);
  const Scratch<float> bias(args.bias ? args.n : 0);
  if (args.bias) convert(args.bias, args.dtype, bias.data(), STW_F32, args.n);
  const int64_t size = args.batch * args.m * args.n;
  const Scratch<float> out(size);
  const stw_matmul_args widened = {
      STW_F32,         args.batch, args.m,   args.n,
      args.k,          a.matrix,   b.matrix, args.bias ? bias.data() : nullptr,
      args.activation, out.data()};
  Tiles(widened, widened, true).multiply();
  const int64_t stride = 1;
  run(stw_copy_args{1, &size, {out.data(), STW_F32, &stride}, {args.out, args.dtype, &stride}});
}

}  // namespace

int64_t work_of(const stw_matmul_args& args) {
  return cast<int64_t>(static_cast<double>(args.batch * args.n) * static_cast<double>(args.k + 8) *
                       static_cast<double>(args.m + 8) / kMultiplicationsPerWork);
}

void multiply_tile(const stw_matmul_args& tile, const stw_matmul_args& whole, bool may_share) {
  if (tile.batch * tile.m > 0) Tiles(tile, whole, may_share).multiply();
}

void run(const stw_matmul_args& args) {
  if (args.batch * args.m * args.n == 0) return;
  is_half(args.dtype) ? multiply_halves(args) : Tiles(args, args, true).multiply();
}

}  // namespace stw::cpu
