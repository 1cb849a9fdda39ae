#include "cpu/cpu.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/targets.hpp"

namespace stw::cpu {

const stw_host* host = nullptr;

namespace {

void attach(const stw_host* lent) {
  host = lent;
  simd::choose_best_target();
}

stw_support supports(stw_kernel kernel, const void* arguments) {
  if (kernel != STW_KERNEL_matmul) return STW_PREFERRED;
  // Providers gain up to a fifth on large products, and nothing on shallow ones. A small result
  // gives them too few tiles for the threads. docs/performance.csv has the figures by shape.
  constexpr double kLargeMatmul = 1 << 24;
  constexpr int64_t kMinDepth = 128;
  constexpr int64_t kLargestSmallResult = 1 << 14;
  const auto& args = *static_cast<const stw_matmul_args*>(arguments);
  const double size = static_cast<double>(args.m * args.n) * static_cast<double>(args.k);
  const bool large =
      size >= kLargeMatmul && args.k >= kMinDepth && args.m * args.n > kLargestSmallResult;
  return large ? STW_SUPPORTED : STW_PREFERRED;
}

stw_status launch(void* /*stream*/, stw_kernel kernel, const void* arguments,
                  const char* /*function*/, stw_fault* fault) {
  try {
    switch (kernel) {
#define STW_RUN_KERNEL(name)                                \
  case STW_KERNEL_##name:                                   \
    run(*static_cast<const stw_##name##_args*>(arguments)); \
    return STW_OK;
      STW_FOR_EACH_KERNEL(STW_RUN_KERNEL)
#undef STW_RUN_KERNEL
      default:
        return STW_ERROR_BACKEND;
    }
  } catch (const Failure& failure) {
    *fault = failure.fault;
    return failure.status;
  }
}

stw_status launch_chain(void* /*stream*/, const stw_chain_args* chain, stw_fault* fault) {
  try {
    run(*chain);
    return STW_OK;
  } catch (const Failure& failure) {
    *fault = failure.fault;
    return failure.status;
  }
}

}  // namespace

constinit const stw_backend kBackend = {
    .struct_size = sizeof(stw_backend),
    .version = STW_CONTRACT_VERSION,
    .name = "cpu",
    .dlpack_device_type = 1,
    .attach = attach,
    .supports = supports,
    .launch = launch,
    .launch_chain = launch_chain,
};

}  // namespace stw::cpu
