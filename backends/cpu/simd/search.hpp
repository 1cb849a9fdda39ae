// The two inner loops of a search. `score` gives a row its score, whose bits depend only on the row
// and the query. A screen is several times faster and gives only an upper bound, which is enough to
// rule out nearly all rows. So a search finds just what scoring every row would.
#pragma once

#include "contract/rounding.hpp"
#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// Rows are taken a tile at a time, and a set of them is a bit for each.
constexpr int64_t kTileRows = 64;
using RowSet = uint64_t;
constexpr RowSet first_rows(int64_t count) { return ~RowSet{0} >> (kTileRows - count); }

// Both loops read whole vectors, and so up to this many bytes past a row or a query.
constexpr int64_t kOverread = 64;

struct RowFormat {
  stw_dtype dtype;
  int64_t bits, width;
};

// So many rows share each load of the query, and the shuffles of their sums across lanes.
constexpr int64_t kScoredAtOnce = 4;

// `rows` has valid addresses up to a multiple of that. Arrays are in the table's compute type, and
// have room for a tile.
struct Scoring {
  RowFormat format;
  stw_metric metric;
  const char* const* rows;
  int64_t count;
  const void* query;  // followed by zeros; of length 1 or 0 for a cosine
  const void* bias;   // of each row; or null
  double bar;         // the score to beat, or NaN for none
  int64_t ahead;      // prefetch this many bytes past each load
  void* scores;
};
// Returns the rows whose score is not worse than the bar.
RowSet score(const Scoring& job);

// A screen sees a query as `scale * (factors + errors)`. The factors are f32 of length 1 for plain
// rows, and for quantised ones they are bytes, with errors from their rounding. Like codes they lie
// in 32-bit words: four columns to a word, or at 4 bits first the even four of eight, then the odd.
struct ScreenQuery {
  float scale;         // NaN to let all rows pass
  float sum;           // of the factors and errors
  float error_norm;    // the length of the errors
  int32_t factor_sum;  // of bytes
};

constexpr int64_t words_in(const RowFormat& format) {
  if (format.bits == 0) return format.width;
  return format.bits == 8 ? divide_up(format.width, 4) : 2 * divide_up(format.width, 8);
}

// The distance between the factors of queries. Zeros fill it up to two whole vectors.
constexpr int64_t factor_stride(const RowFormat& format) { return round_up(words_in(format), 32); }

// The bytes of a screen's scratch space, in which it transposes a tile.
constexpr int64_t panel_bytes(const RowFormat& format) {
  return kTileRows * round_up(words_in(format), 8) * 4;
}

// Sums of squared codes fit in 32 bits up to this width.
constexpr int64_t kMaxScreenWidth = 1 << 15;
// Products of rows and queries whose lengths are within this factor of 1 are far from overflow and
// underflow in f32. Others are not screened.
constexpr float kSafeLength = 0x1p40F;

// Twice the relative error that rounding can leave in a screen's dot product and a score together.
constexpr float rounding_error(int64_t width) { return static_cast<float>(width + 32) * 0x1p-22F; }

// The *merit* of a row is its score, or for a squared distance the query's squared length less
// that.
struct Screening {
  RowFormat format;
  stw_metric metric;
  const char* const* rows;  // a whole tile of them; or null, for a column-major one
  Table columns;            // of that
  const float* bias;        // of each row; or null
  const ScreenQuery* queries;
  const int32_t* factors;  // [query_count, factor_stride]
  const float* bars;       // for each query, the merit to beat, or NaN for none
  int64_t query_count;
  bool tight;        // measure quantised rows, for a bound about three times as tight
  int64_t ahead;     // as in Scoring
  const char* next;  // the next tile's bytes, to prefetch
  int64_t next_bytes;
  void* panel;
  RowSet* passed;  // for each query, the rows that may reach its bar
};

struct Screen {
  void (*run)(const Screening& job);  // null on targets that have no vectors
  int32_t max_factor;                 // the magnitude that bytes among the factors may have
};
Screen screen_for(const RowFormat& format);

}  // namespace stw::cpu::simd
