// Message passing over a graph in CSR form, which is a pooling of each node's neighbours.

#include "core/address_space.hpp"
#include "ops/pooling.hpp"
#include "ops/selection.hpp"

namespace stw::ops {
namespace {

// A weighted min or max. It finds the winning edges unrecorded, and then records a gather of only
// those.
Tensor weighted_extreme(Context& context, const Pooling& edges, stw_reduce reduce) {
  const Tensor& table = edges.table;
  const bool recorded = wants_gradient(context, table, edges.weights);
  Tensor winners;
  {
    const RecordingScope unrecorded(context, false);
    Tensor out =
        pool(context, {&edges, 1}, {reduce, table.dtype(), 0, recorded ? &winners : nullptr});
    if (!recorded) return out;
  }
  const Tensor rows =
      rows_at(context, add_integer(context, edges.indices, -edges.rule.base), winners, -1);
  Selection won = select_along(context, table.shape(), rows, 0);
  won.sparse = true;
  const Tensor features = gather(context, as_compute_type(context, table), won);
  return as_type(context, multiply(context, features, rows_at(context, edges.weights, winners)),
                 table.dtype());
}

Tensor mean_over_edges(Context& context, const Pooling& edges) {
  const Tensor totals = pool(context, {&edges, 1}, {STW_REDUCE_SUM, edges.weights.dtype()});
  const Tensor& offsets = edges.segments.offsets;
  const auto column = [&](int64_t first) {
    return offsets.with_layout({edges.segments.layout.count, 1}, {1, 1}, first);
  };
  const Tensor degrees = map(context, STW_MAP_SUBTRACT, STW_I64, {column(1), column(0)}, STW_I64);
  return divide_by(context, totals, choose(context, degrees, degrees, 1), edges.table.dtype());
}

Tensor reduce_edges(Context& context, const Pooling& edges, stw_reduce reduce) {
  if (!edges.weights || reduce == STW_REDUCE_SUM) {
    return pool(context, {&edges, 1}, {reduce, edges.table.dtype()});
  }
  return reduce == STW_REDUCE_MEAN ? mean_over_edges(context, edges)
                                   : weighted_extreme(context, edges, reduce);
}

Tensor reduce_heads(Context& context, Pooling edges, const Tensor& weights, stw_reduce reduce) {
  const int64_t heads = weights.shape()[1];
  const Vector<int64_t> widths(checked_size(heads), edges.width() / heads);
  const Vector<int64_t> ones(widths.size(), 1);
  Vector<Tensor> parts = split(context, edges.table, 1, widths);
  const Vector<Tensor> columns = split(context, weights, 1, ones);
  for (size_t head = 0; head < parts.size(); ++head) {
    edges.table = parts[head];
    edges.weights = as_contiguous(context, reshape(context, columns[head], edges.indices.shape()));
    parts[head] = reduce_edges(context, edges, reduce);
  }
  return concat(context, parts, 1);
}

}  // namespace

std::array<Tensor, 3> edges_to_csr(Context& context, const Tensor& sources, const Tensor& targets,
                                   int64_t nodes, bool want_order) {
  require_ndim(sources, 1, "sources");
  require_shape(targets, sources.shape(), "targets");
  require_count(nodes, "nodes");
  auto [offsets, order] = group_positions(context, targets, nodes, "targets");
  const Selection in_order =
      select_axis(context, sources.shape(), order, 0, id_rule(context, "order"));
  return {std::move(offsets), as_type(context, gather(context, sources, in_order), STW_I64),
          want_order ? order : Tensor()};
}

Tensor aggregate(Context& context, const Tensor& features, const Tensor& offsets,
                 const Tensor& neighbors, const Tensor& weights, stw_reduce reduce) {
  require_floating(features.dtype(), "features");
  require_axes(features, "features");
  require_ndim(neighbors, 1, "neighbors");
  require_reduce(reduce, {STW_REDUCE_SUM, STW_REDUCE_MEAN, STW_REDUCE_MIN, STW_REDUCE_MAX});
  const Shape& shape = features.shape();
  const bool has_heads = weights && weights.ndim() == 2 && shape.ndim() >= 2;
  require_optional(weights, features.dtype(),
                   has_heads ? Shape{neighbors.size(), shape[1]} : neighbors.shape(), "weights");
  Pooling edges = {.table = as_shape(context, features, {shape[0], shape.count(1, shape.ndim())}),
                   .indices = contiguous(context, neighbors),
                   .rule = id_rule(context, "neighbors"),
                   .segments = covering_segments(context, offsets, neighbors.size()),
                   .sparse = true};
  const Tensor factors = as_compute_type(context, weights);
  if (!has_heads) edges.weights = as_contiguous(context, factors);
  const Tensor out = has_heads && shape[1] > 0 ? reduce_heads(context, edges, factors, reduce)
                                               : reduce_edges(context, edges, reduce);
  return as_shape(context, out, shape.with(0, edges.segments.layout.count));
}

}  // namespace stw::ops
