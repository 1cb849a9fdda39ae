// Elementwise functions, and dropout.

#include "cpu/simd/map.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/rows.hpp"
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
int64_t cost_of(stw_map_function function) {
  if (function == STW_MAP_POWER) return 64;
  const bool transcendental = (function >= STW_MAP_EXP && function <= STW_MAP_ERF) ||
                              (function >= STW_MAP_SIGMOID && function <= STW_MAP_SOFTPLUS);
  return transcendental ? 3 : 0;
}

// Inputs that are neither contiguous nor scalars, or are of another type, go through buffers.
[[gnu::noinline]] void map_in_pieces(const stw_map_args& args, const Strided* inputs,
                                     unsigned scalars, int64_t start, int64_t last) {
  const stw_dtype dtype = compute_type(args.dtype);
  // Whole rows are staged fastest, and a broadcast row then only once.
  int64_t width = 1;
  for (int64_t axis = args.ndim - 1; axis > 0 && width * args.shape[axis] <= kPiece / 2; --axis)
    width *= args.shape[axis];
  const int64_t length = last - start > kPiece ? kPiece / width * width : kPiece;
  Piece buffers[4];
  const void* values[3] = {};
  for_each_piece(start, last, length, [&](int64_t first, int64_t count) {
    for (int64_t i = 0; i < args.input_count; ++i) {
      if (first != start && inputs[i].repeats_every(length)) continue;
      values[i] = (scalars >> i & 1) != 0 ? args.inputs[i].data
                                          : inputs[i].read(first, count, dtype, buffers[i].bytes);
    }
    void* out = advance(args.out, args.out_dtype, first);
    void* results = args.out_dtype == dtype ? out : buffers[3].bytes;
    if (dtype == STW_I64) {
      map_integers(args.formula, values, static_cast<int64_t*>(results), count);
    } else {
      simd::map(args.formula, dtype, values, results, count, scalars);
    }
    if (results != out) convert(results, dtype, out, args.out_dtype, count);
  });
}

// Rows times a column, as in the gradient of every dot product. Says whether the map was that.
bool try_scale_rows(const stw_map_args& args, const Strided* inputs, int64_t workers) {
  if (args.formula.function != STW_MAP_MULTIPLY) return false;
  const int column = inputs[0].is_contiguous() ? 1 : 0;
  const int64_t width = inputs[column].column_repeats();
  if (width < 8 || !inputs[1 - column].is_contiguous() || args.out_dtype != STW_F32 ||
      args.dtype != STW_F32 || args.inputs[0].dtype != STW_F32 || args.inputs[1].dtype != STW_F32) {
    return false;
  }
  parallel_ranges(inputs[0].size() / width, workers, [&](int64_t first, int64_t last, int64_t) {
    simd::scale_rows(static_cast<const float*>(args.inputs[1 - column].data) + first * width,
                     static_cast<const float*>(args.inputs[column].data) + first, last - first,
                     width, static_cast<float*>(args.out) + first * width);
  });
  return true;
}

}  // namespace

void run(const stw_map_args& args) {
  const auto input = [&](int64_t i) {
    return Strided(i < args.input_count ? args.ndim : 0, args.shape, args.inputs[i]);
  };
  const Strided inputs[] = {input(0), input(1), input(2)};
  const stw_dtype dtype = compute_type(args.dtype);
  unsigned scalars = 0;
  bool direct = dtype != STW_I64 && args.out_dtype == dtype;
  for (int64_t i = 0; i < args.input_count; ++i) {
    const bool is_ready = args.inputs[i].dtype == dtype && dtype != STW_I64;
    if (is_ready && inputs[i].is_one_element()) scalars |= 1U << i;
    direct &= is_ready && (inputs[i].is_one_element() || inputs[i].is_contiguous());
  }
  const int64_t size = inputs[0].size(), bytes = size_of(dtype);
  const int64_t workers =
      workers_for(size * bytes * (args.input_count + 1 + cost_of(args.formula.function)));
  if (!direct && try_scale_rows(args, inputs, workers)) return;
  parallel_ranges(size, workers, [&](int64_t first, int64_t last, int64_t) {
    if (!direct) return map_in_pieces(args, inputs, scalars, first, last);
    const void* values[3] = {};
    for (int64_t i = 0; i < args.input_count; ++i)
      values[i] = static_cast<const char*>(args.inputs[i].data) +
                  ((scalars >> i & 1) != 0 ? 0 : first * bytes);
    simd::map(args.formula, dtype, values, static_cast<char*>(args.out) + first * bytes,
              last - first, scalars);
  });
}

// Gathers a tile at a time, which then stays in the first-level cache.
void run(const stw_gather_map_args& args) {
  const stw_dtype dtype = args.dtype;
  const int64_t width = args.width, row_bytes = width * size_of(dtype);
  if (width == 0) return;
  const int64_t at_once = divide_up(sizeof(Piece), row_bytes);
  const int64_t workers = workers_for(
      args.indices.count * (row_bytes * (3 + cost_of(args.formula.function)) + simd::kRowWork));
  const Scratch<char> tiles(at_once * row_bytes, workers);
  parallel_ranges(args.indices.count, workers, [&](int64_t start, int64_t last, int64_t worker) {
    stw_gather_args gather = {.indices = args.indices,
                              .outer = 1,
                              .width = width,
                              .data = {const_cast<void*>(args.table), dtype, 0, width},
                              .column_stride = 1,
                              .out = tiles.data(worker)};
    for_each_piece(start, last, at_once, [&](int64_t first, int64_t count) {
      gather.indices.data = advance(args.indices.data, args.indices.dtype, first);
      gather.indices.count = count;
      run(gather);
      const void* inputs[] = {advance(args.a, dtype, first * width), gather.out,
                              args.c ? advance(args.c, dtype, first * width) : nullptr};
      simd::map(args.formula, dtype, inputs, advance(args.out, dtype, first * width),
                count * width);
    });
  });
}

void drop_tile(const stw_dropout_args& tile, int64_t first) {
  const stw_dtype dtype = compute_type(tile.dtype);
  const int64_t pieces = divide_up(tile.count, kPiece);
  parallel_ranges(pieces, workers_for(tile.count * 12), [&](int64_t start, int64_t last, int64_t) {
    for_each_piece(
        start * kPiece, std::min(last * kPiece, tile.count), kPiece,
        [&](int64_t place, int64_t count) {
          Piece buffer;
          const void* data = as_compute_type(tile.data, tile.dtype, place, count, buffer);
          void* out = advance(tile.out, tile.dtype, place);
          simd::drop(tile, first + place, data, dtype == tile.dtype ? out : buffer.bytes, count);
          if (dtype != tile.dtype) convert(buffer.bytes, dtype, out, tile.dtype, count);
        });
  });
}

void run(const stw_dropout_args& args) { drop_tile(args, 0); }

}  // namespace stw::cpu
