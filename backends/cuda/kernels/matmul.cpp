// Matmuls. Small ones are made here, with their bias and activation in the same launch. The rest go
// to cuBLAS, beside whose time a second pass over the result is short.

#include "cuda/kernels/matmul_tile.hpp"

namespace stw::cuda {
namespace {

// With one thread for each result, a matmul this small takes about as long as a launch.
bool is_tiny(const stw_matmul_args& args) {
  constexpr int64_t kDeepest = 256;
  constexpr int64_t kMaxMultiplications = 1 << 20;
  return args.k == 0 ||
         (args.k <= kDeepest && args.batch * args.m * args.n <= kMaxMultiplications / args.k);
}

Axis tiles_of(const stw_matmul_args& args) {
  return {args.batch, divide_up(args.m, kTileSide), divide_up(args.n, kTileSide)};
}

bool has_epilogue(const stw_matmul_args& args) {
  return args.bias || args.activation != STW_ACTIVATION_NONE;
}

// cuBLAS multiplies up to twice as fast. Tiles win where its launch outweighs that, or where the
// product is so shallow that a second pass would take as long. Such a model never loads cuBLAS.
bool suits_tiles(const stw_matmul_args& args) {
  constexpr int64_t kDeepest = 512, kShallow = 64;
  constexpr int64_t kMaxMultiplications = 1 << 28;
  if (args.dtype != STW_F32 || args.k > kDeepest) return false;
  return tiles_of(args).size() * kTileSide * kTileSide <= kMaxMultiplications / args.k ||
         (has_epilogue(args) && args.k <= kShallow && std::min(args.m, args.n) > kTileSide / 2);
}

template <bool kLean>
void multiply_in_tiles(Stream& stream, const stw_matmul_args& args) {
  const Axis tiles = tiles_of(args);
  for_each_block<kLean>(stream, tiles.size(),
                        [=] __device__(int64_t tile) { Tile::multiply(args, tiles[tile]); });
}

template <class Real>
__device__ Real dot_at(const stw_matmul_args& args, const Place& place) {
  const int64_t a = place.outer * args.a.batch_stride + place.along * args.a.row_stride;
  const int64_t b = place.outer * args.b.batch_stride + place.inner * args.b.column_stride;
  Real sum = 0;
  for (int64_t i = 0; i < args.k; ++i) {
    sum = std::fma(load_element<Real>(args.a.data, args.dtype, a + i * args.a.column_stride),
                   load_element<Real>(args.b.data, args.dtype, b + i * args.b.row_stride), sum);
  }
  return sum;
}

// Writes the results, kCount at a time, from `products` or else from the operands.
template <class Real, int kCount>
void write_results(Stream& stream, const stw_matmul_args& args, const Real* products) {
  using Row = Pack<Real, kCount>;
  const Axis results(args.batch, args.m, args.n / kCount);
  for_each(stream, results.size(), [=] __device__(int64_t item) {
    const Place place = results[item];
    Row values = products ? read<Row>(products + item * kCount) : Row{dot_at<Real>(args, place)};
    if (args.bias) {
      const Row bias =
          load<Real, kCount>(advance(args.bias, args.dtype, place.inner * kCount), args.dtype);
      unrolled<kCount>([&](int i) { values[i] += bias[i]; });
    }
    unrolled<kCount>([&](int i) { values[i] = Math<Real>::activate(args.activation, values[i]); });
    store(advance(args.out, args.dtype, item * kCount), args.dtype, values);
  });
}

template <class Real>
void multiply_with_cublas(Stream& stream, const stw_matmul_args& args) {
  // A pending fault does not stop cuBLAS, so it never writes the caller's tensor.
  const bool direct = !is_half(args.dtype) && !args.in_place;
  Real* products =
      direct ? static_cast<Real*>(args.out) : stream.scratch<Real>(args.batch * args.m * args.n);
  if (!stream.multiply(args, products)) return write_results<Real, 1>(stream, args, nullptr);
  if (direct && !has_epilogue(args)) return;
  if constexpr (std::is_same_v<Real, float>) {
    if (widest_access({4 * args.n, address_of(args.out), address_of(args.bias)}) == kWidestAccess)
      return write_results<Real, 4>(stream, args, products);
  }
  write_results<Real, 1>(stream, args, products);
}

template <class Real>
void multiply(Stream& stream, const stw_matmul_args& args) {
  if (is_tiny(args)) return write_results<Real, 1>(stream, args, nullptr);
  if (!suits_tiles(args)) return multiply_with_cublas<Real>(stream, args);
  const bool is_crowded = tiles_of(args).size() > 2 * stream.device().multiprocessors();
  (is_crowded ? multiply_in_tiles<true> : multiply_in_tiles<false>)(stream, args);
}

}  // namespace

void run(Stream& stream, const stw_matmul_args& args) {
  if (args.batch * args.m * args.n == 0) return;
  (args.dtype == STW_F64 ? multiply<double> : multiply<float>)(stream, args);
}

}  // namespace stw::cuda
