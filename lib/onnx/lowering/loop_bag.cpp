#include "onnx/lowering/loop_bag.hpp"

#include "onnx/operators/call.hpp"
#include "ops/pooling.hpp"
#include "ops/selection.hpp"

namespace stw::graph::onnx {
namespace {

// Whether a bag takes them as they are.
bool are_regular(std::span<const int64_t> offsets, int64_t ids) {
  return !offsets.empty() && offsets[0] == 0 && offsets.back() <= ids &&
         std::ranges::is_sorted(offsets);
}

// Lists the members of each bag anew, one bag after another.
void regularize(Context& context, std::span<const int64_t> offsets, ops::Pooling& bag) {
  const int64_t size = bag.indices.size();
  const auto bound = [&](int64_t place) {
    const int64_t offset = place < std::ssize(offsets) ? offsets[place] : size;
    return std::clamp<int64_t>(offset < 0 ? offset + size : offset, 0, size);
  };
  Vector<int64_t> starts;
  Vector<int64_t> members;
  for (int64_t place = 0; place < bag.segments.layout.count; ++place) {
    starts.push_back(std::ssize(members));
    for (int64_t member = bound(place); member < bound(place + 1); ++member)
      members.push_back(member);
  }
  const Tensor chosen = ops::upload(context, STW_I64, {std::ssize(members)}, members.data());
  bag.indices = ops::take(context, bag.indices, chosen, 0);
  if (bag.weights) bag.weights = ops::take(context, bag.weights, chosen, 0);
  bag.segments.offsets = ops::upload(context, STW_I64, {std::ssize(starts)}, starts.data());
  bag.segments.layout.members = chosen.size();
}

Runner bind_loop_bag(const Node& node, int64_t /*opset*/) {
  return [reduce = integer_of(node.attributes, "reduce", 0),
          closing = integer_of(node.attributes, "include_last_offset", 0)](
             Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    const Tensor& table = inputs[0];
    const Tensor& ids = inputs[1];
    const stw_dtype dtype = table.dtype();
    ops::require_optional(inputs[3], dtype, ids.shape(), "weights");
    const Integers offsets(inputs[2]);
    const int64_t bags = std::max<int64_t>(std::ssize(offsets) - closing, 0);
    ops::Pooling bag = {
        .table = table,
        .indices = ops::contiguous(context, ids),
        .rule = ops::take_rule(context, STW_INDEX_RAISE),
        .segments = {ops::contiguous(context, inputs[2]),
                     {.count = bags, .members = ids.size(), .name = "offsets"}},
        .weights = ops::as_contiguous(context, ops::as_compute_type(context, inputs[3])),
        .sparse = true};
    if (!are_regular(offsets, ids.size())) regularize(context, offsets, bag);
    outputs[0] = ops::pool(context, {&bag, 1}, {reduce, dtype});
  };
}

}  // namespace

const Operator kLoopBag = {Domain::kFused, "loop_bag", bind_loop_bag};

}  // namespace stw::graph::onnx
