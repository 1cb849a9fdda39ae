// What the backend throws, and `backend.cpp` turns into a status.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "contract/backend.h"

namespace stw::cuda {

// With a cause in words, or with a fault that a kernel recorded.
struct Failure {
  stw_status status;
  std::string cause;
  stw_fault fault;
};

[[noreturn]] inline void fail(std::string cause, stw_status status = STW_ERROR_BACKEND) {
  throw Failure{status, std::move(cause), {}};
}

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fail(std::string("CUDA: ") + cudaGetErrorString(error),
       error == cudaErrorMemoryAllocation ? STW_ERROR_MEMORY : STW_ERROR_BACKEND);
}

}  // namespace stw::cuda
