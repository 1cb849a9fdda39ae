// A lookup whose rows are summed or averaged becomes a bag, under the lookup's own index rule. The
// rows may be cast or weighted on the way. Bags that are then joined become one call.

#include "compile/rewrites/fusion.hpp"
#include "ops/pooling.hpp"
#include "ops/selection.hpp"

namespace stw::compile {
namespace {

// A bag adds its rows one by one, where `sum` adds blocks. Beyond this they could differ by 1e-5.
constexpr int64_t kLongestBag = 512;

stw_reduce reduce_of(const Node& reduction) {
  if (is_call_of(reduction, "mean")) return STW_REDUCE_MEAN;
  return integer_attribute(reduction, "reduce", STW_REDUCE_SUM);
}

class Bag {
 public:
  explicit Bag(std::span<const Node> calls) {
    const Node& lookup = calls.front();
    const Node& reduction = calls.back();
    by_id_ = is_call_of(lookup, "embedding");
    by_coordinates_ = is_call_of(lookup, "gather_nd");
    axis_ = integer_attribute(lookup, "axis");
    mode_ = integer_attribute(lookup, "mode");
    padding_ = integer_attribute(lookup, "padding_index", -1);
    scale_by_frequency_ = integer_attribute(lookup, "scale_by_frequency") != 0;
    if (is_call_of(calls[1], "cast")) cast_ = integer_attribute(calls[1], "dtype");
    reduce_ = reduce_of(reduction);
    keep_axes_ = integer_attribute(reduction, "keep_axes") != 0;
    fill_value_ = real_attribute(reduction, "fill_value");
    if (const auto* axes = std::get_if<std::vector<int64_t>>(reduction.attributes.find("axes"))) {
      axes_ = *axes;
    }
  }

  Tensor operator()(Context& context, std::span<const Tensor> operands) const {
    const Tensor& table = operands[0];
    const Tensor& indices = operands[1];
    const Tensor& weights = operands[2];
    const Tensor& offsets = operands[3];
    const stw_dtype stored = table.dtype();
    const stw_dtype dtype = cast_ != 0 ? cast_ : stored;
    if (!is_full_precision(dtype) || !is_floating(stored) || compute_type(stored) != dtype ||
        !suits(context, table, indices)) {
      return {};
    }
    const Shape places = indices.shape().part(0, indices.ndim() - (by_coordinates_ ? 1 : 0));
    const int64_t outer = offsets ? 0 : first_reduced_axis(places);
    if (outer < 0 || (offsets && (places.ndim() != 1 || !is_index(offsets.dtype()))) ||
        (weights && (weights.dtype() != dtype || weights.shape() != places + Shape{1}))) {
      return {};
    }
    const ops::Pooling bag = {
        .table = table,
        .indices = ops::contiguous(context, indices),
        .rule = by_id_ ? ops::id_rule(context, "indices") : ops::take_rule(context, mode_),
        .segments =
            offsets
                ? ops::covering_segments(context, offsets, indices.size())
                : ops::Segments{{}, {.count = places.count(0, outer), .members = indices.size()}},
        .weights = ops::as_contiguous(context, weights),
        .sparse = true,
        .scale_by_frequency = scale_by_frequency_,
        .frozen_row = padding_ == -1 ? -1 : padding_ - context.index_base};
    Tensor out = ops::pool(context, {&bag, 1}, {reduce_, dtype, fill_value_});
    if (offsets) return out;
    const Shape kept = Shape::filled(keep_axes_ ? places.ndim() - outer : 0, 1);
    return ops::as_shape(context, out, places.part(0, outer) + kept + Shape{bag.width()});
  }

 private:
  bool suits(const Context& context, const Tensor& table, const Tensor& indices) const {
    if (table.ndim() != 2 || table.size() == 0 || (axis_ != 0 && axis_ != -2) ||
        !is_index(indices.dtype()) || indices.ndim() == 0 || indices.size() == 0 ||
        (by_coordinates_ && indices.shape().back() != 1)) {
      return false;
    }
    // A cast rounds the gradient.
    if (ops::wants_gradient(context, table) && !is_full_precision(table.dtype())) return false;
    const int64_t base = context.index_base;
    return padding_ == -1 || (padding_ >= base && padding_ - base < table.shape()[0]);
  }

  // -1 unless the reduced axes are the last ones of the places, and short enough together.
  int64_t first_reduced_axis(const Shape& places) const {
    const int64_t first = places.ndim() - std::ssize(axes_);
    if (axes_.empty() || first < 0 || places.ndim() == STW_MAX_NDIM) return -1;
    for (int64_t axis = first; axis < places.ndim(); ++axis) {
      const auto names = [&](int64_t given) {
        return given == axis || given == axis - places.ndim() - 1;
      };
      if (std::ranges::none_of(axes_, names)) return -1;
    }
    return places.count(first, places.ndim()) <= kLongestBag ? first : -1;
  }

  bool by_id_, by_coordinates_, scale_by_frequency_, keep_axes_;
  int64_t axis_, padding_;
  stw_index_mode mode_;
  stw_dtype cast_ = 0;
  stw_reduce reduce_;
  double fill_value_;
  std::vector<int64_t> axes_;
};

Runner bind_bag(const Node& node, int64_t /*opset*/) {
  return bind_shortcut(node, Bag(replaced_calls(node)), 1);
}

constexpr Operator kBag = {Domain::kFused, "bag", bind_bag};

const Node* absorb_lookup(Pattern& pattern, ValueId rows) {
  const Node* cast = pattern.absorb(rows, {"cast"});
  const Node* lookup =
      pattern.absorb(cast ? cast->inputs[0] : rows, {"take", "embedding", "gather_nd"});
  if (cast && !lookup) pattern.retreat();
  return lookup;
}

std::array<int64_t, 4> settings_of(const Node& bag) {
  return {integer_attribute(bag, "reduce"), integer_attribute(bag, "padding_index", -1),
          integer_attribute(bag, "scale_by_frequency"),
          integer_attribute(bag, "include_last_offset")};
}

Runner bind_bags(const Node& node, int64_t /*opset*/) {
  const std::span<const Node> calls = replaced_calls(node);
  return bind_shortcut(
      node,
      [settings = settings_of(calls[0]), count = calls.size() - 1,
       stacked = is_call_of(calls.back(), "stack")](Context& context,
                                                    std::span<const Tensor> operands) -> Tensor {
        const auto list = [&](size_t place) { return operands.subspan(place * count, count); };
        for (const Tensor& indices : operands.subspan(count, 2 * count)) {
          if (indices && !is_index(indices.dtype())) return {};
        }
        for (const Tensor& table : list(0)) {
          if (stacked && (table.ndim() != 2 || table.shape()[1] != operands[0].shape()[1])) {
            return {};
          }
        }
        Tensor out = ops::multi_embedding_bag(context, list(0), list(1), list(2), list(3),
                                              settings[0], {settings[1], settings[2], settings[3]});
        if (!stacked) return out;
        return ops::reshape(context, out,
                            {out.shape()[0], static_cast<int64_t>(count), operands[0].shape()[1]});
      },
      calls.size() - 1);
}

constexpr Operator kBags = {Domain::kFused, "bags", bind_bags};

}  // namespace

bool fuse_bag(Pattern& pattern) {
  const Node& reduction = pattern.last();
  const bool by_offsets = is_call_of(reduction, "segment_reduce");
  if (!by_offsets && !is_call_of(reduction, "sum") && !is_call_of(reduction, "mean")) return false;
  const stw_reduce reduce = reduce_of(reduction);
  const bool has_positions = reduction.outputs.size() > 1 && reduction.outputs[1] != kAbsent;
  if ((reduce != STW_REDUCE_SUM && reduce != STW_REDUCE_MEAN) ||
      input_of(reduction, 2) != kAbsent || has_positions) {
    return false;
  }
  const Node* product =
      reduce == STW_REDUCE_SUM ? pattern.absorb(reduction.inputs[0], {"multiply"}) : nullptr;
  for (size_t side = 0; side < (product ? 2 : 1); ++side) {
    const Node* lookup = absorb_lookup(pattern, (product ? *product : reduction).inputs[side]);
    if (!lookup) continue;
    if (integer_attribute(*lookup, "batch_dims") != 0 ||
        integer_attribute(*lookup, "mode") == STW_INDEX_FILL) {
      return false;
    }
    pattern.fuse(kBag, {lookup->inputs[0], lookup->inputs[1],
                        product ? product->inputs[1 - side] : kAbsent, input_of(reduction, 1)});
    return true;
  }
  return false;
}

bool fuse_bags_side_by_side(Pattern& pattern) {
  const Node& joint = pattern.last();
  const int64_t axis = integer_attribute(joint, "axis");
  const size_t count = joint.inputs.size();
  const bool side_by_side = (is_call_of(joint, "concat") && (axis == 1 || axis == -1)) ||
                            (is_call_of(joint, "stack") && (axis == 1 || axis == -2));
  if (!side_by_side || count < 2) return false;
  std::vector<ValueId> operands(4 * count);
  for (size_t i = 0; i < count; ++i) {
    const Node* bag = pattern.absorb(joint.inputs[i], {"embedding_bag"});
    if (!bag || settings_of(*bag) != settings_of(*pattern.producer(joint.inputs[0]))) return false;
    for (size_t list = 0; list < 4; ++list) operands[list * count + i] = input_of(*bag, list);
  }
  pattern.fuse(kBags, std::move(operands));
  return true;
}

}  // namespace stw::compile
