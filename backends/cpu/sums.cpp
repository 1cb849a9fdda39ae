// Sums and running sums.

#include "contract/tiling.hpp"
#include "cpu/host.hpp"
#include "cpu/indices.hpp"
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

// The running sums of `width` adjacent columns, from element `first`.
template <class T>
void scan_columns(const stw_scan_args& args, int64_t first, int64_t width) {
  using Sum = Total<Compute<T>>;
  using Out = std::conditional_t<std::is_integral_v<Sum>, int64_t, T>;
  const int64_t step = args.reverse ? -args.inner : args.inner;
  const bool exclusive = args.exclusive != 0;
  if (args.reverse) first += (args.length - 1) * args.inner;
  const T* data = static_cast<const T*>(args.data) + first;
  Out* out = static_cast<Out*>(args.out) + first;
  if (width == 1) {
    Sum total = 0;
    for (int64_t row = 0, rows = args.length; row < rows; ++row) {
      const Sum before = std::exchange(total, plus<Sum>(total, widen(data[row * step])));
      out[row * step] = cast<Out>(exclusive ? before : total);
    }
    return;
  }
  Sum totals[kPiece];
  std::fill_n(totals, width, 0);
  for (int64_t row = 0, rows = args.length; row < rows; ++row) {
    const T* from = data + row * step;
    Out* to = out + row * step;
    if (exclusive) std::transform(totals, totals + width, to, cast<Out, Sum>);
    for (int64_t i = 0; i < width; ++i) totals[i] = plus<Sum>(totals[i], widen(from[i]));
    if (!exclusive) std::transform(totals, totals + width, to, cast<Out, Sum>);
  }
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

void run(const stw_scan_args& args) {
  if (args.length == 0) return;
  const int64_t columns = args.outer * args.inner;
  const int64_t workers = workers_for(columns * args.length * 16);
  // Threads that shared a row's cache lines would take them from each other.
  constexpr int64_t kMinColumns = 256;
  const int64_t unit = std::clamp<int64_t>(args.inner, 1, kMinColumns);
  parallel_ranges(divide_up(columns, unit), workers, [&](int64_t start, int64_t end, int64_t) {
    const int64_t first = start * unit;
    const int64_t last = std::min(end * unit, columns);
    with_type(args.dtype, [&]<class T>(T) {
      const auto scan = [&](int64_t outer, int64_t column, int64_t width) {
        scan_columns<T>(args, outer * args.length * args.inner + column, width);
      };
      for_each_row_piece(first, last, args.inner, kPiece, scan);
    });
  });
}

void run(const stw_segment_scan_args& args) {
  const stw_segments& segments = args.segments;
  const Scratch<int64_t> bounds(segments.count + 1);
  resolve(segments, bounds.data());
  const auto scan = [&]<class T>(const T* data, T* out, int64_t first, int64_t last) {
    const int64_t step = args.reverse ? -1 : 1;
    double total = 0;
    for (int64_t i = args.reverse ? last - 1 : first; first < last; ++first, i += step) {
      out[i] = static_cast<T>(std::exchange(total, total + data[i]));
    }
  };
  const int64_t workers = workers_for(segments.members * 24);
  parallel_ranges(segments.count, workers, [&](int64_t segment, int64_t end, int64_t) {
    for (; segment < end; ++segment) {
      if (args.dtype == STW_F32) {
        scan(static_cast<const float*>(args.data), static_cast<float*>(args.out), bounds[segment],
             bounds[segment + 1]);
      } else {
        scan(static_cast<const double*>(args.data), static_cast<double*>(args.out), bounds[segment],
             bounds[segment + 1]);
      }
    }
  });
}

}  // namespace stw::cpu
