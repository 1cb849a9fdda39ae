#include "cuda/toolkit/blas.hpp"

#include <cublas_v2.h>
#include <dlfcn.h>

#include "contract/matmul_tiles.hpp"

namespace stw::cuda {
namespace {

class Library {
  template <class Function>
  Function* find(const char* name) const {
    void* function = dlsym(library_, name);
    if (!function) fail(std::string("cuBLAS lacks ") + name);
    return reinterpret_cast<Function*>(function);
  }

  static void* load() {
    const std::string file = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) {
      fail("a product of this size needs cuBLAS: put the folder of " + file +
           " on LD_LIBRARY_PATH (" + dlerror() + ")");
    }
    return library;
  }

  void* library_ = load();

 public:
#define STW_FIND(name) find<decltype(name)>(#name)
  decltype(&cublasCreate_v2) create = STW_FIND(cublasCreate_v2);
  decltype(&cublasSetStream_v2) set_stream = STW_FIND(cublasSetStream_v2);
  decltype(&cublasGemmStridedBatchedEx_64) multiply = STW_FIND(cublasGemmStridedBatchedEx_64);
  decltype(&cublasGetStatusString) describe = STW_FIND(cublasGetStatusString);
#undef STW_FIND
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(std::string("cuBLAS: ") + library().describe(status),
       status == CUBLAS_STATUS_ALLOC_FAILED ? STW_ERROR_MEMORY : STW_ERROR_BACKEND);
}

cudaDataType type_of(stw_dtype dtype) {
  constexpr cudaDataType kTypes[] = {CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_16BF};
  return kTypes[dtype - STW_F32];
}

// cuBLAS is column-major, so to it a row-major matrix is already transposed.
struct Transposed {
  Transposed(const stw_matrix& matrix, int64_t rows, int64_t columns) {
    const bool by_rows = is_by_rows(matrix, columns);
    operation = by_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
    leading = by_rows ? matrix.row_stride : std::max(matrix.column_stride, rows);
  }

  cublasOperation_t operation;
  int64_t leading;
};

}  // namespace

bool Blas::multiply(const stw_matmul_args& args, void* out, cudaStream_t stream) {
  if (!handle_) {
    cublasHandle_t created = nullptr;
    check_blas(library().create(&created));
    handle_ = created;
  }
  check_blas(library().set_stream(handle_, stream));

  // (a b)' = b' a'. CUBLAS_COMPUTE_32F keeps all the bits of an f32, where TF32 would not.
  const Transposed a(args.a, args.m, args.k);
  const Transposed b(args.b, args.k, args.n);
  const bool wide = args.dtype == STW_F64;
  static constexpr double kDoubles[] = {0, 1};
  static constexpr float kFloats[] = {0, 1};
  const auto number = [&](int value) -> const void* {
    return wide ? static_cast<const void*>(kDoubles + value) : kFloats + value;
  };
  const cudaDataType type = type_of(args.dtype);
  const cublasStatus_t status = library().multiply(
      handle_, b.operation, a.operation, args.n, args.m, args.k, number(1), args.b.data, type,
      b.leading, args.b.batch_stride, args.a.data, type, a.leading, args.a.batch_stride, number(0),
      out, type_of(compute_type(args.dtype)), args.n, args.m * args.n, args.batch,
      wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) return false;
  check_blas(status);
  return true;
}

}  // namespace stw::cuda
