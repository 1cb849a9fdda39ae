// cuBLAS, which is loaded for the first large product since it takes 600 MB.
#pragma once

#include "cuda/toolkit/failure.hpp"

struct cublasContext;

namespace stw::cuda {

// cuBLAS repeats its bits only if streams that run at once do not share a handle.
class Blas {
 public:
  // Writes the product without bias or activation to `out`, in the compute type. Says whether this
  // GPU has such a product.
  bool multiply(const stw_matmul_args& args, void* out, cudaStream_t stream);

 private:
  cublasContext* handle_ = nullptr;
};

}  // namespace stw::cuda
