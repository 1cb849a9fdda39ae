// Matrix products through OpenBLAS. Its thread count is process-wide and changes the bits of a
// result, so this module has a private copy that runs on one thread. Products are cut into tiles by
// their shape alone, and the tiles go to Strewn's pool.

#include <cblas.h>

#include <algorithm>
#include <climits>

#include "contract/backend.h"

// OpenBLAS's own constructor starts a thread for each core unless these are already set.
extern "C" int blas_cpu_number;
extern "C" int blas_num_threads;

namespace {

const stw_host* host = nullptr;

[[gnu::constructor(101)]] void keep_to_one_thread() { blas_cpu_number = blas_num_threads = 1; }

int64_t divide_up(int64_t count, int64_t part) { return (count + part - 1) / part; }

// Each tile packs its operands again, so tiles are as large as leaves work for several threads.
struct Tiling {
  explicit Tiling(const stw_matmul_args& args) : args(args), rows(args.m), columns(args.n) {
    constexpr int64_t kWantedTiles = 8;
    constexpr int64_t kLeastSide = 128;
    constexpr int64_t kGreatestSide = 1024;
    while (std::max(rows, columns) >
           (count() < kWantedTiles ? 2 * kLeastSide - 1 : kGreatestSide)) {
      int64_t& side = rows >= columns ? rows : columns;
      side = divide_up(side, 32) * 16;
    }
  }

  int64_t across() const { return divide_up(args.n, columns); }
  int64_t down() const { return divide_up(args.m, rows); }
  int64_t count() const { return args.batch * down() * across(); }

  const stw_matmul_args& args;
  int64_t rows, columns;
};

template <class T>
struct Operand {
  Operand(const stw_matrix& matrix, int64_t columns, int64_t batch, int64_t row, int64_t column)
      : data(static_cast<const T*>(matrix.data) + batch * matrix.batch_stride +
             row * matrix.row_stride + column * matrix.column_stride),
        form(matrix.column_stride == 1 && matrix.row_stride >= columns ? CblasNoTrans : CblasTrans),
        stride(static_cast<int>(form == CblasNoTrans ? matrix.row_stride : matrix.column_stride)) {}

  const T* data;
  CBLAS_TRANSPOSE form;
  int stride;
};

template <class T, auto kGemm>
void multiply_tile(void* closure, int64_t tile, int64_t /*worker*/) {
  const Tiling& tiling = *static_cast<const Tiling*>(closure);
  const stw_matmul_args& args = tiling.args;
  const int64_t column = tile % tiling.across() * tiling.columns;
  const int64_t row = tile / tiling.across() % tiling.down() * tiling.rows;
  const int64_t batch = tile / tiling.across() / tiling.down();
  const auto rows = static_cast<int>(std::min(tiling.rows, args.m - row));
  const auto columns = static_cast<int>(std::min(tiling.columns, args.n - column));
  const Operand<T> a(args.a, args.k, batch, row, 0);
  const Operand<T> b(args.b, args.n, batch, 0, column);
  T* out = static_cast<T*>(args.out) + (batch * args.m + row) * args.n + column;
  for (int64_t i = 0; args.bias && i < rows; ++i) {
    std::copy_n(static_cast<const T*>(args.bias) + column, columns, out + i * args.n);
  }
  kGemm(CblasRowMajor, a.form, b.form, rows, columns, static_cast<int>(args.k), 1, a.data, a.stride,
        b.data, b.stride, args.bias ? 1 : 0, out, static_cast<int>(args.n));
}

stw_support supports(stw_kernel kernel, const void* arguments) {
  if (kernel != STW_KERNEL_matmul) return STW_UNSUPPORTED;
  const auto& args = *static_cast<const stw_matmul_args*>(arguments);
  const int64_t largest = std::max({args.n, args.k, args.a.row_stride, args.a.column_stride,
                                    args.b.row_stride, args.b.column_stride});
  if (largest > INT_MAX || std::min({args.m, args.n, args.k}) == 0) return STW_UNSUPPORTED;
  return STW_PREFERRED;
}

stw_status launch(void* /*stream*/, stw_kernel /*kernel*/, const void* arguments,
                  const char* /*function*/, stw_fault* /*fault*/) {
  // OpenBLAS has buffers for only so many callers at once.
  constexpr int64_t kMostWorkers = 64;
  Tiling tiling(*static_cast<const stw_matmul_args*>(arguments));
  host->run_tasks(tiling.count(), kMostWorkers,
                  tiling.args.dtype == STW_F32 ? multiply_tile<float, cblas_sgemm>
                                               : multiply_tile<double, cblas_dgemm>,
                  &tiling);
  return STW_OK;
}

constexpr stw_backend kBackend = {
    .struct_size = sizeof(stw_backend),
    .version = STW_CONTRACT_VERSION,
    .name = "openblas",
    .dlpack_device_type = 1,
    .attach = [](const stw_host* lent) { host = lent; },
    .supports = supports,
    .launch = launch,
};

}  // namespace

// The first is for the loader, and the second for `stw_backend_register` in a static build.
STW_API const stw_backend* stw_backend_entry() { return &kBackend; }
STW_API const stw_backend* stw_openblas_backend() { return &kBackend; }
