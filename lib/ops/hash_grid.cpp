// The hash grid. One kernel computes the encoding and all its derivatives, as
// contract/hash_grid_kernel.h explains. So one backward rule serves them all: it runs the kernel
// again with the incoming gradient in place of the tensor that the forward call computed.

#include "ops/grid_layout.hpp"
#include "ops/pooling.hpp"

namespace stw::ops {
namespace {

enum GridTensor : uint8_t { kCodes, kCoordinates, kTable, kDirection };
static_assert(int{kCodes} == STW_GRID_CODES && int{kCoordinates} == STW_GRID_COORDINATES &&
              int{kTable} == STW_GRID_TABLE);

// The codes are [points, levels * features], and the coordinates and direction [points,
// dimensions].
using GridTensors = std::array<Tensor, 4>;

// For the optimizer, sorting one listed corner costs about as much as scanning this many entries.
constexpr int64_t kEntriesPerCorner = 6;

void launch(Context& context, const GridLayout& grid, stw_grid_result result, const GridTensors& in,
            const Tensor& out, const Tensor& rows = {}) {
  const Tensor& table = in[kTable];
  context.launch(stw_hash_grid_args{.result = result,
                                    .dtype = table ? table.dtype() : out.dtype(),
                                    .points = in[kCoordinates].shape()[0],
                                    .dimensions = grid.dimensions,
                                    .features = grid.features,
                                    .levels = grid.levels.data(),
                                    .level_count = std::ssize(grid.levels),
                                    .interpolation = grid.interpolation,
                                    .outside = grid.outside,
                                    .table = contiguous(context, table).data(),
                                    .coordinates = contiguous(context, in[kCoordinates]).data(),
                                    .codes = contiguous(context, in[kCodes]).data(),
                                    .direction = contiguous(context, in[kDirection]).data(),
                                    .out = out.data(),
                                    .rows = rows.data<int32_t>(),
                                    .any_order = !context.deterministic});
}

// A batch that touches much of the table is summed into a dense buffer. A smaller one is listed
// corner by corner, so that its cost does not depend on the size of the table.
autograd::RowGradient table_gradient(Context& context, const GridLayout& grid,
                                     const GridTensors& in) {
  const stw_dtype dtype = in[kCodes].dtype();
  const int64_t cells = in[kCodes].size() / grid.features;
  const int64_t corners = cells << grid.dimensions;
  if (corners * kEntriesPerCorner >= grid.entries) {
    const Tensor sums = context.allocate(dtype, {grid.entries, grid.features});
    const Tensor rows = context.allocate(STW_I32, {grid.entries});
    launch(context, grid, STW_GRID_TABLE, in, sums, rows);
    return {
        .indices = rows, .rule = kPositions, .rows = grid.entries, .values = sums, .aligned = true};
  }
  const Tensor weights = context.allocate(dtype, {corners});
  const Tensor rows = context.allocate(STW_I32, {corners});
  launch(context, grid, STW_GRID_CORNERS, in, weights, rows);
  return {
      .indices = rows,
      .rule = kPositions,
      .rows = grid.entries,
      .values =
          contiguous(context, in[kCodes]).with_layout({cells, grid.features}, {grid.features, 1}),
      .sources = label_segments(context, {{}, {.count = cells, .members = corners}}),
      .scales = weights};
}

Tensor evaluate_grid(Context& context, const GridLayout& grid, GridTensor result,
                     const GridTensors& in);

struct Rule {
  void operator()(Backward& back) const {
    Context& context = back.context;
    if (result == kCoordinates && saved[kDirection]) {
      fail(STW_ERROR_AUTOGRAD, "", "hash_grid has no third derivatives by its coordinates");
    }
    const GridTensor replaced = result == kCoordinates ? kDirection : result;
    for (const GridTensor input : {kCodes, kCoordinates, kTable, kDirection}) {
      if (!back.wants(input)) continue;
      GridTensors in;
      for (const GridTensor other : {kCodes, kCoordinates, kTable, kDirection}) {
        if (other == input && other != kCoordinates) continue;
        in[other] = other == replaced ? back.incoming : saved[other].get();
      }
      if (input == kTable && !context.recording) {
        back.give(input, table_gradient(context, grid, in));
      } else {
        const Tensor gradient =
            evaluate_grid(context, grid, input == kDirection ? kCoordinates : input, in);
        back.give(input, as_type(context, gradient, back.input_dtype(input)));
      }
    }
  }

  GridLayout grid;
  GridTensor result;
  std::array<Saved, 4> saved;
};

Tensor evaluate_grid(Context& context, const GridLayout& grid, GridTensor result,
                     const GridTensors& in) {
  const int64_t points = in[kCoordinates].shape()[0];
  const Shape shapes[] = {{points, std::ssize(grid.levels) * grid.features},
                          {points, grid.dimensions},
                          {grid.entries, grid.features}};
  Tensor out = context.allocate(in[kCoordinates].dtype(), shapes[result]);
  launch(context, grid, result, in, out,
         result == kTable ? context.allocate(STW_I32, {grid.entries}) : Tensor());
  if (wants_gradient(context, in[kCodes], in[kCoordinates], in[kTable], in[kDirection])) {
    // The result is linear in the table, so only the other inputs' gradients read it.
    const bool reads_table = wants_gradient(context, in[kCodes], in[kCoordinates], in[kDirection]);
    record(
        out, in,
        Rule{grid,
             result,
             {keep(context, in[kCodes]), keep(context, in[kCoordinates]),
              keep(context, reads_table ? in[kTable] : Tensor()), keep(context, in[kDirection])}});
  }
  return out;
}

}  // namespace

Tensor hash_grid_table(Context& context, stw_dtype dtype, int64_t dimensions, int64_t features,
                       const HashGridOptions& options) {
  constexpr double kInitialBound = 1e-4;
  const GridLayout grid(dimensions, features, options);
  return random_uniform(context, dtype, {grid.entries, features}, -kInitialBound, kInitialBound);
}

Tensor hash_grid(Context& context, const Tensor& table, const Tensor& coordinates,
                 const HashGridOptions& options) {
  require_floating(table.dtype(), "table");
  require_ndim(table, 2, "table");
  require_type(coordinates, compute_type(table.dtype()), "coordinates");
  require_axes(coordinates, "coordinates");
  const int64_t last = coordinates.ndim() - 1;
  const GridLayout grid(coordinates.shape()[last], table.shape()[1], options);
  require_shape(table, {grid.entries, grid.features}, "table");
  GridTensors in;
  in[kTable] = table;
  in[kCoordinates] =
      as_shape(context, coordinates, {coordinates.shape().count(0, last), grid.dimensions});
  const Tensor codes = evaluate_grid(context, grid, kCodes, in);
  return as_type(context,
                 as_shape(context, codes, coordinates.shape().with(last, codes.shape()[1])),
                 table.dtype());
}

}  // namespace stw::ops
