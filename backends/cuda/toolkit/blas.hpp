// cuBLAS. It takes 600 MB, so it is loaded only for the first large matmul.
#pragma once

#include "cuda/toolkit/failure.hpp"

struct cublasContext;

namespace stw::cuda {

// One for each stream: cuBLAS is deterministic only if concurrent streams do not share a handle.
class Blas {
 public:
  // Writes the matmul, without bias or activation, to `out` in the compute type. Returns false if
  // cuBLAS does not support it on this GPU.
  bool multiply(const stw_matmul_args& args, void* out, cudaStream_t stream);

 private:
  cublasContext* handle_ = nullptr;
};

}  // namespace stw::cuda
