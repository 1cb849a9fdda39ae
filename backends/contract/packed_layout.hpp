// How a packed weight [k, n] lies in memory, for every instruction set alike.
//
// It is made of 32-bit words: one f32, or four i8 that follow one another along k. A *line* has a
// word for each of 16 columns, and a *panel* has those columns' lines for all of k. Each panel ends
// with a line of its columns' sums, if they are bytes. One more line follows the last panel, and
// its first word is the greatest magnitude of a byte. u8 weights are stored less 128, and all
// padding is 0.
#pragma once

#include "dtype.hpp"
#include "rounding.hpp"

namespace stw {

struct PackedLayout {
  static constexpr int64_t kLineWords = 16;
  // The columns are padded to a multiple of this, which the widest vectors take at once.
  static constexpr int64_t kBlockColumns = 4 * kLineWords;

  PackedLayout(stw_dtype dtype, int64_t k, int64_t n)
      : depth(divide_up(k * size_of(dtype), 4)),
        panel_words((depth + 1) * kLineWords),
        blocks(divide_up(n, kBlockColumns)) {}

  // Places, in words.
  int64_t word_at(int64_t line, int64_t column) const {
    return column / kLineWords * panel_words + line * kLineWords + column % kLineWords;
  }
  int64_t sum_at(int64_t column) const { return word_at(depth, column); }
  int64_t magnitude_at() const { return word_at(0, blocks * kBlockColumns); }
  int64_t words() const { return magnitude_at() + kLineWords; }

  int64_t depth;  // the lines of weights in a panel
  int64_t panel_words;
  int64_t blocks;
};

}  // namespace stw
