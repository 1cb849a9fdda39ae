// Elementwise functions, and dropout.

#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/strided.hpp"

namespace stw::cpu {
namespace {

void map_integers(const stw_formula& formula, const void* const* inputs, int64_t* out,
                  int64_t count) {
  const auto input = [&](int i) { return static_cast<const int64_t*>(inputs[inputs[i] ? i : 0]); };
  const int64_t *as = input(0), *bs = input(1), *cs = input(2);
  const auto j = cast<int64_t>(formula.j), k = cast<int64_t>(formula.k);
  switch (formula.function) {
#define STW_FLOATING(name, formula)
#define STW_INTEGER(name, ...)                                        \
  case name:                                                          \
    for (int64_t i = 0; i < count; ++i) {                             \
      [[maybe_unused]] const int64_t a = as[i], b = bs[i], c = cs[i]; \
      out[i] = (__VA_ARGS__);                                         \
    }                                                                 \
    return;
#include "contract/formulas.inc"
    default:
      return;
  }
}

// What a function costs for each byte of its result, besides moving its operands.
int64_t work_of(stw_map_function function) {
  if (function == STW_MAP_POWER) return 64;
  const bool transcendental = (function >= STW_MAP_EXP && function <= STW_MAP_ERF) ||
                              (function >= STW_MAP_SIGMOID && function <= STW_MAP_SOFTPLUS);
  return transcendental ? 3 : 0;
}

}  // namespace

void run(const stw_map_args& args) {
  const auto input = [&](int64_t i) {
    return Strided(i < args.input_count ? args.ndim : 0, args.shape, args.inputs[i]);
  };
  const Strided inputs[] = {input(0), input(1), input(2)};
  const stw_dtype dtype = compute_type(args.dtype);
  const int64_t size = inputs[0].size();
  const int64_t workers =
      workers_for(size * size_of(dtype) * (args.input_count + 1 + work_of(args.formula.function)));
  parallel_ranges(size, workers, [&](int64_t start, int64_t last, int64_t) {
    Piece buffers[4];
    const void* values[3] = {};
    for_each_piece(start, last, kPiece, [&](int64_t first, int64_t count) {
      for (int64_t i = 0; i < args.input_count; ++i) {
        if (first != start && inputs[i].repeats_every(kPiece)) continue;
        values[i] = inputs[i].read(first, count, dtype, buffers[i].bytes);
      }
      void* out = advance(args.out, args.out_dtype, first);
      void* results = args.out_dtype == dtype ? out : buffers[3].bytes;
      if (dtype == STW_I64) {
        map_integers(args.formula, values, static_cast<int64_t*>(results), count);
      } else {
        simd::map(args.formula, dtype, values, results, count);
      }
      if (results != out) convert(results, dtype, out, args.out_dtype, count);
    });
  });
}

void run(const stw_dropout_args& args) {
  const stw_dtype dtype = compute_type(args.dtype);
  const int64_t pieces = divide_up(args.count, kPiece);
  parallel_ranges(pieces, workers_for(args.count * 12), [&](int64_t start, int64_t last, int64_t) {
    for_each_piece(start * kPiece, std::min(last * kPiece, args.count), kPiece,
                   [&](int64_t first, int64_t count) {
                     Piece buffer;
                     const void* data =
                         as_compute_type(args.data, args.dtype, first, count, buffer);
                     void* out = advance(args.out, args.dtype, first);
                     simd::drop(args, first, data, dtype == args.dtype ? out : buffer.bytes, count);
                     if (dtype != args.dtype) convert(buffer.bytes, dtype, out, args.dtype, count);
                   });
  });
}

}  // namespace stw::cpu
