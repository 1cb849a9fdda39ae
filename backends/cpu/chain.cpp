// Runs a chain: each thread takes whole tiles of the batch through all the stages.

#include <span>
#include <utility>

#include "contract/tiling.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/map.hpp"
#include "cpu/simd/matmul.hpp"
#include "cpu/simd/reductions.hpp"

namespace stw::cpu {
namespace {

// What passes between the stages should fit a first-level cache.
constexpr int64_t kTileBufferBytes = 32 << 10;
// A stage costs about as much to start as moving 2 KB, so it should move many times that.
constexpr int64_t kMinStageBytes = 32 << 10;
// A matmul reads its whole weight for each tile, so it needs more rows. They must fit the
// second-level cache.
constexpr int64_t kMinMatmulRows = 128;
constexpr int64_t kMaxTileBufferBytes = 512 << 10;
// Bytes that stay in the nearest cache move this much faster than those that `workers_for` counts.
constexpr int64_t kCacheSpeedup = 3;

// Aims a copy of a stage's arguments at some rows, for contract/tiling.hpp.
class ChainTile {
 public:
  struct Rows {
    int64_t first, count;
    char* buffer;
    int64_t capacity;  // of the buffer, in rows
  };

  ChainTile(const stw_stage& stage, const Rows& rows)
      : rows_(rows),
        first_(rows.first * stage.per_row),
        size_(rows.count * stage.per_row),
        slot_(stage.slots) {}

  int64_t first() const { return first_; }

  void size(int64_t& field) const { field = size_; }
  void shape(const int64_t*& sizes, int64_t ndim, int64_t axis) {
    for (int64_t i = 0; i < ndim; ++i) shape_[i] = i == axis ? size_ : sizes[i];
    sizes = shape_;
  }
  stw_pooling& own_copy(const stw_pooling*& pooling) {
    pooling_ = *pooling;
    pooling = &pooling_;
    return pooling_;
  }
  template <class Data>
  void operand(Data*& data, int64_t step, int64_t /*reach*/) {
    if (const int64_t slot = *slot_++; slot >= 0) {
      data = rows_.buffer + slot * rows_.capacity + reinterpret_cast<intptr_t>(data);
    } else if (data) {
      data = advance(data, STW_U8, first_ * step);
    }
  }

 private:
  const Rows& rows_;
  int64_t first_, size_;
  const int64_t* slot_;
  int64_t shape_[STW_MAX_NDIM];
  stw_pooling pooling_;
};

// The bytes of the result of a stage that sums over the batch, for one part of it.
int64_t partial_bytes(const stw_sum_args& args) { return round_up(args.inner * 8, 64); }
int64_t partial_bytes(const stw_matmul_args& args) {
  return round_up(args.m * args.n * size_of(args.dtype), 64);
}

class Chain {
 public:
  explicit Chain(const stw_chain_args& chain) : chain_(chain), stages_(chain.stages, chain.count) {
    int64_t work = chain.rows * chain.row_bytes / kCacheSpeedup;
    int64_t min_rows = kMinStageBytes * chain.count / std::max<int64_t>(chain.row_bytes, 1);
    for (const stw_stage& stage : stages_) {
      if (stage.kernel == STW_KERNEL_matmul) {
        const auto& args = arguments<stw_matmul_args>(stage);
        work += work_of(args);
        if (stage.axis != kMatmulBatch)
          min_rows = std::max(min_rows, kMinMatmulRows / stage.per_row);
        if (stage.axis == kMatmulDepth) partial_bytes_ += partial_bytes(args);
      } else if (stage.kernel == STW_KERNEL_sum && stage.axis == kSumLength) {
        partial_bytes_ += partial_bytes(arguments<stw_sum_args>(stage));
      } else if (stage.kernel == STW_KERNEL_gather) {
        const auto& args = arguments<stw_gather_args>(stage);
        work += lookup_work(args.indices, args.width * size_of(args.data.dtype));
      } else if (stage.kernel == STW_KERNEL_pool) {
        const stw_pooling& pooling = *arguments<stw_pool_args>(stage).poolings;
        work += lookup_work(pooling.indices, 4 * pooling.width);
      }
    }
    if (chain.schedule == STW_SCHEDULE_AUTOMATIC)
      workers_ = chain.in_step ? workers_for_step(work) : workers_for(work);
    if (chain.schedule == STW_SCHEDULE_SIDE_BY_SIDE) workers_ = host->num_threads();
    const int64_t row_bytes = std::max<int64_t>(chain.tile_row_bytes, 1);
    cut_batch(std::max(kTileBufferBytes / row_bytes,
                       std::min(min_rows, kMaxTileBufferBytes / row_bytes)));
  }

  void run() const {
    const Scratch<char> buffers(tile_rows_ * chain_.tile_row_bytes, workers_);
    const Scratch<char> partials(partial_bytes_, parts_);
    parallel(parts_, workers_, [&](int64_t part, int64_t worker) {
      const int64_t start = part * part_rows_;
      for_each_piece(start, std::min(start + part_rows_, chain_.rows), tile_rows_,
                     [&](int64_t first, int64_t count) {
                       run_tile({first, count, buffers.data(worker), tile_rows_},
                                partials.data(part), first > start);
                     });
    });
    if (partial_bytes_ > 0) add_parts(partials);
  }

 private:
  template <class Args>
  const Args& arguments(const stw_stage& stage) const {
    return *reinterpret_cast<const Args*>(chain_.words + stage.arguments);
  }

  // The rows of a table that outgrows the second-level cache each cost a miss.
  static int64_t lookup_work(const stw_indices& indices, int64_t row_bytes) {
    const bool is_far = indices.limit * row_bytes > 2 * kMaxTileBufferBytes;
    return indices.count * (is_far ? 2 * (row_bytes + simd::kRowWork) : row_bytes / kCacheSpeedup);
  }

  // Into parts for the threads, and those into even tiles of at most about `tile_rows`. A tile has
  // an even number of rows, since dropout draws in pairs.
  void cut_batch(int64_t tile_rows) {
    constexpr int64_t kPartsPerWorker = 8;
    tile_rows = std::max<int64_t>(tile_rows, 2);
    const auto evenly = [](int64_t rows, int64_t pieces) {
      const int64_t length = divide_up(rows, pieces);
      return round_up(length, length > 16 ? 8 : 2);
    };
    const int64_t rows = chain_.rows;
    const int64_t shares = workers_ == 1 ? 1
                                         : std::min(round_up(divide_up(rows, tile_rows), workers_),
                                                    kPartsPerWorker * workers_);
    part_rows_ = partial_bytes_ > 0 ? rows_per_part(rows) : evenly(rows, shares);
    parts_ = divide_up(rows, part_rows_);
    tile_rows_ = evenly(part_rows_, divide_up(part_rows_, tile_rows));
    // With a few long rows, each kernel shares out its own work instead.
    workers_ =
        2 * parts_ <= workers_ && chain_.rows < 2 * workers_ ? 1 : std::min(workers_, parts_);
  }

  void run_tile(const ChainTile::Rows& rows, char* partial, bool accumulates) const {
    for (const stw_stage& stage : stages_) {
      with_tiled_arguments(
          stage.kernel, chain_.words + stage.arguments, [&]<class Args>(const Args& whole) {
            Args args = whole;
            ChainTile tile(stage, rows);
            cut(args, stage.axis, tile);
            if constexpr (std::is_same_v<Args, stw_matmul_args>) {
              if (stage.axis != kMatmulDepth) return multiply_tile(args, whole, workers_ == 1);
              simd::multiply({.dtype = args.dtype,
                              .m = args.m,
                              .n = args.n,
                              .k = args.k,
                              .a = args.a,
                              .b = args.b,
                              .accumulates = accumulates,
                              .out = std::exchange(partial, partial + partial_bytes(args)),
                              .out_stride = args.n});
            } else if constexpr (std::is_same_v<Args, stw_sum_args>) {
              if (stage.axis != kSumLength) return cpu::run(args);
              auto* totals =
                  reinterpret_cast<double*>(std::exchange(partial, partial + partial_bytes(args)));
              if (!accumulates) std::fill_n(totals, args.inner, 0);
              simd::add_to_totals(args.data, args.dtype, args.length, args.inner, totals);
            } else if constexpr (std::is_same_v<Args, stw_dropout_args>) {
              drop_tile(args, tile.first());
            } else {
              cpu::run(args);
            }
          });
    }
  }

  void add_parts(const Scratch<char>& partials) const {
    int64_t offset = 0;
    const auto total = [&](stw_dtype dtype, int64_t count, void* out) {
      const void* inputs[3] = {partials.data() + offset};
      if (parts_ == 1 && out != inputs[0]) convert(inputs[0], dtype, out, dtype, count);
      for (int64_t part = 1; part < parts_; ++part, inputs[0] = out) {
        inputs[1] = partials.data(part) + offset;
        simd::map({STW_MAP_ADD}, dtype, inputs, out, count);
      }
    };
    for (const stw_stage& stage : stages_) {
      if (!reduces_tiles(stage.kernel, stage.axis)) continue;
      if (stage.kernel == STW_KERNEL_matmul) {
        const auto& args = arguments<stw_matmul_args>(stage);
        total(args.dtype, args.m * args.n, args.out);
        offset += partial_bytes(args);
        continue;
      }
      const auto& args = arguments<stw_sum_args>(stage);
      auto* totals = reinterpret_cast<double*>(partials.data() + offset);
      total(STW_F64, args.inner, totals);
      for (int64_t i = 0; i < args.inner; ++i)
        static_cast<float*>(args.out)[i] = static_cast<float>(totals[i] / args.divisor);
      offset += partial_bytes(args);
    }
  }

  const stw_chain_args& chain_;
  std::span<const stw_stage> stages_;
  int64_t partial_bytes_ = 0;  // of all stages that sum over the batch
  int64_t workers_ = 1;
  int64_t part_rows_ = 0, parts_ = 0, tile_rows_ = 0;
};

}  // namespace

void run(const stw_chain_args& args) { Chain(args).run(); }

}  // namespace stw::cpu
