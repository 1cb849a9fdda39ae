#include "graph/plan.hpp"

#include "graph/rewrites/rewrites.hpp"
#include "graph/uses.hpp"
#include "ops/operators.hpp"

namespace stw::graph {
namespace {

[[noreturn, gnu::cold]] void fail_shape(const Value& declared, const Tensor& tensor) {
  std::string extents;
  for (const Extent& extent : *declared.shape) {
    if (!extents.empty()) extents += ", ";
    extents += extent.size >= 0 ? join({extent.size}) : extent.name.empty() ? "any" : extent.name;
  }
  fail(STW_ERROR_SHAPE, declared.name, "input \"", declared.name, "\" has shape ", tensor.shape(),
       ", and the graph takes [", extents, "]");
}

// The tensors that ONNX nodes hold as attributes or in their subgraphs, and may hand out.
void add_inner_constants(const Graph& graph, std::vector<const Storage*>& storages) {
  for (const Node& node : graph.nodes) {
    if (node.op->domain != Domain::kOnnx) continue;
    for (const auto& entry : node.attributes.entries()) {
      if (const auto* tensor = std::get_if<Tensor>(&entry.second))
        storages.push_back(&tensor->storage());
      const auto* body = std::get_if<std::shared_ptr<const Graph>>(&entry.second);
      if (!body) continue;
      for (const Value& value : (*body)->values) {
        if (value.initializer) storages.push_back(&value.initializer.storage());
      }
      add_inner_constants(**body, storages);
    }
  }
}

}  // namespace

void require_declared_shape(const Value& declared, const Tensor& tensor) {
  if (!declared.shape) return;
  const auto fits = [](const Extent& extent, int64_t size) {
    return extent.size < 0 || extent.size == size;
  };
  if (!std::ranges::equal(*declared.shape, tensor.shape(), fits)) fail_shape(declared, tensor);
}

Plan::Plan(Context& context, const Graph& given, const Plan* previous)
    : stream_(context.stream),
      unsteady_(unsteady_after(previous)),
      graph_(rewrite(context, given, unsteady_)),
      executor_(graph_) {
  note_assumptions(given);
  // A fused node changes only running statistics, which are no inputs.
  for (const Node& node : graph_.nodes)
    mutates_ |= mutated_value(node) != kAbsent && node.op->domain != Domain::kFused;
}

std::vector<ValueId> Plan::unsteady_after(const Plan* previous) {
  if (!previous) return {};
  std::vector<ValueId> unsteady = previous->unsteady_;
  for (const Assumption& assumption : previous->assumptions_) {
    if (!assumption.holds()) unsteady.push_back(assumption.value);
  }
  return unsteady;
}

// A rewrite may have built on the values of any initializer that is frozen and steady.
void Plan::note_assumptions(const Graph& given) {
  const Uses uses(given);
  for (ValueId value = 0; value < std::ssize(graph_.values); ++value) {
    const Tensor& tensor = value < std::ssize(given.values) ? given.values[value].initializer
                                                            : graph_.values[value].initializer;
    const Tensor& planned = graph_.values[value].initializer;
    if (value >= std::ssize(given.values) || !tensor) {
      if (planned && !planned.requires_grad()) folded_.push_back(&planned.storage());
    } else if (!tensor.requires_grad() && !uses.is_changed(value) &&
               std::ranges::count(unsteady_, value) == 0) {
      assumptions_.push_back(
          {value, tensor, tensor.storage().version(), tensor.storage().borrowed()});
    } else {
      unfolded_.push_back(tensor);
    }
  }
  add_inner_constants(graph_, folded_);
  std::ranges::sort(folded_);
}

bool Plan::Assumption::holds() const {
  return !tensor.requires_grad() && tensor.storage().version() == version &&
         tensor.storage().borrowed() == borrowed;
}

bool Plan::is_current(const Context& context) const {
  return same_device(stream_.get(), context.stream.get()) &&
         std::ranges::all_of(assumptions_, &Assumption::holds);
}

bool Plan::trains(const Context& context, std::span<const Tensor> inputs) const {
  return context.recording && (std::ranges::any_of(unfolded_, &Tensor::requires_grad) ||
                               std::ranges::any_of(inputs, &Tensor::requires_grad));
}

// Languages without 64-bit integers can then give ids to a model that declares them.
bool Plan::needs_widening(const Value& declared, const Tensor& input) const {
  if (declared.dtype == 0 || input.dtype() == declared.dtype) return false;
  if (declared.dtype == STW_I64 && is_index(input.dtype()) && !mutates_) return true;
  fail(STW_ERROR_DTYPE, declared.name, "input \"", declared.name, "\" is ", name_of(input.dtype()),
       ", and the graph takes ", name_of(declared.dtype));
}

void Plan::run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
               stw_schedule schedule, std::span<double> seconds) const {
  Vector<Tensor> widened;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& declared = graph_.values[graph_.inputs[i]];
    require_declared_shape(declared, inputs[i]);
    if (!needs_widening(declared, inputs[i])) continue;
    if (widened.empty()) widened.assign(inputs.begin(), inputs.end());
    if (!context.take_up(inputs[i].stream())) widened[i] = ops::transfer(context, inputs[i]);
    widened[i] = ops::cast(context, widened[i], STW_I64);
  }
  if (!widened.empty()) inputs = widened;
  const TrainingScope mode(context, trains(context, inputs));
  seconds.empty() ? executor_.run(context, inputs, outputs, schedule)
                  : executor_.profile(context, inputs, outputs, seconds);
  // The caller may write to an output, and the next run must not see that.
  for (Tensor& output : outputs) {
    if (!output) fail(STW_ERROR_FORMAT, "graph", "the graph leaves an output without a value");
    if (std::ranges::binary_search(folded_, &output.storage())) {
      output = ops::transfer(context, output);
    }
  }
}

}  // namespace stw::graph
