// Products with a packed weight, in f32 or in bytes.
#pragma once

#include "contract/packed_layout.hpp"
#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// The rows whose totals the routine keeps in registers.
constexpr int64_t kPackedBlockRows = 6;

struct PackedTile {
  // The words of scratch memory that each row of bytes needs: two copies of it, and its sum.
  static int64_t scratch_words(const PackedLayout& layout) {
    return 2 * round_up(layout.depth, PackedLayout::kLineWords) + PackedLayout::kLineWords;
  }

  int64_t row, rows;
  int64_t column, columns;  // from a multiple of PackedLayout::kBlockColumns
  int32_t* scratch;
};
void multiply_packed(const stw_packed_matmul_args& args, const PackedTile& tile);

}  // namespace stw::cpu::simd
