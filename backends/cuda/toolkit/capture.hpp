// The host program may be capturing a CUDA graph of its own, which one careless call invalidates.
#pragma once

#include "cuda/toolkit/failure.hpp"

namespace stw::cuda {

// Whether work on this stream would join a capture, or break one. The legacy default stream does
// so while any blocking stream captures.
inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaError_t error = cudaStreamIsCapturing(stream, &status);
  if (error == cudaErrorStreamCaptureImplicit) return true;
  check(error);
  return status != cudaStreamCaptureStatusNone;
}

inline void refuse_capturing(cudaStream_t stream) {
  if (!is_capturing(stream)) return;
  fail(
      "the stream is capturing a CUDA graph, which cannot hold Strewn's calls: make them before "
      "the capture or after it, or give the context a stream of its own");
}

// In CUDA's default mode, a capture forbids every thread to allocate or wait, on any stream. This
// lifts the ban for a scope.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&other_mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&other_mode_); }

 private:
  cudaStreamCaptureMode other_mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace stw::cuda
