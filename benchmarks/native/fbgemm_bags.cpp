// FBGEMM's single-table bag kernels, on OpenMP's threads. Its Python package exports them but has
// no headers, so they are declared here, and harness/fbgemm.py loads the package first.
#include <strewn/base.h>

#include <cstdint>
#include <functional>

namespace fbgemm {

template <class In, class Index, class Offset, class Out>
class EmbeddingSpMDMKernelSignature {
 public:
  using Type =
      std::function<bool(int64_t bags, int64_t id_count, int64_t rows, const In* table,
                         const Index* ids, const Offset* offsets, const float* weights, Out* out)>;
};

template <class In, class Index, class Offset, class Out, bool kThreadLocal>
typename EmbeddingSpMDMKernelSignature<In, Index, Offset, Out>::Type GenerateEmbeddingSpMDM(
    int64_t width, bool weighted, bool mean, int prefetch, bool positional, bool offsets,
    bool bf16_out, bool bf16_in);

template <class Index, class Offset, class Out>
typename EmbeddingSpMDMKernelSignature<uint8_t, Index, Offset, Out>::Type
GenerateEmbeddingSpMDMNBit(int bits, int64_t width, bool weighted, bool mean, int prefetch,
                           bool positional, bool offsets);

}  // namespace fbgemm

// All of a call but its ids.
struct SumBags {
  const void* table;
  const int64_t* offsets;  // where each bag starts, and where the last one ends
  const float* weights;    // or null
  void* out;               // f16 for an f16 table, and otherwise f32
  int64_t bits;            // 32 and 16 are floats, 8 and 4 quantised rows
  int64_t rows;
  int64_t width;
  int64_t bags;
  int64_t prefetch;  // how many ids ahead
  int64_t threads;
};

namespace {

template <class In, class Out, class Kernel>
bool share_out(const Kernel& kernel, const SumBags& call, const int64_t* ids) {
  bool valid = true;
#pragma omp parallel for num_threads(call.threads) reduction(&& : valid)
  for (int64_t part = 0; part < call.threads; ++part) {
    const int64_t first = call.bags * part / call.threads;
    const int64_t last = call.bags * (part + 1) / call.threads;
    const int64_t start = call.offsets[first];
    valid = kernel(last - first, call.offsets[last] - start, call.rows,
                   static_cast<const In*>(call.table), ids + start, call.offsets + first,
                   call.weights ? call.weights + start : nullptr,
                   static_cast<Out*>(call.out) + first * call.width) &&
            valid;
  }
  return valid;
}

template <class In, class Out>
bool sum_bags(const SumBags& call, const int64_t* ids) {
  const auto kernel = fbgemm::GenerateEmbeddingSpMDM<In, int64_t, int64_t, Out, true>(
      call.width, call.weights != nullptr, false, static_cast<int>(call.prefetch), false, true,
      false, false);
  return share_out<In, Out>(kernel, call, ids);
}

bool sum_4_bit_bags(const SumBags& call, const int64_t* ids) {
  const auto kernel = fbgemm::GenerateEmbeddingSpMDMNBit<int64_t, int64_t, float>(
      4, call.width, call.weights != nullptr, false, static_cast<int>(call.prefetch), false, true);
  return share_out<uint8_t, float>(kernel, call, ids);
}

}  // namespace

// False if an id is out of range. FBGEMM keeps each kernel that it has compiled.
STW_API bool bench_fbgemm_bags(const SumBags* call, const int64_t* ids) {
  if (call->bits == 32) return sum_bags<float, float>(*call, ids);
  if (call->bits == 16) return sum_bags<uint16_t, uint16_t>(*call, ids);
  if (call->bits == 8) return sum_bags<uint8_t, float>(*call, ids);
  return sum_4_bit_bags(*call, ids);
}
