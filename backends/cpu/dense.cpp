// Elementwise functions, sums and the softmax.

#include "cpu/host.hpp"
#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/strided.hpp"

namespace stw::cpu {
namespace {

// Totals are f64 or i64.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, int64_t, double>;

template <class T>
constexpr stw_dtype kTotalType = std::is_integral_v<T> ? STW_I64 : STW_F64;

const void* as_compute_type(const void* data, stw_dtype dtype, int64_t first, int64_t count,
                            Piece& buffer) {
  if (dtype == compute_type(dtype)) return advance(data, dtype, first);
  convert(advance(data, dtype, first), dtype, buffer.bytes, compute_type(dtype), count);
  return buffer.bytes;
}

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
  constexpr int64_t kLeastRowsPerPart = 256;
  const int64_t part_length = std::max(kElementsPerPart / args.inner, kLeastRowsPerPart);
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
  const auto take = [&](Sum& total, int64_t at) {
    const Sum before = std::exchange(total, plus<Sum>(total, widen(data[at])));
    out[at] = cast<Out>(exclusive ? before : total);
  };
  if (width == 1) {
    Sum total = 0;
    for (int64_t row = 0, rows = args.length; row < rows; ++row) take(total, row * step);
    return;
  }
  Sum totals[kPiece];
  std::fill_n(totals, width, 0);
  for (int64_t row = 0; row < args.length; ++row) {
    for (int64_t column = 0; column < width; ++column) take(totals[column], row * step + column);
  }
}

}  // namespace

void run(const stw_map_args& args) {
  const auto input = [&](int64_t i) {
    return Strided(args.ndim, args.shape, args.inputs[std::min(i, args.input_count - 1)]);
  };
  const Strided inputs[] = {input(0), input(1), input(2)};
  const stw_dtype dtype = compute_type(args.dtype);
  const int64_t size = inputs[0].size();
  const int64_t workers = workers_for(size * size_of(dtype) * (args.input_count + 1));
  parallel_ranges(size, workers, [&](int64_t start, int64_t last, int64_t) {
    for_each_piece(start, last, kPiece, [&](int64_t first, int64_t count) {
      Piece buffers[4];
      const void* values[3] = {};
      for (int64_t i = 0; i < args.input_count; ++i) {
        values[i] = inputs[i].read(first, count, dtype, buffers[i].bytes);
      }
      void* out = advance(args.out, args.out_dtype, first);
      const bool direct = args.out_dtype == dtype;
      simd::map(args.function, dtype, values, direct ? out : buffers[3].bytes, count);
      if (!direct) convert(buffers[3].bytes, dtype, out, args.out_dtype, count);
    });
  });
}

void run(const stw_sum_args& args) {
  if (args.outer * args.inner == 0) return;
  with_compute_type(args.dtype, [&]<class T>(T) { sum<T>(args); });
}

void run(const stw_scan_args& args) {
  if (args.length == 0) return;
  const int64_t columns = args.outer * args.inner;
  const int64_t workers = workers_for(columns * args.length * 16);
  parallel_ranges(columns, workers, [&](int64_t first, int64_t last, int64_t) {
    with_type(args.dtype, [&]<class T>(T) {
      const auto scan = [&](int64_t outer, int64_t column, int64_t width) {
        scan_columns<T>(args, outer * args.length * args.inner + column, width);
      };
      for_each_row_piece(first, last, args.inner, kPiece, scan);
    });
  });
}

void run(const stw_softmax_args& args) {
  if (args.width == 0 && !args.losses) return;
  const int64_t workers = workers_for(args.rows * args.width * 24);
  parallel_ranges(args.rows, workers, [&](int64_t start, int64_t last, int64_t) {
    for_each_piece(start, last, kIndexBlock, [&](int64_t first, int64_t count) {
      int64_t buffer[kIndexBlock];
      const bool labelled = args.losses != nullptr;
      simd::softmax({
          .dtype = args.dtype,
          .rows = count,
          .width = args.width,
          .data = advance(args.data, args.dtype, first * args.width),
          .labels = labelled ? resolve(args.labels, first, count, buffer).rows : nullptr,
          .out = args.out ? advance(args.out, args.dtype, first * args.width) : nullptr,
          .losses = labelled ? advance(args.losses, args.dtype, first) : nullptr,
      });
    });
  });
}

}  // namespace stw::cpu
