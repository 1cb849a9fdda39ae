// One tile of a product with a packed weight. f32 and bytes share the loop: both multiply a word of
// `a`, in every lane, by vectors of the weight's words, and keep the totals for the whole depth.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/packed_matmul.cpp"
#include <hwy/foreach_target.h>

#include "contract/activation.hpp"
#include "cpu/simd/byte_dots-inl.hpp"
#include "cpu/simd/map.hpp"
#include "cpu/simd/packed_matmul.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<int32_t> kWords;
using Words = hn::Vec<hn::ScalableTag<int32_t>>;

// A block of totals takes three quarters of the registers.
constexpr int64_t kVectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
constexpr int64_t kColumns = kVectors * kLanes<float>;
constexpr int64_t kLine = PackedLayout::kLineWords;

struct FloatDots {
  static HWY_INLINE Words add(Words totals, Words a, Words b) {
    return hn::BitCast(kWords, hn::MulAdd(hn::BitCast(kFloats, a), hn::BitCast(kFloats, b),
                                          hn::BitCast(kFloats, totals)));
  }
};

#if !STW_HAS_BYTE_DOTS
template <bool kByInstruction>
struct Bytes {
  static constexpr bool kSignedCodes = true;

  static HWY_INLINE Words add(Words totals, Words codes, Words factors) {
    for (int shift = 0; shift < 32; shift += 8) {
      totals += hn::ShiftRight<24>(hn::ShiftLeftSame(codes, shift)) *
                hn::ShiftRight<24>(hn::ShiftLeftSame(factors, shift));
    }
    return totals;
  }
};
#elif HWY_ARCH_ARM_A64
template <bool kByInstruction>
struct Bytes : ByteDots<kByInstruction> {
  static HWY_INLINE Words add(Words totals, Words codes, Words factors) {
    return ByteDots<kByInstruction>::add_any(totals, codes, factors);
  }
};
#else
template <bool kByInstruction>
using Bytes = ByteDots<kByInstruction>;
#endif

// Some rows of `a`, and the weights of kColumns columns.
struct Block {
  const char* a;
  int64_t a_stride;  // in bytes
  int64_t rows, depth;
  int64_t passes;  // over the weights, each with the next `pass_stride` bytes of the rows
  int64_t pass_stride;
  const int32_t* weights;
  int64_t panel_words;
  const int32_t* later_weights;  // a panel to fetch meanwhile
};

// Rows past the block's last repeat it.
template <class Dots, int64_t kRows>
HWY_NOINLINE void multiply_rows(const Block& block, int32_t* out) {
  Words totals[kRows * kVectors];
  STW_UNROLL
  for (int64_t i = 0; i < kRows * kVectors; ++i) totals[i] = hn::Zero(kWords);
  for (int64_t pass = 0; pass < block.passes; ++pass) {
    const char* a = block.a + pass * block.pass_stride;
    const int64_t last_row = std::min(kRows, block.rows) - 1;
    for (int64_t p = 0; p < block.depth; ++p, a += 4) {
      __builtin_prefetch(block.later_weights + p * kLine, 0, 2);
      Words weights[kVectors];
      STW_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        const int64_t column = v * kLanes<float>;
        weights[v] = hn::LoadU(kWords, block.weights + column / kLine * block.panel_words +
                                           p * kLine + column % kLine);
      }
      STW_UNROLL
      for (int64_t row = 0; row < kRows; ++row) {
        int32_t word = 0;
        std::memcpy(&word, a + (row + 1 < kRows ? row : last_row) * block.a_stride, 4);
        STW_UNROLL
        for (int64_t v = 0; v < kVectors; ++v) {
          Words& total = totals[row * kVectors + v];
          total = Dots::add(total, hn::Set(kWords, word), weights[v]);
        }
      }
    }
  }
  STW_UNROLL
  for (int64_t i = 0; i < kRows * kVectors; ++i)
    hn::Store(totals[i], kWords, out + i * kLanes<float>);
}

template <class Dots>
void multiply_block(const Block& block, int32_t* out) {
  static_assert(kPackedBlockRows == 6);
  if (block.rows > 4) return multiply_rows<Dots, 6>(block, out);
  block.rows > 2 ? multiply_rows<Dots, 4>(block, out) : multiply_rows<Dots, 2>(block, out);
}

class Tile {
 public:
  Tile(const stw_packed_matmul_args& args, const PackedTile& tile)
      : args_(args),
        tile_(tile),
        layout_(args.b_dtype, args.k, args.n),
        packed_(static_cast<const int32_t*>(args.packed)),
        block_{.a = static_cast<const char*>(args.a) + tile.row * args.k * size_of(args.a_dtype),
               .a_stride = args.k * size_of(args.a_dtype),
               .depth = layout_.depth,
               .passes = 1,
               .panel_words = layout_.panel_words} {
    if (args.a_dtype == STW_F32) return;
    multiply_ = multiply_block<Bytes<false>>;
    // On x86, a sum of two products saturates at 16 bits, unless the CPU has VNNI. It cannot with
    // small weights, nor with a code's low 7 bits or its high bit alone.
    if (STW_HAS_BYTE_DOTS && HWY_ARCH_X86 && packed_[layout_.magnitude_at()] > 64)
      block_.passes = 2;
#if STW_HAS_BYTE_DOTS && STW_MAY_HAVE_DOT_INSTRUCTION
    static const bool by_instruction = has_dot_instruction();
    if (by_instruction) multiply_ = multiply_block<Bytes<true>>, block_.passes = 1;
#endif
    stage_codes();
  }

  void multiply() const {
    constexpr int64_t kBlockPanels = divide_up(kColumns, kLine);
    const int64_t end = tile_.column + tile_.columns;
    for (int64_t column = tile_.column; column < end; column += kColumns) {
      Block block = block_;
      block.weights = packed_ + layout_.word_at(0, column);
      for (int64_t row = 0; row < tile_.rows; row += kPackedBlockRows) {
        // The first blocks of rows each fetch one of the panels that the next columns need.
        const int64_t later =
            column + kLine * (kBlockPanels + row / kPackedBlockRows % kBlockPanels);
        block.later_weights = later < end ? packed_ + layout_.word_at(0, later) : block.weights;
        block.a = block_.a + row * block_.a_stride;
        block.rows = std::min(kPackedBlockRows, tile_.rows - row);
        alignas(64) int32_t totals[kPackedBlockRows * kColumns];
        multiply_(block, totals);
        finish(totals, row, block.rows, column, std::min(kColumns, end - column));
      }
    }
  }

 private:
  // Copies the tile's codes in the form that `Bytes` reads, padded with zeros, and sums each row.
  void stage_codes() {
    constexpr bool kSigned = Bytes<false>::kSignedCodes;
    const bool is_signed = args_.a_dtype == STW_I8;
    const int flip = is_signed == kSigned ? 0 : 0x80;
    const auto* given = static_cast<const uint8_t*>(args_.a_zero_point);
    const int zero_point = (given ? *given : 0) ^ flip;
    a_zero_point_ = kSigned ? static_cast<int8_t>(zero_point) : zero_point;

    const auto in_all_bytes = [](int byte) {
      return hn::Set(kWords, static_cast<int32_t>(0x01010101U * static_cast<uint32_t>(byte)));
    };
    const Words first_bits = in_all_bytes(block_.passes == 1 ? 0xff : 0x7f);
    const int64_t words = round_up(layout_.depth, kLine);
    const int64_t stride = block_.passes * words + kLine;
    for (int64_t row = 0; row < tile_.rows; ++row) {
      int32_t* staged = tile_.scratch + row * stride;
      if (words > 0) std::memset(staged + words - kLine, flip, 4 * kLine);
      if (words > 0) std::memcpy(staged, block_.a + row * block_.a_stride, args_.k);
      Words sums = hn::Zero(kWords);
      for (int64_t i = 0; i < words; i += kLanes<int32_t>) {
        const Words codes = hn::Xor(hn::LoadU(kWords, staged + i), in_all_bytes(flip));
        sums = Bytes<false>::add(sums, codes, in_all_bytes(1));
        hn::StoreU(hn::And(first_bits, codes), kWords, staged + i);
        if (block_.passes == 2)
          hn::StoreU(hn::AndNot(first_bits, codes), kWords, staged + words + i);
      }
      staged[stride - 1] = static_cast<int32_t>(sum_of(kWords, sums) - args_.k * a_zero_point_);
    }
    block_.a = reinterpret_cast<const char*>(tile_.scratch);
    block_.a_stride = 4 * stride;
    block_.pass_stride = 4 * words;
  }

  // The sum of a row's codes, each less the zero point.
  int32_t row_sum(int64_t row) const { return tile_.scratch[(row + 1) * block_.a_stride / 4 - 1]; }

  // Turns a block's totals into results, and writes them.
  void finish(int32_t* totals, int64_t row, int64_t rows, int64_t column, int64_t columns) const {
    for (int64_t j = 0; j < columns; j += kLanes<float>) {
      const auto per_column = [&](auto d, const auto* values) STW_INLINE {
        return values ? load_first(d, values + column + j, std::min(columns - j, kLanes<float>))
                      : hn::Zero(d);
      };
      if (args_.a_dtype != STW_F32) {
        // The sum of (a - za)(b - zb) is that of a b, less za times b's and zb times (a - za)'s.
        const Words shifts = hn::Set(kWords, a_zero_point_) *
                             hn::LoadU(kWords, packed_ + layout_.sum_at(column + j));
        const Words zero_points = per_column(kWords, args_.b_zero_points) -
                                  hn::Set(kWords, args_.b_dtype == STW_U8 ? 128 : 0);
        const auto scales = hn::Set(kFloats, args_.a_scale ? *args_.a_scale : 0) *
                            per_column(kFloats, args_.b_scales);
        for (int64_t i = 0; i < rows; ++i) {
          int32_t* place = totals + i * kColumns + j;
          const Words sums =
              hn::Load(kWords, place) - shifts - zero_points * hn::Set(kWords, row_sum(row + i));
          hn::Store(
              args_.a_scale ? hn::BitCast(kWords, hn::ConvertTo(kFloats, sums) * scales) : sums,
              kWords, place);
        }
      }
      const auto bias = per_column(kFloats, args_.bias);
      for (int64_t i = 0; args_.bias && i < rows; ++i) {
        int32_t* place = totals + i * kColumns + j;
        hn::Store(hn::BitCast(kWords, hn::BitCast(kFloats, hn::Load(kWords, place)) + bias), kWords,
                  place);
      }
    }
    if (args_.activation != STW_ACTIVATION_NONE) {
      const void* inputs[3] = {totals};
      simd::map({function_of(args_.activation)}, STW_F32, inputs, totals, rows * kColumns);
    }
    int32_t* out = static_cast<int32_t*>(args_.out) + (tile_.row + row) * args_.n + column;
    for (int64_t i = 0; i < rows; ++i, out += args_.n, totals += kColumns) {
      if (columns < kColumns) {
        std::memcpy(out, totals, 4 * columns);
        continue;
      }
      STW_UNROLL
      for (int64_t j = 0; j < kColumns; j += kLanes<float>)
        hn::StoreU(hn::Load(kWords, totals + j), kWords, out + j);
    }
  }

  const stw_packed_matmul_args args_;
  const PackedTile tile_;
  const PackedLayout layout_;
  const int32_t* packed_;
  Block block_;  // at the tile's first row
  void (*multiply_)(const Block&, int32_t*) = multiply_block<FloatDots>;
  int32_t a_zero_point_ = 0;  // of the staged codes
};

void multiply_packed(const stw_packed_matmul_args& args, const PackedTile& tile) {
  Tile(args, tile).multiply();
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void stw::cpu::simd::multiply_packed(const stw_packed_matmul_args& args, const PackedTile& tile) {
  STW_DISPATCH(multiply_packed)(args, tile);
}
#endif
