// Matmuls through OpenBLAS. Its thread count is process-wide and changes the bits of a result, so
// this module has a private copy that runs on one thread. A matmul is cut into tiles by its shape
// alone, and the tiles go to Strewn's pool.

#include <cblas.h>

#include <algorithm>
#include <climits>

#include "contract/headroom.hpp"
#include "contract/matmul_tiles.hpp"
#include "openblas/buffers.hpp"

// OpenBLAS's own constructor starts a thread for each core unless these are already set.
extern "C" int blas_cpu_number;
extern "C" int blas_num_threads;

namespace {

const stw_host* host = nullptr;

[[gnu::constructor(101)]] void keep_to_one_thread() { blas_cpu_number = blas_num_threads = 1; }

struct Operand {
  Operand(const stw_matrix& matrix, int64_t columns)
      : form(stw::is_by_rows(matrix, columns) ? CblasNoTrans : CblasTrans),
        stride(static_cast<int>(form == CblasNoTrans ? matrix.row_stride : matrix.column_stride)) {}

  CBLAS_TRANSPOSE form;
  int stride;
};

template <class T, auto kGemm>
void multiply_tile(void* tiles, int64_t index, int64_t /*worker*/) {
  const stw::MatmulTile tile = (*static_cast<const stw::MatmulTiles*>(tiles))[index];
  const Operand a(tile.a, tile.k);
  const Operand b(tile.b, tile.n);
  T* out = static_cast<T*>(tile.out);
  for (int64_t i = 0; tile.bias && i < tile.m; ++i) {
    std::copy_n(static_cast<const T*>(tile.bias), tile.n, out + i * tile.out_stride);
  }
  kGemm(CblasRowMajor, a.form, b.form, static_cast<int>(tile.m), static_cast<int>(tile.n),
        static_cast<int>(tile.k), 1, static_cast<const T*>(tile.a.data), a.stride,
        static_cast<const T*>(tile.b.data), b.stride, tile.bias ? 1 : 0, out,
        static_cast<int>(tile.out_stride));
  if (tile.activation != STW_ACTIVATION_NONE) tile.activate(*host);
}

stw_support supports(stw_kernel kernel, const void* arguments) {
  if (kernel != STW_KERNEL_matmul) return STW_UNSUPPORTED;
  const auto& args = *static_cast<const stw_matmul_args*>(arguments);
  const int64_t largest = std::max({args.n, args.k, args.a.row_stride, args.a.column_stride,
                                    args.b.row_stride, args.b.column_stride});
  if (stw::is_half(args.dtype) || largest > INT_MAX || std::min({args.m, args.n, args.k}) == 0)
    return STW_UNSUPPORTED;
  return stw::has_room(stw::kLibraryBytes) ? STW_PREFERRED : STW_UNSUPPORTED;
}

stw_status launch(void* /*stream*/, stw_kernel kernel, const void* arguments,
                  const char* /*function*/, stw_fault* /*fault*/) {
  // OpenBLAS's own allocator, which a static build uses, serves only so many callers at once.
  constexpr int64_t kMaxWorkers = 64;
  const auto& args = *static_cast<const stw_matmul_args*>(arguments);
  stw::MatmulTiles tiles(args);
  // Its kernels for small tiles also call malloc, and do not check the result.
  const stw::Headroom room(std::min({tiles.count(), host->num_threads(), kMaxWorkers}));
  const stw::openblas::BufferReservation buffers(room.workers());
  if (buffers.count() == 0) return host->launch(kernel, arguments);
  host->run_tasks(tiles.count(), buffers.count(),
                  args.dtype == STW_F32 ? multiply_tile<float, cblas_sgemm>
                                        : multiply_tile<double, cblas_dgemm>,
                  &tiles);
  return STW_OK;
}

constexpr stw_backend kBackend = {
    .struct_size = sizeof(stw_backend),
    .version = STW_CONTRACT_VERSION,
    .name = "openblas",
    .dlpack_device_type = 1,
    .attach = [](const stw_host* services) { host = services; },
    .supports = supports,
    .launch = launch,
};

}  // namespace

// The first is for the loader, and the second for `stw_backend_register` in a static build.
STW_API const stw_backend* stw_backend_entry() { return &kBackend; }
STW_API const stw_backend* stw_openblas_backend() { return &kBackend; }
