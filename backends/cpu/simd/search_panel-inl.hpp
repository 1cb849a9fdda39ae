// A tile of a search's rows, transposed so that each lane of a vector holds one row. Whatever the
// width, no lane is then idle and no sum goes across lanes. Highway includes this once for each
// target.
#if defined(STREWN_SIMD_SEARCH_PANEL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_SEARCH_PANEL_INL
#undef STREWN_SIMD_SEARCH_PANEL_INL
#else
#define STREWN_SIMD_SEARCH_PANEL_INL
#endif

#include "cpu/simd/search_codes-inl.hpp"

#if STW_HAS_BYTE_DOTS
HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// A *strip* is as many rows as a vector has lanes, as one vector for each of their words.
constexpr int64_t kStripRows = kLanes<float>;
constexpr int64_t kStrips = kTileRows / kStripRows;

// Asks for the next tile a few lines at a time, so that memory works while the arithmetic goes on.
class Prefetcher {
 public:
  Prefetcher() = default;
  Prefetcher(const char* bytes, int64_t count) : bytes_(bytes), count_(count) {}

  HWY_INLINE void advance(int64_t lines) {
    if (done_ >= count_) return;
    STW_UNROLL
    for (int64_t i = 0; i < lines; ++i) __builtin_prefetch(Table{bytes_, 1}.row(done_ + i * kLine));
    done_ += lines * kLine;
  }

 private:
  const char* bytes_ = nullptr;
  int64_t count_ = 0;
  int64_t done_ = 0;
};

// Of the rows of a plain tile.
struct RowLengths {
  alignas(64) float squares[kTileRows];
  alignas(64) float bits[kTileRows];  // those of all its elements together, which show a zero row
};

class SearchPanel {
  static constexpr hn::ScalableTag<int32_t> d{};

 public:
  explicit SearchPanel(const Screening& job)
      : job_(job),
        depth_(words_in(job.format)),
        strip_size_(panel_bytes(job.format) / 4 / kStrips) {}

  int64_t depth() const { return depth_; }
  int64_t strip_size() const { return strip_size_; }
  int32_t* strip(int64_t index) const {
    return static_cast<int32_t*>(job_.panel) + index * strip_size_;
  }

  // A word is an element, as f32.
  template <class Element>
  HWY_NOINLINE void pack_elements(Prefetcher next, RowLengths& lengths) const {
    const hn::ScalableTag<float> floats;
    const int64_t depth = depth_;
    if (!job_.rows) copy_columns<Element>();
    for (int64_t index = 0; index < kStrips; ++index) {
      int32_t* to = strip(index);
      auto square = hn::Zero(floats);
      auto other_square = hn::Zero(floats);  // they take turns, to halve the wait for each sum
      auto bits = hn::Zero(floats);
      const auto put = [&](int64_t word, Words words) STW_INLINE {
        if (word >= depth) return;
        hn::Store(words, d, to + word * kStripRows);
        const auto values = hn::BitCast(floats, words);
        square = std::exchange(other_square, hn::MulAdd(values, values, square));
        bits = hn::Or(bits, values);
      };
      if (const char* const* rows = job_.rows) {
        for (int64_t word = 0; word < depth; word += 4) {
          next.advance(divide_up(4 * kStripRows * sizeof(Element), kLine));
          transpose<Element>(rows + index * kStripRows, word,
                             [&](int64_t i, Words words) STW_INLINE { put(word + i, words); });
        }
      } else {
        for (int64_t word = 0; word < depth; ++word) put(word, hn::Load(d, to + word * kStripRows));
      }
      hn::Store(hn::Add(square, other_square), floats, lengths.squares + index * kStripRows);
      hn::Store(bits, floats, lengths.bits + index * kStripRows);
    }
  }

  // A word is four codes.
  template <int64_t kBits>
  HWY_NOINLINE void pack_codes(Prefetcher next) const {
    const int64_t bytes = quantized_code_bytes(kBits, job_.format.width);
    for (int64_t index = 0; index < kStrips; ++index) {
      const char* const* rows = job_.rows + index * kStripRows;
      int32_t* to = strip(index);
      for (int64_t byte = 0; byte < bytes; byte += 16) {
        next.advance(16 * kStripRows / kLine);
        transpose<char>(rows, byte, [&](int64_t, Words words) STW_INLINE {
          STW_UNROLL
          for (int64_t part = 0; part < 8 / kBits; ++part, to += kStripRows) {
            hn::Store(codes_of<kBits, ByteDots<false>::kSignedCodes>(words, part), d, to);
          }
        });
      }
      next.advance(divide_up(8 * kStripRows, kLine));  // for the scales and biases
    }
  }

 private:
  // The lanes of `tag` as f32, or as they are if they are bytes.
  template <class D, class Element>
  static HWY_INLINE hn::Vec<D> load_words(D tag, const Element* from) {
    const hn::Rebind<float, D> floats;
    if constexpr (std::is_same_v<Element, char>) {
      const hn::Repartition<uint8_t, D> bytes;
      return hn::BitCast(tag, hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)));
    } else if constexpr (!std::is_same_v<Element, double>) {
      return hn::BitCast(tag, load(floats, from));
    } else if constexpr (hn::MaxLanes(D()) <= kLanes<double>) {
      return hn::BitCast(tag, hn::DemoteTo(floats, hn::LoadU(hn::Rebind<double, D>(), from)));
    } else {
      const hn::Half<D> half;
      return hn::Combine(tag, load_words(half, from + lanes_of(half)), load_words(half, from));
    }
  }

  // Four words from each of rows 0, 4, 8 and so on. The loads themselves cross the 128-bit blocks.
  template <class Element, class D>
  static HWY_INLINE hn::Vec<D> load_blocks(D tag, const char* const* rows, int64_t first) {
    if constexpr (hn::MaxLanes(D()) == 4) {
      return load_words(tag, reinterpret_cast<const Element*>(rows[0]) + first);
    } else {
      const hn::Half<D> half;
      return hn::Combine(tag, load_blocks<Element>(half, rows + lanes_of(half), first),
                         load_blocks<Element>(half, rows, first));
    }
  }

  // Calls `visit(i, words)` with word i of each row of a strip, for the four from element `first`.
  template <class Element, class Visit>
  static HWY_INLINE void transpose(const char* const* rows, int64_t first, const Visit& visit) {
    Words in[4];
    STW_UNROLL
    for (int64_t i = 0; i < 4; ++i) in[i] = load_blocks<Element>(d, rows + i, first);
    const Words low[] = {hn::InterleaveLower(d, in[0], in[2]),
                         hn::InterleaveLower(d, in[1], in[3])};
    const Words high[] = {hn::InterleaveUpper(d, in[0], in[2]),
                          hn::InterleaveUpper(d, in[1], in[3])};
    visit(0, hn::InterleaveLower(d, low[0], low[1]));
    visit(1, hn::InterleaveUpper(d, low[0], low[1]));
    visit(2, hn::InterleaveLower(d, high[0], high[1]));
    visit(3, hn::InterleaveUpper(d, high[0], high[1]));
  }

  template <class Element>
  HWY_INLINE void copy_columns() const {
    constexpr int64_t kColumnsAhead = 8;
    const Table columns = job_.columns;
    const int64_t strip_size = strip_size_;
    int32_t* to = strip(0);
    for (int64_t word = 0, depth = depth_; word < depth; ++word, to += kStripRows) {
      prefetch(columns.row(word + kColumnsAhead), kTileRows * sizeof(Element));
      const auto* column = reinterpret_cast<const Element*>(columns.row(word));
      for (int64_t index = 0; index < kStrips; ++index) {
        hn::Store(load_words(d, column + index * kStripRows), d, to + index * strip_size);
      }
    }
  }

  const Screening& job_;
  int64_t depth_;
  int64_t strip_size_;
};

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
