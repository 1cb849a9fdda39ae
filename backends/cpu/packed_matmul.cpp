// Packing a weight, and products with it. No cut into tiles changes a bit of a product.

#include "cpu/simd/packed_matmul.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

constexpr int64_t kLine = PackedLayout::kLineWords;
// A tile reads all of its weights once, which costs as much as a few of its rows. Its rows of `a`
// should stay in the second-level cache.
constexpr int64_t kPackedTileRows = 16 * simd::kPackedBlockRows;

// Fills the panel that starts at column `first`, and returns the greatest magnitude in it.
int32_t pack_bytes(const stw_pack_args args, int32_t* panel, int64_t first, int64_t columns) {
  const int flip = args.dtype == STW_U8 ? 0x80 : 0;
  const auto* from = static_cast<const uint8_t*>(args.b.data) + first * args.b.column_stride;
  uint32_t sums[kLine] = {};
  int32_t magnitudes[kLine] = {};
  for (int64_t p = 0; p < args.k; ++p, from += args.b.row_stride) {
    int8_t weights[kLine] = {};
    for (int64_t j = 0; j < columns; ++j)
      weights[j] = static_cast<int8_t>(from[j * args.b.column_stride] ^ flip);
    for (int64_t j = 0; j < kLine; ++j) {
      panel[p / 4 * kLine + j] |= static_cast<uint8_t>(weights[j]) << (p % 4 * 8);
      sums[j] += weights[j];
      magnitudes[j] = std::max(magnitudes[j], std::abs(weights[j]));
    }
  }
  std::copy_n(sums, kLine, panel + divide_up(args.k, 4) * kLine);
  return *std::max_element(magnitudes, magnitudes + kLine);
}

}  // namespace

void run(const stw_pack_args& args) {
  const PackedLayout layout(args.dtype, args.k, args.n);
  auto* words = static_cast<int32_t*>(args.out);
  const int64_t panels = layout.blocks * PackedLayout::kBlockColumns / kLine;
  const Scratch<int32_t> magnitudes(panels + 1);
  std::fill_n(magnitudes.data(), panels + 1, 0);
  parallel_ranges(
      panels, workers_for(8 * args.k * args.n), [&](int64_t panel, int64_t last, int64_t) {
        for (; panel < last; ++panel) {
          int32_t* to = words + panel * layout.panel_words;
          std::fill_n(to, layout.panel_words, 0);
          const int64_t column = panel * kLine, columns = std::min(kLine, args.n - column);
          if (columns <= 0 || args.k == 0) continue;
          if (args.dtype != STW_F32) {
            magnitudes[panel] = pack_bytes(args, to, column, columns);
            continue;
          }
          simd::copy_block({advance(args.b.data, STW_F32, column * args.b.column_stride),
                            args.b.row_stride, args.b.column_stride, to, kLine, args.k, columns, 4,
                            1});
        }
      });
  std::fill_n(words + layout.magnitude_at(), kLine,
              *std::max_element(magnitudes.data(), magnitudes.data() + panels + 1));
}

void run(const stw_packed_matmul_args& args) {
  if (args.m * args.n == 0) return;
  const PackedLayout layout(args.b_dtype, args.k, args.n);
  const int64_t rows =
      round_up(divide_up(args.m, divide_up(args.m, kPackedTileRows)), simd::kPackedBlockRows);
  const int64_t down = divide_up(args.m, rows);
  const int64_t blocks = down * layout.blocks;
  const int64_t work = work_of({.batch = 1, .m = args.m, .n = args.n, .k = layout.depth});
  const int64_t workers = std::min(workers_for(work), blocks);
  const Scratch<int32_t> scratch(
      args.a_dtype == STW_F32 ? 0 : rows * simd::PackedTile::scratch_words(layout), workers);
  // A task goes through the weights in order, and fetches ahead, so there are as few as balance.
  const int64_t tasks = workers == 1 ? 1 : workers * std::min<int64_t>(down, 16);
  parallel(tasks, workers, [&](int64_t task, int64_t worker) {
    for_each_row_piece(blocks * task / tasks, blocks * (task + 1) / tasks, layout.blocks,
                       layout.blocks, [&](int64_t tile, int64_t block, int64_t count) {
                         const int64_t column = block * PackedLayout::kBlockColumns;
                         simd::multiply_packed(
                             args, {tile * rows, std::min(rows, args.m - tile * rows), column,
                                    std::min(count * PackedLayout::kBlockColumns, args.n - column),
                                    scratch.data(worker)});
                       });
  });
}

}  // namespace stw::cpu
