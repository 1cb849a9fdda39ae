// How the routines of tiles.hpp read and write a tile. Highway includes this once for each target.
#if defined(STREWN_SIMD_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STREWN_SIMD_TILES_INL
#undef STREWN_SIMD_TILES_INL
#else
#define STREWN_SIMD_TILES_INL
#endif

#include "cpu/simd/formats-inl.hpp"
#include "cpu/simd/tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {

// `kVectors` vectors of `kWidth` cells each. The last one ends with the tile, and overlaps the one
// before it where it must, so that nothing needs a mask.
template <class Format, int64_t kWidth, int64_t kVectors>
class Tile {
 public:
  using D = hn::CappedTag<typename Format::Real, kWidth>;
  static constexpr int64_t kTotals = kVectors * Format::kPlanes;
  // Index these only in unrolled loops, or the compiler leaves them in memory.
  using Totals = hn::Vec<D>[kTotals];

  explicit HWY_INLINE Tile(const TileJob& job)
      : from_(job.from),
        rows_(job.rows),
        ahead_(job.rows_ahead),
        fetch_until_(job.fetch_until),
        last_byte_(job.last_byte),
        limit_(job.limit),
        last_cell_(kVectors > 1 ? job.cells - kWidth : 0),
        trailer_(job.trailer) {}

  HWY_INLINE bool is_dropped(int64_t member) const {
    return static_cast<uint64_t>(rows_[member]) >= limit_;
  }
  HWY_INLINE const char* row(int64_t member) const { return from_.row(rows_[member]); }
  HWY_INLINE const char* trailer(const char* row) const { return row + trailer_; }

  HWY_INLINE int64_t cell_of(int64_t vector) const {
    return vector + 1 < kVectors ? vector * kWidth : last_cell_;
  }

  // What a row holds for total number `i`.
  HWY_INLINE hn::Vec<D> read(const char* row, int64_t i, int64_t second_plane = 1) const {
    const int64_t vector = i / Format::kPlanes, plane = i % Format::kPlanes * second_plane;
#if HWY_ARCH_ARM_A64
    if constexpr (Format::kTrailerBytes > 0 && kVectors > 2) {
      if ((vector | 1) + 1 < kVectors)
        return Format::read_of_two(row + cell_of(vector & ~1), vector & 1, plane);
    }
#endif
    return Format::read(D(), row + cell_of(vector) * Format::kCellBytes, plane);
  }

  template <class T>
  HWY_INLINE void write(const Totals& totals, T* out, int64_t cells) const {
    if constexpr (kVectors == 1 && Format::kSpareCells > 0) {
      if (cells < kWidth) return store_first(totals[0], D(), out, cells);
    }
    STW_UNROLL
    for (int64_t i = 0; i < kVectors; ++i)
      Format::write(D(), totals + i * Format::kPlanes, out + cell_of(i) * Format::kPlanes);
  }

  // Prefetches for a later member.
  HWY_INLINE void fetch(int64_t member) const {
    // Laid out for rows in cache, where a jump would show.
    if (HWY_UNLIKELY(member < fetch_until_)) fetch_now(member);
  }

  HWY_INLINE void fetch_now(int64_t member) const {
    constexpr int64_t kVectorBytes = kWidth * Format::kCellBytes;
    const char* row = from_.row(ahead_[member]);
    STW_UNROLL
    for (int64_t at = 0; at < kVectors * kVectorBytes; at += kLine) __builtin_prefetch(row + at);
    if (last_byte_ == 0) return;
    __builtin_prefetch(row + last_byte_);
    if (Format::kTrailerBytes > 0 && kTotals > 4)
      __builtin_prefetch(row + last_cell_ + kVectorBytes - 1);
    if (kVectors * kVectorBytes <= kLine) __builtin_prefetch(rows_ + member + kStreamAhead);
  }

 private:
  Table from_;
  const int64_t* rows_;
  const int64_t* ahead_;
  int64_t fetch_until_;
  int64_t last_byte_;
  uint64_t limit_;
  int64_t last_cell_;
  int64_t trailer_;
};

}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
