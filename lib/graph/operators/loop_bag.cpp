// An `embedding_bag` with the rules of a loop over slices of the ids: a negative id counts from the
// end, and offsets are clamped as the bounds of a slice are. An empty bag is zeros.

#include "graph/operators/operators.hpp"
#include "ops/pooling.hpp"
#include "ops/selection.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

// If the kernel would refuse the offsets, lists the members of each bag anew and gives true.
bool regularize(Context& context, ops::Pooling& bag) {
  const HostIntegers offsets(bag.segments.offsets);
  const int64_t size = bag.indices.size();
  if (!offsets.empty() && offsets[0] == 0 && offsets.back() <= size &&
      std::ranges::is_sorted(offsets)) {
    return false;
  }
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
  return true;
}

// The table has two axes, and the other operands one. Ids of row `skipped` are left out.
Tensor loop_bag(Context& context, const Tensor& table, const Tensor& ids, const Tensor& offsets,
                const Tensor& weights, stw_reduce reduce, bool include_last_offset,
                int64_t skipped) {
  ops::require_optional(weights, table.dtype(), ids.shape(), "weights");
  const int64_t bags = std::max<int64_t>(offsets.size() - (include_last_offset ? 1 : 0), 0);
  ops::Pooling bag = {
      .table = table,
      .indices = ops::contiguous(context, ids),
      .rule = ops::take_rule(context, STW_INDEX_RAISE),
      .segments = {ops::contiguous(context, offsets),
                   {.count = bags, .members = ids.size(), .name = "offsets"}},
      .weights = ops::as_contiguous(context, ops::as_compute_type(context, weights)),
      .sparse = true};
  bag.rule.skip = skipped;
  const auto pool = [&] { return ops::pool(context, {&bag, 1}, {reduce, table.dtype()}); };
  // A device reports bad offsets too late to try again.
  if (context.device()) {
    regularize(context, bag);
    return pool();
  }
  try {
    return pool();
  } catch (const Error& error) {
    if (error.status != STW_ERROR_INDEX || !regularize(context, bag)) throw;
  }
  return pool();
}

constexpr Parameter kLoopBag[] = {{"table", kTable},     {"indices", kIndices},
                                  {"offsets", kIndices}, {"weights", kTensor, kOptional},
                                  {"reduce", kInteger},  {"include_last_offset", kInteger},
                                  {"skipped", kInteger}, kOut};

constexpr GraphOperator kLoopBagOperators[] = {graph_operator<loop_bag>("loop_bag", kLoopBag)};

}  // namespace

std::span<const GraphOperator> loop_bag_operators() { return kLoopBagOperators; }

}  // namespace stw::graph
