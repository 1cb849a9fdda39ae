// Kernels that make or copy whole arrays.

#include "contract/draws.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/strided.hpp"

namespace stw::cpu {
namespace {

template <class Visit>
void parallel_pieces(int64_t count, int64_t work_each, const Visit& visit) {
  parallel_ranges(count, workers_for(count * work_each), [&](int64_t first, int64_t last, int64_t) {
    for_each_piece(first, last, kPiece, visit);
  });
}

// Fills `out` with `value(i)`, an f64 or an i64.
template <class Value>
void generate(void* out, stw_dtype dtype, int64_t size, const Value& value) {
  using T = decltype(value(0));
  parallel_pieces(size, 16, [&](int64_t first, int64_t count) {
    T values[kPiece];
    for (int64_t i = 0; i < count; ++i) values[i] = value(first + i);
    convert(values, std::is_integral_v<T> ? STW_I64 : STW_F64, advance(out, dtype, first), dtype,
            count);
  });
}

}  // namespace

void run(const stw_copy_args& args) {
  const Strided from(args.ndim, args.shape, args.from);
  const Strided to(args.ndim, args.shape, args.to);
  const stw_dtype dtype = args.to.dtype;
  const int64_t work_each = size_of(args.from.dtype) + size_of(dtype);
  if (args.from.dtype == dtype && from.is_contiguous() != to.is_contiguous()) {
    return parallel_ranges(
        to.size(), workers_for(to.size() * work_each), [&](int64_t first, int64_t last, int64_t) {
          if (from.is_contiguous())
            return to.write(first, last - first, advance(args.from.data, dtype, first));
          from.read(first, last - first, dtype, advance(args.to.data, dtype, first));
        });
  }
  if (from.is_contiguous() && to.is_contiguous()) {
    const int64_t workers = workers_for(to.size() * work_each);
    return parallel_ranges(to.size(), workers, [&](int64_t first, int64_t last, int64_t) {
      convert(advance(args.from.data, args.from.dtype, first), args.from.dtype,
              advance(args.to.data, dtype, first), dtype, last - first);
    });
  }
  parallel_pieces(to.size(), work_each, [&](int64_t first, int64_t count) {
    if (to.is_contiguous()) {
      from.read(first, count, dtype, advance(args.to.data, dtype, first));
    } else {
      Piece buffer;
      to.write(first, count, from.read(first, count, dtype, buffer.bytes));
    }
  });
}

void run(const stw_fill_args& args) {
  const Strided to(args.ndim, args.shape, args.to);
  const stw_dtype dtype = args.to.dtype;
  const int64_t workers = workers_for(to.size() * size_of(dtype));
  parallel_ranges(to.size(), workers, [&](int64_t first, int64_t last, int64_t) {
    if (to.is_contiguous()) {
      return fill_elements(advance(args.to.data, dtype, first), dtype, last - first, args.value);
    }
    Piece values;
    fill_elements(values.bytes, dtype, std::min(kPiece, last - first), args.value);
    for_each_piece(first, last, kPiece,
                   [&](int64_t start, int64_t count) { to.write(start, count, values.bytes); });
  });
}

void run(const stw_range_args& args) {
  if (is_floating(args.dtype)) {
    generate(args.out, args.dtype, args.count,
             [&](int64_t i) { return args.start + static_cast<double>(i) * args.step; });
  } else {
    const auto start = cast<int64_t>(args.start);
    const auto step = cast<int64_t>(args.step);
    generate(args.out, args.dtype, args.count,
             [&](int64_t i) { return plus(start, times(i, step)); });
  }
}

void run(const stw_random_args& args) {
  const auto fill_with = [&](auto draw) {
    generate(args.out, args.dtype, args.count, [&](int64_t i) { return draw(args, i); });
  };
  if (args.distribution == STW_INTEGERS) return fill_with(draw_integer);
  if (args.distribution == STW_NORMAL) return fill_with(draw_normal);
  with_floating_type(args.dtype, [&]<class T>(T) {
    generate(args.out, args.dtype, args.count, [&](int64_t i) { return draw_uniform<T>(args, i); });
  });
}

}  // namespace stw::cpu
