// The host program's capture of a graph, in CUDA's default, global mode. The rules are those of
// NVIDIA's programming guide, and tests/cuda/test_guest.py checks their outcome on a GPU. Calls
// that break a capture in any mode, such as `cudaDeviceSynchronize`, do not exist here at all.

#include <utility>

#include "machine.hpp"

namespace emulator {
namespace {

cudaStream_t capturing = nullptr;
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

}  // namespace

void note_unsafe_call() {
  require(!capturing || thread_mode == cudaStreamCaptureModeRelaxed,
          "only a thread in the relaxed mode allocates or waits during a capture");
}

// The stream that captures counts as a blocking one, with which the legacy stream synchronizes.
void require_not_capturing(cudaStream_t stream) {
  require(!capturing || (stream != capturing && stream != cudaStreamLegacy),
          "a guest leaves a stream alone while it captures");
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const Entry entry;
  capturing = stream;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t* /*pGraph*/) {
  const Entry entry;
  require(thread_mode == cudaStreamCaptureModeGlobal, "a thread gets its capture mode back");
  capturing = nullptr;
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  const Entry entry;
  if (capturing && stream == cudaStreamLegacy) return failed(cudaErrorStreamCaptureImplicit);
  *pCaptureStatus =
      stream == capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  const Entry entry;
  std::swap(*mode, thread_mode);
  return cudaSuccess;
}
