// Sums along an axis.

#include "contract/tiling.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/indices.hpp"
#include "cpu/simd/reductions.hpp"
#include "cpu/strided.hpp"

namespace stw::cpu {
namespace {

// Totals are f64 or i64.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, int64_t, double>;

template <class T>
constexpr stw_dtype kTotalType = std::is_integral_v<T> ? STW_I64 : STW_F64;

// Adds `rows` rows of `width` elements, from element `first`, to `totals`.
void add_rows(const stw_sum_args& args, int64_t first, int64_t rows, int64_t width, void* totals) {
  if (args.dtype == STW_BOOL && args.inner == 1) {
    *static_cast<int64_t*>(totals) += simd::count_true(advance(args.data, STW_BOOL, first), rows);
    return;
  }
  const int64_t rows_at_once = width == args.inner ? kPiece / width : 1;
  for_each_piece(0, rows, rows_at_once, [&](int64_t row, int64_t count) {
    Piece buffer;
    const void* values =
        as_compute_type(args.data, args.dtype, first + row * args.inner, count * width, buffer);
    simd::add_to_totals(values, compute_type(args.dtype), count, width, totals);
  });
}

template <class T>
void sum(const stw_sum_args& args) {
  // Long sums are cut by their shape alone, and the parts are added in order.
  constexpr int64_t kElementsPerPart = 1 << 15;
  constexpr int64_t kMinRowsPerPart = 256;
  const int64_t part_length = sums_row_by_row(args)
                                  ? rows_per_part(args.length)
                                  : std::max(kElementsPerPart / args.inner, kMinRowsPerPart);
  const int64_t parts = std::max<int64_t>(divide_up(args.length, part_length), 1);
  const int64_t size = args.outer * args.inner;
  const int64_t workers = workers_for(size * args.length * int64_t{sizeof(T)});
  const Scratch<Total<T>> totals(parts * size);
  std::fill_n(totals.data(), parts * size, 0);

  const int64_t pieces = divide_up(args.inner, kPiece);
  parallel_ranges(parts * args.outer * pieces, workers, [&](int64_t task, int64_t last, int64_t) {
    for (; task < last; ++task) {
      const int64_t column = task % pieces * kPiece;
      const int64_t outer = task / pieces % args.outer;
      const int64_t part = task / pieces / args.outer;
      const int64_t row = part * part_length;
      add_rows(args, (outer * args.length + row) * args.inner + column,
               std::min(part_length, args.length - row), std::min(kPiece, args.inner - column),
               &totals[part * size + outer * args.inner + column]);
    }
  });
  for (int64_t part = 1; part < parts; ++part) {
    for (int64_t i = 0; i < size; ++i) totals[i] = plus(totals[i], totals[part * size + i]);
  }
  if constexpr (!std::is_integral_v<T>) {
    for (int64_t i = 0; i < size; ++i) totals[i] /= args.divisor;
  }
  convert(totals.data(), kTotalType<T>, args.out, sum_type(args.dtype), size);
}

}  // namespace

void run(const stw_sum_args& args) {
  if (args.outer * args.inner == 0) return;
  // A short sum is one part, and keeps its totals in registers.
  constexpr int64_t kMaxShortRows = 64, kMaxShortRun = 1 << 15;
  if (args.dtype == STW_F32 && args.inner <= kPiece &&
      args.length <= (args.inner == 1 ? kMaxShortRun : kMaxShortRows)) {
    return parallel_ranges(
        args.outer, workers_for(args.outer * args.length * args.inner * 4),
        [&](int64_t first, int64_t last, int64_t) { simd::sum_short(args, first, last); });
  }
  with_compute_type(args.dtype, [&]<class T>(T) { sum<T>(args); });
}

}  // namespace stw::cpu
