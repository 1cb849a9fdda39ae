// Matmuls, softmaxes and layer norms through oneDNN, in pieces that run on Strewn's pool.

#include <atomic>
#include <cmath>

#include "contract/headroom.hpp"
#include "contract/matmul_tiles.hpp"
#include "onednn/byte_matmul.hpp"
#include "onednn/primitives.hpp"

namespace stw::onednn {

const stw_host* host = nullptr;

namespace {

bool usable = false;
bool native_bf16 = false;
bool avx512 = false;

// Calls `task(index)` on the pool. oneDNN crashes when it gets no memory for the code that it
// generates, so without room for that the built-in kernel does the whole of the work.
template <class Task>
stw_status parallel(stw_kernel kernel, const void* arguments, int64_t count, const Task& task) {
  const Headroom room(std::min(count, host->num_threads()));
  if (room.workers() == 0) return host->launch(kernel, arguments);
  struct Job {
    const Task& task;
    std::atomic<stw_status> status{STW_OK};
  } job{task};
  const auto run_one = [](void* closure, int64_t index, int64_t /*worker*/) {
    Job& job = *static_cast<Job*>(closure);
    try {
      job.task(index);
    } catch (const std::bad_alloc&) {
      job.status = STW_ERROR_MEMORY;
    }
  };
  host->run_tasks(count, room.workers(), run_one, &job);
  return job.status;
}

// oneDNN tells row-major from column-major by which stride is 1, so a vector's strides are
// normalised.
std::array<int64_t, 2> strides_of(const stw_matrix& matrix, int64_t rows, int64_t columns) {
  if (columns == 1 && matrix.row_stride == 1) return {1, 1};
  if (rows == 1 && matrix.column_stride == 1) return {columns, 1};
  return {matrix.row_stride, matrix.column_stride};
}

// The bias and the activation are fused into the primitive. But oneDNN's ReLU turns a NaN into 0,
// and its sigmoid has no subnormal results, so Strewn's own versions of those run on each tile
// afterwards.
stw_status multiply(const stw_matmul_args& args) {
  const MatmulTiles tiles(args);
  const bool own =
      args.activation == STW_ACTIVATION_RELU || args.activation == STW_ACTIVATION_SIGMOID;
  std::atomic<bool> refused = false;
  const stw_status status = parallel(STW_KERNEL_matmul, &args, tiles.count(), [&](int64_t index) {
    const MatmulTile tile = tiles[index];
    const PrimitiveKey key = {
        .kind = PrimitiveKey::kMatmul,
        .dtype = tile.dtype,
        .m = tile.m,
        .n = tile.n,
        .k = tile.k,
        .a_strides = strides_of(tile.a, tile.m, tile.k),
        .b_strides = strides_of(tile.b, tile.k, tile.n),
        .out_stride = tile.out_stride,
        .biased = tile.bias != nullptr,
        .activation = own ? stw_activation{STW_ACTIVATION_NONE} : tile.activation};
    if (refused || !run(key, {tile.a.data, tile.out, tile.b.data, tile.bias})) {
      refused = true;
    } else if (own) {
      tile.activate(*host);
    }
  });
  return refused ? host->launch(STW_KERNEL_matmul, &args) : status;
}

stw_status multiply_bytes(const stw_packed_matmul_args& args) {
  std::atomic<bool> refused = false;
  const stw_status status =
      parallel(STW_KERNEL_packed_matmul, &args, count_byte_tiles(args), [&](int64_t index) {
        if (refused || !multiply_byte_tile(args, index)) refused = true;
      });
  return refused ? host->launch(STW_KERNEL_packed_matmul, &args) : status;
}

// oneDNN's softmax has its own rules for NaN, and flushes subnormal results to 0. Neither matters
// if all values are within this bound of the first.
bool is_narrow_range(const float* values, int64_t count) {
  constexpr float kBound = 34;
  int outliers = 0;
  for (int64_t i = 0; i < count; ++i) outliers |= !(std::abs(values[i] - values[0]) <= kBound);
  return outliers == 0;
}

void scale_and_shift(const stw_normalize_args& rows) {
  const int64_t shape[] = {rows.rows, rows.width};
  const int64_t own[] = {rows.width, 1};
  const int64_t shared[] = {0, 1};
  const auto apply = [&](stw_map_function function, const void* row) {
    const stw_map_args map = {
        {function}, STW_F32, 2,
        shape,      2,       {{rows.out, STW_F32, own}, {const_cast<void*>(row), STW_F32, shared}},
        STW_F32,    rows.out};
    if (row) host->launch(STW_KERNEL_map, &map);
  };
  apply(STW_MAP_MULTIPLY, rows.scale);
  apply(STW_MAP_ADD, rows.bias);
}

stw_status normalize(const stw_normalize_args& args) {
  constexpr int64_t kElementsPerPiece = 1 << 14;
  const int64_t length = std::max<int64_t>(kElementsPerPiece / args.width, 1);
  const int64_t pieces = divide_up(args.rows, length);
  return parallel(STW_KERNEL_normalize, &args, pieces, [&](int64_t index) {
    stw_normalize_args piece = args;
    piece.rows = std::min(length, args.rows - index * length);
    piece.data = static_cast<const float*>(args.data) + index * length * args.width;
    piece.out = static_cast<float*>(args.out) + index * length * args.width;
    const bool softmax = args.kind == STW_SOFTMAX;
    const PrimitiveKey key = {.kind = softmax ? PrimitiveKey::kSoftmax : PrimitiveKey::kLayerNorm,
                              .m = piece.rows,
                              .n = args.width,
                              .out_stride = args.width,
                              .epsilon = args.epsilon};
    const bool suits =
        !softmax || is_narrow_range(static_cast<const float*>(piece.data), piece.rows * args.width);
    if (suits && run(key, {piece.data, piece.out})) {
      scale_and_shift(piece);
    } else {
      host->launch(STW_KERNEL_normalize, &piece);
    }
  });
}

// Without AVX-512, oneDNN reads a tile's inputs without packing them. If their stride along k is a
// multiple of 2 KB, they all land in the same few cache sets, which halves its speed.
bool thrashes_cache(const stw_matmul_args& args) {
  return !avx512 && (args.a.column_stride % 512 == 0 || args.b.row_stride % 512 == 0);
}

stw_support supports(stw_kernel kernel, const void* arguments) {
  if (!usable) return STW_UNSUPPORTED;
  if (kernel == STW_KERNEL_normalize) {
    const auto& args = *static_cast<const stw_normalize_args*>(arguments);
    const bool able = args.dtype == STW_F32 &&
                      (args.kind == STW_SOFTMAX || args.kind == STW_LAYER_NORM) && !args.factors &&
                      args.width > 0 && args.width <= INT32_MAX / 4;
    return able && has_room(kLibraryBytes) ? STW_SUPPORTED : STW_UNSUPPORTED;
  }
  // The built-in kernel is faster at every size that docs/encoders.md gives figures for.
  if (kernel == STW_KERNEL_packed_matmul) {
    const bool able = can_multiply_bytes(*static_cast<const stw_packed_matmul_args*>(arguments));
    return able && has_room(kLibraryBytes) ? STW_SUPPORTED : STW_UNSUPPORTED;
  }
  if (kernel != STW_KERNEL_matmul) return STW_UNSUPPORTED;
  const auto& args = *static_cast<const stw_matmul_args*>(arguments);
  const bool typed = args.dtype == STW_F32 || (args.dtype == STW_BF16 && native_bf16);
  // Its generated code holds the offsets within a block of rows in 32 bits.
  constexpr int64_t kMaxStride = 1 << 20;
  const int64_t longest = std::max(
      {args.n, args.a.row_stride, args.a.column_stride, args.b.row_stride, args.b.column_stride});
  const bool sized = std::min({args.m, args.n, args.k}) > 0 && longest <= kMaxStride;
  if (!typed || !sized || !has_room(kLibraryBytes)) return STW_UNSUPPORTED;
  return thrashes_cache(args) ? STW_SUPPORTED : STW_PREFERRED;
}

stw_status launch(void* /*stream*/, stw_kernel kernel, const void* arguments,
                  const char* /*function*/, stw_fault* /*fault*/) {
  if (kernel == STW_KERNEL_packed_matmul)
    return multiply_bytes(*static_cast<const stw_packed_matmul_args*>(arguments));
  return kernel == STW_KERNEL_matmul
             ? multiply(*static_cast<const stw_matmul_args*>(arguments))
             : normalize(*static_cast<const stw_normalize_args*>(arguments));
}

void attach(const stw_host* services) {
  host = services;
  usable = reaches_own_library();
  if (!usable) return;
  native_bf16 = has_instructions(dnnl::cpu_isa::avx512_core_bf16);
  avx512 = has_instructions(dnnl::cpu_isa::avx512_core);
  guard_against_fork();
}

constexpr stw_backend kBackend = {
    .struct_size = sizeof(stw_backend),
    .version = STW_CONTRACT_VERSION,
    .name = "onednn",
    .dlpack_device_type = 1,
    .attach = attach,
    .supports = supports,
    .launch = launch,
};

}  // namespace
}  // namespace stw::onednn

// The first is for the loader, and the second for `stw_backend_register` in a static build.
STW_API const stw_backend* stw_backend_entry() { return &stw::onednn::kBackend; }
STW_API const stw_backend* stw_onednn_backend() { return &stw::onednn::kBackend; }
