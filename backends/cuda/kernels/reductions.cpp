// Sums and extremes along an axis.

#include "contract/combine.hpp"
#include "cuda/kernels/axis.hpp"
#include "cuda/kernels/packs.hpp"

namespace stw::cuda {
namespace {

template <class Real>
struct Summing {
  using State = std::conditional_t<std::is_integral_v<Real>, int64_t, double>;

  __device__ State read(const Place& place) const {
    return load_element<Real>(args.data, args.dtype, place.offset);
  }
  __device__ State combine(State a, State b) const { return plus(a, b); }

  __device__ void write(int64_t offset, State total) const {
    if constexpr (!std::is_integral_v<Real>) total /= args.divisor;
    store_element(args.out, out_dtype, offset, total);
  }

  stw_sum_args args;
  stw_dtype out_dtype;
};

template <class Real>
struct Searching {
  struct State {
    Real value;
    int64_t position;  // from 1, or 0 for none
  };

  __device__ State read(const Place& place) const {
    return {load_element<Real>(args.data, args.dtype, place.offset), place.along + 1};
  }

  __device__ State combine(const State& a, const State& b) const {
    const State first = a.position < b.position ? a : b;
    const State second = a.position < b.position ? b : a;
    return first.position == 0 || beats(args.reduce, second.value, first.value) ? second : first;
  }

  __device__ void write(int64_t offset, const State& best) const {
    if (args.out) store_element(args.out, args.dtype, offset, best.value);
    if (args.positions) args.positions[offset] = best.position - 1 + args.base;
  }

  stw_extremes_args args;
};

}  // namespace

void sum_into(Stream& stream, const stw_sum_args& args, stw_dtype out_dtype) {
  with_compute_type(args.dtype, [&]<class Real>(Real) {
    reduce_axis(stream, Summing<Real>{args, out_dtype}, {args.outer, args.length, args.inner});
  });
}

void run(Stream& stream, const stw_sum_args& args) { sum_into(stream, args, sum_type(args.dtype)); }

void run(Stream& stream, const stw_extremes_args& args) {
  with_compute_type(args.dtype, [&]<class Real>(Real) {
    reduce_axis(stream, Searching<Real>{args}, {args.outer, args.length, args.inner});
  });
}

}  // namespace stw::cuda
