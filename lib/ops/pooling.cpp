#include "ops/pooling.hpp"

#include "ops/quantized.hpp"
#include "ops/row_gradient.hpp"

namespace stw::ops {
namespace {

// What the forward pass of one pooling saves for the backward pass.
struct PoolingSaves {
  Tensor winners;
  Tensor sizes;
};

// The gradient of the weights needs the rows that were pooled. Whether to save a gather of them,
// because saving the table would mean copying all of it.
bool keeps_members(const Pooling& pooling) {
  const Tensor& table = pooling.table;
  return pooling.weights.requires_grad() && pooling.indices &&
         pooling.indices.size() < table.shape()[0] &&
         (table.storage().borrowed() || table.strides()[1] != 1);
}

Tensor rows_of_members(Context& context, const Pooling& pooling) {
  const Tensor& table = pooling.table.stored();
  const RowGradient members = {.indices = pooling.indices,
                               .rule = pooling.rule,
                               .rows = table.shape()[0],
                               .sources = label_segments(context, pooling.segments)};
  return with_encoding(gather(context, table, member_rows(context, members, table.shape()[1])),
                       pooling.table.encoding());
}

stw_labeling labeling_of(Context& context, const Segments& segments, Tensor& labels) {
  labels = context.allocate(STW_I64, {segments.layout.members});
  return {segments.described(), labels.data<int64_t>()};
}

// The gradient rule of one pooling. Its table is input `input`, and its weights the next.
class PoolingRule {
 public:
  PoolingRule(Context& context, const Pooling& pooling, const PoolingSaves& saves, int64_t column)
      : gathered_(keeps_members(pooling)),
        table_(gathered_
                   ? rows_of_members(context, pooling)
                   : keep(context, pooling.weights.requires_grad() ? pooling.table : Tensor())),
        indices_(keep(context, pooling.indices)),
        offsets_(keep(context, pooling.segments.offsets)),
        weights_(keep(context, pooling.table.requires_grad() ? pooling.weights : Tensor())),
        winners_(saves.winners),
        sizes_(saves.sizes),
        rule_(pooling.rule),
        layout_(pooling.segments.layout),
        rows_(pooling.table.shape()[0]),
        column_(column),
        width_(pooling.width()),
        frozen_row_(pooling.frozen_row),
        sparse_(pooling.sparse),
        scale_by_frequency_(pooling.scale_by_frequency) {}

  // Whether `apply` needs the segment of each member.
  bool needs_sources(const Backward& back, size_t input) const {
    return (back.wants(input) || back.wants(input + 1)) && !winners_are_rows();
  }
  Segments segments() const { return {offsets_.get(), layout_}; }

  void apply(Backward& back, size_t input, const Tensor& sources) const {
    if (!back.wants(input) && !back.wants(input + 1)) return;
    Context& context = back.context;
    Tensor values = back.incoming;
    if (values.shape()[1] != width_)
      values = slice(context, values, 1, column_, column_ + width_, 1);
    if (sizes_) {
      const Tensor divisors = choose(context, sizes_.get(), sizes_.get(), 1);
      values = divide_by(context, values, divisors, divisors.dtype());
    }
    if (winners_are_rows()) {
      const Shape& shape = back.input_shape(input);
      return back.give(input,
                       scatter_sum(context, shape, select_along(context, shape, winners_.get(), 0),
                                   as_type(context, values, back.input_dtype(input))));
    }
    if (!indices_ && !winners_ && !weights_ && !back.wants(input + 1)) {
      const Tensor shares = as_type(context, values, back.input_dtype(input));
      return back.give(input, rows_at(context, shares, sources));
    }
    RowGradient term = {.indices = indices_ ? indices_.get() : positions(context, rows_),
                        .rule = rule_,
                        .rows = rows_,
                        .values = gradient_rows(context, values, 1),
                        .sources = sources,
                        .winners = winners_};
    if (back.wants(input + 1)) {
      back.give(input + 1,
                reshape(context, weight_gradient(context, term), back.input_shape(input + 1)));
    }
    if (!back.wants(input)) return;
    term.scales = weights_;
    if (frozen_row_ >= 0) term.rule.skip = frozen_row_;
    if (scale_by_frequency_) scale_by_frequency(context, term);
    if (sparse_) return back.give(input, std::move(term));
    back.give(input,
              densify(context, {{}, {term}}, back.input_dtype(input), back.input_shape(input)));
  }

 private:
  bool winners_are_rows() const { return winners_ && !indices_ && !weights_ && !sparse_; }

  Tensor weight_gradient(Context& context, const RowGradient& term) const {
    const Tensor& table = table_.get();
    const stw_dtype dtype = compute_type(term.values.get().dtype());
    const Tensor values = as_type(context, term.values.get(), dtype);
    if (context.recording) {
      Tensor rows = decoded(context, table);
      if (!gathered_) rows = gather(context, rows, member_rows(context, term, width_));
      return sum(context,
                 multiply(context, as_type(context, rows, dtype),
                          rows_at(context, values, term.sources.get())),
                 {1});
    }
    // A dropped member's gradient is 0, even if the incoming one is not finite.
    const Tensor rows =
        !gathered_ ? term.indices.get()
                   : choose(context, add_integer(context, member_positions(context, term), 1),
                            positions(context, layout_.members), -1);
    Tensor dots = context.allocate(dtype, {layout_.members});
    context.launch(stw_row_dots_args{
        Rows(context, table.stored(), 0, 1), table.encoding().bits, width_,
        indices_of(rows, table.shape()[0], gathered_ ? kPositions : rule_),
        Rows(context, values, 0, 1), term.sources.get().data<int64_t>(), dots.data()});
    return dots;
  }

  bool gathered_;  // whether `table_` has one row for each member
  Saved table_, indices_, offsets_, weights_, winners_, sizes_;
  stw_index_rule rule_;
  stw_segments layout_;
  int64_t rows_, column_, width_, frozen_row_;
  bool sparse_, scale_by_frequency_;
};

void record_poolings(Context& context, const Tensor& out, std::span<const Pooling> poolings,
                     std::span<const PoolingSaves> saves) {
  Vector<Tensor> inputs;
  Vector<PoolingRule> rules;
  inputs.reserve(2 * poolings.size());
  rules.reserve(poolings.size());
  int64_t column = 0;
  for (const Pooling& pooling : poolings) {
    inputs.push_back(pooling.table);
    inputs.push_back(pooling.weights);
    rules.emplace_back(context, pooling, saves[rules.size()], column);
    column += pooling.width();
  }
  record(out, inputs, [rules = std::move(rules)](Backward& back) {
    Vector<Tensor> sources(rules.size());
    Vector<stw_labeling> labelings;
    for (size_t i = 0; i < rules.size(); ++i) {
      if (rules[i].needs_sources(back, 2 * i))
        labelings.push_back(labeling_of(back.context, rules[i].segments(), sources[i]));
    }
    if (!labelings.empty())
      back.context.launch(stw_label_segments_args{labelings.data(), std::ssize(labelings)});
    for (size_t i = 0; i < rules.size(); ++i) rules[i].apply(back, 2 * i, sources[i]);
  });
}

}  // namespace

Segments covering_segments(Context& context, const Tensor& offsets, int64_t members) {
  require_ndim(offsets, 1, "offsets");
  if (offsets.size() == 0) fail(STW_ERROR_SHAPE, "offsets", "offsets must hold at least the end");
  return {contiguous(context, offsets),
          {.count = offsets.size() - 1,
           .members = members,
           .base = context.index_base,
           .covering = 1,
           .name = "offsets"}};
}

Tensor label_segments(Context& context, const Segments& segments) {
  Tensor labels;
  const stw_labeling labeling = labeling_of(context, segments, labels);
  context.launch(stw_label_segments_args{&labeling, 1});
  return labels;
}

Tensor pool(Context& context, std::span<const Pooling> poolings, const PoolOptions& options,
            const Destination& destination) {
  const int64_t count = poolings[0].segments.layout.count;
  int64_t all_widths = 0;
  bool recorded = false;
  for (const Pooling& pooling : poolings) {
    all_widths += pooling.width();
    recorded |= wants_gradient(context, pooling.table, pooling.weights);
  }
  Tensor out = destination.open(context, options.dtype, {count, all_widths});

  Vector<Rows> tables;
  Vector<stw_pooling> launches;
  Vector<PoolingSaves> saves(poolings.size());

  launches.reserve(poolings.size());
  int64_t column = 0;
  for (size_t i = 0; i < poolings.size(); ++i) {
    const Pooling& pooling = poolings[i];
    PoolingSaves& saved = saves[i];
    const bool needs_gradient = wants_gradient(context, pooling.table);
    if (options.reduce >= STW_REDUCE_MIN && (needs_gradient || options.winners)) {
      saved.winners = context.allocate(STW_I64, {count, pooling.width()});
    } else if (options.reduce == STW_REDUCE_MEAN && needs_gradient) {
      saved.sizes = context.allocate(compute_type(options.dtype), {count, 1});
    }
    const Tensor& stored = pooling.table.stored();
    const int64_t rows = stored.shape()[0];
    const StridedRows table = {{stored.data(), stored.dtype(), 0, stored.strides()[0]},
                               stored.strides()[1]};
    const bool in_place = table.column_stride == 1 ||
                          (!pooling.table.is_encoded() && pooling.segments.layout.members < rows);
    launches.push_back({
        .table = in_place ? table.rows : tables.emplace_back(context, stored, 0, 1),
        .column_stride = in_place ? table.column_stride : 1,
        .bits = pooling.table.encoding().bits,
        .width = pooling.width(),
        .indices = pooling.indices ? indices_of(pooling.indices, rows, pooling.rule)
                                   : stw_indices{nullptr, STW_I64, rows, rows, kPositions},
        .segments = pooling.segments.described(),
        .weights = pooling.weights.data(),
        .out = {out.data<char>() + column * size_of(options.dtype), options.dtype, 0, all_widths},
        .winners = saved.winners.data<int64_t>(),
        .sizes = saved.sizes.data(),
    });
    if (count > 0) column += pooling.width();
  }
  const Pooling& first = poolings[0];
  const bool alone = poolings.size() == 1 && first.indices;
  context.launch(stw_pool_args{launches.data(), std::ssize(launches), options.reduce,
                               options.fill_value, destination.is_direct()},
                 alone ? Subject{&first.indices.shape(), &first.table.shape()} : Subject{});
  if (recorded) record_poolings(context, out, poolings, saves);
  if (options.winners) *options.winners = saves[0].winners;
  return out;
}

}  // namespace stw::ops
