// Indices whose making says more than their values: an order, and an expanded column.

#include "compile/rewrites/fusion.hpp"
#include "ops/internal.hpp"

namespace stw::compile {
namespace {

constexpr char kSortedAxis[] = "sorted_axis";

Runner bind_inverse_order(const Node& node, int64_t /*opset*/) {
  return bind_shortcut(
      node,
      [given = integer_attribute(replaced_calls(node)[0], "axis"),
       sorted = integer_attribute(node, kSortedAxis)](Context& context,
                                                      std::span<const Tensor> operands) -> Tensor {
        const Tensor& order = operands[0];
        const int64_t axis = resolve_axis(given, order.shape());
        if (axis != resolve_axis(sorted, order.shape())) return {};
        const int64_t last = order.ndim() - 1;
        const Tensor inverse =
            ops::invert_permutation(context, ops::swap_axes(context, order, axis, last));
        return ops::contiguous(context, ops::swap_axes(context, inverse, axis, last));
      });
}

constexpr Operator kInverseOrder = {Domain::kFused, "inverse_order", bind_inverse_order};

Runner bind_row_scatter(const Node& node, int64_t /*opset*/) {
  const std::span<const Node> calls = replaced_calls(node);
  const Node& scatter = calls.back();
  const ops::ScatterOptions options = {integer_attribute(scatter, "mode"),
                                       integer_attribute(scatter, "include_self", 1)};
  return bind_shortcut(
      node,
      [options, given = integer_attribute(scatter, "axis"),
       reduce = integer_attribute(scatter, "reduce"), cast = integer_attribute(calls[0], "dtype")](
          Context& context, std::span<const Tensor> operands) -> Tensor {
        const Tensor& data = operands[0];
        const Tensor& expanded = operands[1];
        const int64_t axis = resolve_axis(given, data.shape());
        const stw_dtype dtype = cast != 0 ? cast : expanded.dtype();
        if (expanded.ndim() != data.ndim() || expanded.size() == 0 || data.size() == 0 ||
            !is_index(dtype)) {
          return {};
        }
        for (int64_t other = 0; other < data.ndim(); ++other) {
          const int64_t dim = expanded.shape()[other];
          const bool repeats = dim == data.shape()[other] && expanded.strides()[other] == 0;
          if (other != axis && dim != 1 && !repeats) return {};
        }
        const Tensor rows =
            expanded.with_layout({expanded.shape()[axis]}, {expanded.strides()[axis]});
        return ops::index_reduce(context, data, ops::as_type(context, rows, dtype), operands[2],
                                 axis, reduce, options);
      });
}

constexpr Operator kRowScatter = {Domain::kFused, "row_scatter", bind_row_scatter};

}  // namespace

bool fuse_inverse_order(Pattern& pattern) {
  const Node& outer = pattern.last();
  if (!is_call_of(outer, "argsort") || integer_attribute(outer, "descending") != 0) return false;
  const Node* inner = pattern.producer(outer.inputs[0]);
  if (!inner || !is_call_of(*inner, "argsort") || inner->from_one != outer.from_one ||
      pattern.uses().is_changed(outer.inputs[0])) {
    return false;
  }
  pattern.fuse(kInverseOrder, {outer.inputs[0]})
      .attributes.set(kSortedAxis, integer_attribute(*inner, "axis"));
  return true;
}

bool fuse_row_scatter(Pattern& pattern) {
  const Node& scatter = pattern.last();
  if (!is_call_of(scatter, "scatter_along_axis")) return false;
  const Node* copy = pattern.absorb(scatter.inputs[1], {"copy", "cast"});
  const ValueId indices = copy ? copy->inputs[0] : scatter.inputs[1];
  const Node* expand = pattern.producer(indices);
  if (!expand ||
      !(is_call_of(*expand, "expand") || expand->op->name == std::string_view("expand_to"))) {
    return false;
  }
  pattern.fuse(kRowScatter, {scatter.inputs[0], indices, scatter.inputs[2]});
  return true;
}

}  // namespace stw::compile
