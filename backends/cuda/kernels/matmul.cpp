// Matmuls: small ones here, and the rest by cuBLAS.

#include "cuda/kernels/axis.hpp"
#include "cuda/kernels/math.hpp"

namespace stw::cuda {
namespace {

// With one thread for each result, a matmul this small takes about as long as a launch. A model
// with no larger one never loads cuBLAS.
bool is_small(const stw_matmul_args& args) {
  constexpr int64_t kDeepest = 256;
  constexpr int64_t kMaxMultiplications = 1 << 20;
  return args.k == 0 ||
         (args.k <= kDeepest && args.batch * args.m * args.n <= kMaxMultiplications / args.k);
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

template <class Real>
void multiply(Stream& stream, const stw_matmul_args& args) {
  const Axis results(args.batch, args.m, args.n);
  Real* products = nullptr;
  if (!is_small(args)) {
    // A pending fault does not stop cuBLAS, so it never writes the caller's tensor.
    const bool direct = !is_half(args.dtype) && !args.in_place;
    products = direct ? static_cast<Real*>(args.out) : stream.scratch<Real>(results.size());
    if (!stream.multiply(args, products)) products = nullptr;
    if (products == args.out && !args.bias && args.activation == STW_ACTIVATION_NONE) return;
  }
  for_each(stream, results.size(), [=] __device__(int64_t item) {
    const Place place = results[item];
    Real value = products ? products[item] : dot_at<Real>(args, place);
    if (args.bias) value += load_element<Real>(args.bias, args.dtype, place.inner);
    store_element(args.out, args.dtype, item, Math<Real>::activate(args.activation, value));
  });
}

}  // namespace

void run(Stream& stream, const stw_matmul_args& args) {
  if (args.batch * args.m * args.n == 0) return;
  (args.dtype == STW_F64 ? multiply<double> : multiply<float>)(stream, args);
}

}  // namespace stw::cuda
