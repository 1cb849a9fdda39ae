// Lookups and bags.

#include <cmath>

#include "core/overlap.hpp"
#include "ops/pooling.hpp"
#include "ops/row_gradient.hpp"
#include "ops/snapshot.hpp"

namespace stw::ops {
namespace {

stw_index_rule padded_rule(const Context& context, const Tensor& table, int64_t padding_index) {
  stw_index_rule rule = id_rule(context, "indices");
  if (padding_index == -1) return rule;
  if (padding_index < rule.base || padding_index - rule.base >= table.shape()[0]) {
    fail(STW_ERROR_ARGUMENT, "padding_index", "padding_index is ", padding_index, ", outside [",
         rule.base, ", ", table.shape()[0] + rule.base, ") for a table of shape ", table.shape());
  }
  rule.skip = padding_index - rule.base;
  return rule;
}

Tensor look_up(Context& context, const Tensor& table, const Tensor& indices,
               const EmbeddingOptions& options, const Destination& destination) {
  require_ndim(table, 2, "table");
  const stw_index_rule padded = padded_rule(context, table, options.padding_index);
  const Selection selection =
      select_axis(context, table.shape(), indices, 0, id_rule(context, "indices"));
  if (table.is_encoded()) {
    // Pool each row on its own with max, which decodes it with a single rounding.
    const Pooling rows = {table,
                          selection.indices,
                          selection.rule,
                          {{}, {.count = indices.size(), .members = indices.size()}}};
    const Tensor out = pool(context, {&rows, 1}, {STW_REDUCE_MAX, STW_F32});
    return as_shape(context, out, indices.shape() + Shape{rows.width()});
  }
  const bool recorded = wants_gradient(context, table);
  Tensor out = [&] {
    const RecordingScope unrecorded(context, false);
    return gather(context, table, selection, 0, destination);
  }();
  if (!recorded) return out;
  record(out, {table},
         [indices = keep(context, selection.indices), padded, options](Backward& back) {
           RowGradient term = {
               .indices = indices,
               .rule = padded,
               .rows = back.input_shape(0)[0],
               .values = gradient_rows(back.context, back.incoming, back.incoming.ndim() - 1)};
           if (options.scale_by_frequency) scale_by_frequency(back.context, term);
           back.give(0, std::move(term));
         });
  return out;
}

Segments bags_of(Context& context, const Tensor& indices, const Tensor& offsets,
                 const BagOptions& options) {
  if (!offsets) {
    if (indices.ndim() != 2) {
      fail(STW_ERROR_SHAPE, "indices", "indices has shape ", indices.shape(),
           ", and must be 2-D when there are no offsets");
    }
    return {{}, {.count = indices.shape()[0], .members = indices.size()}};
  }
  if (indices.ndim() != 1) {
    fail(STW_ERROR_SHAPE, "indices", "indices has shape ", indices.shape(),
         ", and must be 1-D when there are offsets");
  }
  require_ndim(offsets, 1, "offsets");
  const int64_t count = offsets.size() - (options.include_last_offset ? 1 : 0);
  if (count < 0) fail(STW_ERROR_SHAPE, "offsets", "offsets is empty, so it has no last offset");
  return {
      contiguous(context, offsets),
      {.count = count, .members = indices.size(), .base = context.index_base, .name = "offsets"}};
}

Pooling bag_of(Context& context, const Tensor& table, const Tensor& indices, const Tensor& offsets,
               const Tensor& weights, stw_reduce reduce, const BagOptions& options) {
  require_reduce(reduce, {STW_REDUCE_SUM, STW_REDUCE_MEAN, STW_REDUCE_MIN, STW_REDUCE_MAX});
  require_ndim(table, 2, "table");
  const stw_dtype dtype = table.dtype();
  require_floating(dtype, "table");
  if (weights) {
    if (reduce >= STW_REDUCE_MIN) {
      fail(STW_ERROR_ARGUMENT, "weights", "weights go with a sum or a mean, not a min or a max");
    }
    require_type(weights, dtype, "weights");
    require_shape(weights, indices.shape(), "weights");
  }
  return {.table = table,
          .indices = contiguous(context, indices),
          .rule = padded_rule(context, table, options.padding_index),
          .segments = bags_of(context, indices, offsets, options),
          .weights = as_contiguous(context, as_compute_type(context, weights)),
          .sparse = true,
          .scale_by_frequency = options.scale_by_frequency != 0};
}

Tensor weighted_mean(Context& context, const Pooling& bag) {
  const stw_dtype dtype = bag.weights.dtype();
  const Tensor totals = pool(context, {&bag, 1}, {STW_REDUCE_SUM, dtype});
  Tensor counted = bag.weights;
  if (bag.rule.skip >= 0) {
    const auto padding = static_cast<double>(bag.rule.skip + bag.rule.base);
    counted = choose(context, differs(context, bag.indices, padding), counted, 0);
  }
  const Pooling weights = {.table = reshape(context, counted, {counted.size(), 1}),
                           .segments = bag.segments};
  const Tensor sums = pool(context, {&weights, 1}, {STW_REDUCE_SUM, dtype});
  const Tensor nonzero = differs(context, sums, 0);
  const Tensor means = divide(context, totals, choose(context, nonzero, sums, 1));
  return as_type(context, choose(context, nonzero, means, 0), bag.table.dtype());
}

Tensor pool_bags(Context& context, std::span<const Pooling> bags, stw_reduce reduce,
                 const Destination& destination) {
  const PoolOptions options = {reduce, bags[0].table.dtype()};
  const auto weighted = [](const Pooling& bag) { return static_cast<bool>(bag.weights); };
  if (reduce != STW_REDUCE_MEAN || std::ranges::none_of(bags, weighted)) {
    return pool(context, bags, options, destination);
  }
  Vector<Tensor> parts;
  for (const Pooling& bag : bags) {
    parts.push_back(bag.weights ? weighted_mean(context, bag) : pool(context, {&bag, 1}, options));
  }
  return parts.size() == 1 ? parts[0] : concat(context, parts, 1);
}

Vector<Pooling> bags_of_tables(Context& context, std::span<const Tensor> tables,
                               std::span<const Tensor> indices, std::span<const Tensor> offsets,
                               std::span<const Tensor> weights, stw_reduce reduce,
                               const BagOptions& options) {
  if (tables.empty()) fail(STW_ERROR_ARGUMENT, "tables", "tables must hold at least one table");
  Vector<Pooling> bags;
  bags.reserve(tables.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    bags.push_back(bag_of(context, tables[i], indices[i], offsets[i], weights[i], reduce, options));
    if (tables[i].dtype() != tables[0].dtype()) {
      fail(STW_ERROR_DTYPE, "tables", "tables[", i, "] gives ", name_of(tables[i].dtype()),
           ", and tables[0] gives ", name_of(tables[0].dtype()));
    }
    if (bags[i].segments.layout.count != bags[0].segments.layout.count) {
      fail(STW_ERROR_SHAPE, "offsets", "tables[", i, "] has ", bags[i].segments.layout.count,
           " bags, and tables[0] has ", bags[0].segments.layout.count);
    }
  }
  return bags;
}

}  // namespace

Tensor embedding(Context& context, const Tensor& table, const Tensor& indices,
                 const EmbeddingOptions& options) {
  return look_up(context, table, indices, options, {});
}

void embedding_into(Context& context, const Tensor& table, const Tensor& indices,
                    const EmbeddingOptions& options, const Tensor& out) {
  const Destination destination(context, out, {table, indices});
  destination.deliver(context, look_up(context, table, indices, options, destination));
}

Tensor embedding_bag(Context& context, const Tensor& table, const Tensor& indices,
                     const Tensor& offsets, const Tensor& weights, stw_reduce reduce,
                     const BagOptions& options) {
  const Pooling bag = bag_of(context, table, indices, offsets, weights, reduce, options);
  return pool_bags(context, {&bag, 1}, reduce, {});
}

void embedding_bag_into(Context& context, const Tensor& table, const Tensor& indices,
                        const Tensor& offsets, const Tensor& weights, stw_reduce reduce,
                        const BagOptions& options, const Tensor& out) {
  const Destination destination(context, out, {table, indices, offsets, weights});
  const Pooling bag = bag_of(context, table, indices, offsets, weights, reduce, options);
  destination.deliver(context, pool_bags(context, {&bag, 1}, reduce, destination));
}

Tensor multi_embedding_bag(Context& context, std::span<const Tensor> tables,
                           std::span<const Tensor> indices, std::span<const Tensor> offsets,
                           std::span<const Tensor> weights, stw_reduce reduce,
                           const BagOptions& options) {
  return pool_bags(context,
                   bags_of_tables(context, tables, indices, offsets, weights, reduce, options),
                   reduce, {});
}

void multi_embedding_bag_into(Context& context, std::span<const Tensor> tables,
                              std::span<const Tensor> indices, std::span<const Tensor> offsets,
                              std::span<const Tensor> weights, stw_reduce reduce,
                              const BagOptions& options, const Tensor& out) {
  Destination destination(context, out, {});
  for (const auto list : {tables, indices, offsets, weights}) {
    for (const Tensor& input : list) destination.admit(context, input);
  }
  const auto bags = bags_of_tables(context, tables, indices, offsets, weights, reduce, options);
  destination.deliver(context, pool_bags(context, bags, reduce, destination));
}

void renorm_rows(Context& context, const Tensor& table, const Tensor& indices, double max_norm,
                 const RenormOptions& options) {
  require_ndim(table, 2, "table");
  require_floating(table.dtype(), "table");
  require_writable(table, "table");
  if (context.recording) autograd::require_no_rule(table, "table");
  if (!(max_norm >= 0)) {
    fail(STW_ERROR_ARGUMENT, "max_norm", "max_norm is ", max_norm, ", and must not be negative");
  }
  if (!(options.order > 0)) {
    fail(STW_ERROR_ARGUMENT, "order", "order is ", options.order, ", and must be positive");
  }
  const Selection named =
      select_axis(context, table.shape(), indices, 0, id_rule(context, "indices"));
  const auto renorm = [&](const Tensor& rows, const Tensor& list, const stw_index_rule& rule) {
    context.launch(
        stw_renorm_args{Rows(context, rows, 0, 1), rows.shape()[1],
                        indices_of(list, rows.shape()[0], rule), max_norm, options.order},
        {&indices.shape(), &table.shape()});
  };
  // The kernel needs a column stride of 1. Otherwise it works on a copy: of only the listed rows if
  // they are few, or else of the table.
  const bool direct = merged_stride(table, 1, 2) == 1;
  if (!direct && indices.size() < table.shape()[0]) {
    const RecordingScope unrecorded(context, false);
    const Tensor rows = gather(context, table, named);
    renorm(reshape(context, rows, {indices.size(), table.shape()[1]}),
           positions(context, indices.size()), kPositions);
    return index_copy_inplace(context, table, indices, rows, 0, {});
  }
  const Tensor rows = direct ? table : contiguous(context, table);
  before_change(table, indices_of(named.indices, table.shape()[0], named.rule));
  renorm(rows, named.indices, named.rule);
  if (!direct) copy_elements(context, rows, table);
  table.storage().mark_changed();
}

}  // namespace stw::ops
