// Adds to rows with atomics. The GPU takes those on one address in turn, so a hot id would set the
// time of the whole launch. So a block keeps sums in shared memory for the first addresses that it
// meets, which the hot ones are among, and a thread keeps its own while its address stays the same.
#pragma once

#include "cuda/kernels/packs.hpp"

namespace stw::cuda {

template <class Real, int kCount>
__device__ void add_atomically(Real* to, const Pack<Real, kCount>& values) {
#if __CUDA_ARCH__ >= 900
  if constexpr (kCount > 1) {
    using Vector = std::conditional_t<kCount == 4, float4, float2>;
    atomicAdd(reinterpret_cast<Vector*>(to), reinterpreted<Vector>(values));
    return;
  }
#endif
  unrolled<kCount>([&](int i) { atomicAdd(to + i, values[i]); });
}

// All kBlock threads of a block must make one, and `finish` it.
template <class Real, int kCount>
class AtomicSums {
 public:
  using Row = Pack<Real, kCount>;

  __device__ AtomicSums() {
    for (unsigned i = threadIdx.x; i < kSlots; i += kBlock)
      slots().owners[i] = 0, slots().sums[i] = {};
    __syncthreads();
  }

  __device__ void add(Real* to, const Row& values) {
    if (to != own_address_) pass_on(), own_address_ = to, own_sum_ = {};
    unrolled<kCount>([&](int i) { own_sum_[i] += values[i]; });
  }

  __device__ void finish() const {
    pass_on();
    __syncthreads();
    for (unsigned i = threadIdx.x; i < kSlots; i += kBlock) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): an atomic takes no pointer
      if (auto* to = reinterpret_cast<Real*>(slots().owners[i])) add_to_global(to, slots().sums[i]);
    }
  }

 private:
  static constexpr unsigned kSlots = 1024;

  struct Slots {
    Count owners[kSlots];
    Row sums[kSlots];
  };

  __device__ static Slots& slots() {
    __shared__ Slots shared;
    return shared;
  }

  __device__ static void add_to_global(Real* to, const Row& values) {
    assume_global(to);
    add_atomically(to, values);
  }

  __device__ void pass_on() const {
    if (!own_address_) return;
    const auto address = reinterpret_cast<Count>(own_address_);
    const Count slot = address / sizeof(Row) % kSlots;
    const Count owner = atomicCAS(&slots().owners[slot], Count{0}, address);
    if (owner != 0 && owner != address) return add_to_global(own_address_, own_sum_);
    unrolled<kCount>([&](int i) { atomicAdd(&slots().sums[slot][i], own_sum_[i]); });
  }

  Real* own_address_ = nullptr;
  Row own_sum_ = {};
};

}  // namespace stw::cuda
