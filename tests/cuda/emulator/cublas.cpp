// cuBLAS's product as its manual defines it: by columns, with its checks of the arguments.

#include <cublas_v2.h>

#include <algorithm>

#include "contract/numbers.hpp"
#include "machine.hpp"

struct cublasContext {
  int device;
  cudaStream_t stream;
};

namespace {

struct Operand {
  // op(X)[row, column]
  double at(int64_t batch, int64_t row, int64_t column) const {
    const int64_t i = batch * stride +
                      (operation == CUBLAS_OP_N ? row + column * leading : column + row * leading);
    if (type == CUDA_R_16F) return stw::widen(static_cast<const stw::Half*>(data)[i]);
    if (type == CUDA_R_16BF) return stw::widen(static_cast<const stw::Bfloat*>(data)[i]);
    return type == CUDA_R_32F ? static_cast<const float*>(data)[i]
                              : static_cast<const double*>(data)[i];
  }

  bool holds(int64_t rows, int64_t columns) const {
    return leading >= std::max<int64_t>(operation == CUBLAS_OP_N ? rows : columns, 1);
  }

  cublasOperation_t operation;
  const void* data;
  cudaDataType type;
  int64_t leading, stride;
};

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext{emulator::current_device()};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId) {
  handle->stream = streamId;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an emulated error"; }

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int64_t m, int64_t n,
    int64_t k, const void* alpha, const void* A, cudaDataType Atype, int64_t lda, long long strideA,
    const void* B, cudaDataType Btype, int64_t ldb, long long strideB, const void* beta, void* C,
    cudaDataType Ctype, int64_t ldc, long long strideC, int64_t batchCount,
    cublasComputeType_t computeType, cublasGemmAlgo_t /*algo*/) {
  const emulator::Entry entry;
  emulator::require(handle->device == emulator::current_device(),
                    "a handle's own device is current");
  const Operand a = {transa, A, Atype, lda, strideA};
  const Operand b = {transb, B, Btype, ldb, strideB};
  if (!a.holds(m, k) || !b.holds(k, n) || ldc < std::max<int64_t>(m, 1))
    return CUBLAS_STATUS_INVALID_VALUE;
  const bool wide = Atype == CUDA_R_64F;
  emulator::require(Atype == Btype && Ctype == (wide ? CUDA_R_64F : CUDA_R_32F) &&
                        computeType == (wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F),
                    "the types of a product are a row of the manual's table");
  // Device 1 stands for a GPU without such products.
  if (Atype == CUDA_R_16BF && handle->device == 1) return CUBLAS_STATUS_NOT_SUPPORTED;
  const double factor = Operand{CUBLAS_OP_N, alpha, Ctype}.at(0, 0, 0);
  const double kept = Operand{CUBLAS_OP_N, beta, Ctype}.at(0, 0, 0);
  ++emulator::counts.cublas_matmuls;
  emulator::queue(handle->stream, [=] {
    for (int64_t i = 0; i < batchCount * n * m; ++i) {
      const int64_t batch = i / m / n;
      const int64_t column = i / m % n;
      const int64_t row = i % m;
      double sum = 0;
      for (int64_t depth = 0; depth < k; ++depth)
        sum += a.at(batch, row, depth) * b.at(batch, depth, column);
      sum = factor * sum + (kept == 0 ? 0
                                      : kept * Operand{CUBLAS_OP_N, C, Ctype, ldc, strideC}.at(
                                                   batch, row, column));
      const int64_t place = batch * strideC + row + column * ldc;
      if (wide) {
        static_cast<double*>(C)[place] = sum;
      } else {
        static_cast<float*>(C)[place] = static_cast<float>(sum);
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
