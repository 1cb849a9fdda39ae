#include "compile/plan.hpp"

#include <unordered_set>

#include "compile/rewrites/rewrites.hpp"
#include "graph/dim_check.hpp"
#include "graph/uses.hpp"
#include "ops/operators.hpp"

namespace stw::compile {
namespace {

// The constants in the bodies of branches and loops, which those may hand out.
void add_inner_constants(const Graph& graph, std::vector<const Storage*>& storages) {
  for (const Node& node : graph.nodes) {
    for (const auto& entry : node.attributes.entries()) {
      const auto* body = std::get_if<std::shared_ptr<const Graph>>(&entry.second);
      if (!body) continue;
      for (const Value& value : (*body)->values) {
        if (value.initializer) storages.push_back(&value.initializer.storage());
      }
      add_inner_constants(**body, storages);
    }
  }
}

Graph with_serving_parts_marked(Graph graph) {
  std::unordered_set<int64_t> training = {0};
  for (const Node& node : graph.nodes) {
    for (const ValueId input : node.inputs) {
      if (input != kAbsent && graph.values[input].initializer.requires_grad())
        training.insert(node.part);
    }
  }
  for (Node& node : graph.nodes) node.serves = !training.contains(node.part);
  return graph;
}

// A broadcast or reversed view, which other libraries cannot all take or write.
bool has_odd_strides(const Tensor& tensor) {
  return !tensor.is_contiguous() &&
         std::ranges::any_of(tensor.strides(), [](int64_t stride) { return stride <= 0; });
}

void mark_bypassed(const Predecessors& parameters) {
  for (const auto& leaf : parameters) leaf->bypassed.store(true, std::memory_order_relaxed);
}

// The output, with a history that tells the parameters when a backward pass goes by without them.
Tensor bypassing(const Tensor& output, std::shared_ptr<const Predecessors> parameters) {
  Tensor alias = output.detached();
  autograd::record(alias, {output}, [parameters = std::move(parameters)](autograd::Backward& back) {
    mark_bypassed(*parameters);
    back.give(0, back.incoming);
  });
  return alias;
}

}  // namespace

Plan::Plan(Context& context, const Graph& given, std::span<const Replacement> replacements,
           const Plan* previous)
    : stream_(context.stream),
      non_constant_(non_constant_after(previous)),
      graph_(rewrite(context, with_serving_parts_marked(given), non_constant_)) {
  note_assumptions(given);
  note_bypasses(given, replacements);
  note_changes(given);
  make_executor();
}

void Plan::make_executor() {
  std::unordered_set<const Storage*> changing;
  for (const Variable& variable : variables_) changing.insert(&variable.tensor.storage());
  executor_ = std::make_unique<Executor>(graph_, [&](const Tensor& tensor) {
    return !tensor.storage().borrowed() && !changing.contains(&tensor.storage());
  });
}

// A fused node changes only running statistics, which are no inputs.
void Plan::note_changes(const Graph& given) {
  for (const Node& node : graph_.nodes) {
    const ValueId value = mutated_value(node);
    if (value == kAbsent) continue;
    if (node.op->domain == Domain::kFused) {
      statistics_.push_back(graph_.values[value].initializer);
    } else {
      mutates_ = true;
    }
  }
  const Uses uses(given);
  for (ValueId value = 0; value < std::ssize(given.values); ++value) {
    if (const Tensor& tensor = given.values[value].initializer)
      (uses.is_changed(value) ? written_ : read_).push_back(tensor);
  }
  for (const ValueId input : given.inputs) writes_input_.push_back(uses.is_changed(input));
}

void Plan::claim(Access& access, std::span<const Tensor> inputs, bool training) const {
  access.read(read_);
  for (const Tensor& tensor : written_) access.write(tensor);
  for (size_t i = 0; training && i < statistics_.size(); ++i) access.write(statistics_[i]);
  for (size_t i = 0; i < inputs.size(); ++i)
    writes_input_[i] ? access.write(inputs[i]) : access.read(inputs[i]);
}

std::vector<ValueId> Plan::non_constant_after(const Plan* previous) {
  if (!previous) return {};
  std::vector<ValueId> non_constant = previous->non_constant_;
  for (const Assumption& assumption : previous->assumptions_) {
    if (!assumption.holds()) non_constant.push_back(assumption.value);
  }
  std::ranges::sort(non_constant);
  return non_constant;
}

// Constant folding may have read any initializer that is frozen and has not changed before, so the
// plan is stale once one of those changes.
void Plan::note_assumptions(const Graph& given) {
  const Uses uses(given);
  for (ValueId value = 0; value < std::ssize(given.values); ++value) {
    const Tensor& tensor = given.values[value].initializer;
    if (!tensor) continue;
    if (tensor.requires_grad() || uses.is_changed(value) ||
        std::ranges::binary_search(non_constant_, value)) {
      variables_.push_back({tensor, tensor.requires_grad()});
    } else {
      assumptions_.push_back(
          {value, tensor, tensor.storage().version(), tensor.storage().borrowed()});
    }
  }
  for (const Graph* graph : {&given, &std::as_const(graph_)}) {
    for (const Value& value : graph->values) {
      if (value.initializer) storages_.push_back(&value.initializer.storage());
    }
  }
  add_inner_constants(graph_, storages_);
  std::ranges::sort(storages_);
}

void Plan::note_bypasses(const Graph& given, std::span<const Replacement> replacements) {
  if (replacements.empty()) return;
  for (const ValueId output : given.outputs) {
    const std::vector<uint8_t> sources = find_sources(given, output);
    auto parameters = std::make_shared<Predecessors>();
    for (const auto& [value, predecessors] : replacements) {
      if (sources[value]) std::ranges::copy(*predecessors, std::back_inserter(*parameters));
    }
    bypassed_.push_back(std::move(parameters));
  }
}

bool Plan::Assumption::holds() const {
  return !tensor.requires_grad() && tensor.storage().version() == version &&
         tensor.storage().borrowed() == borrowed;
}

bool Plan::is_trainable() const {
  return std::ranges::any_of(variables_, [](const Variable& variable) {
    const autograd::Leaf* leaf = autograd::leaf_of(variable.tensor);
    return leaf && !leaf->is_idle();
  });
}

bool Plan::is_current(const Context& context) const {
  return same_device(stream_.get(), context.stream.get()) &&
         std::ranges::all_of(assumptions_, &Assumption::holds) &&
         std::ranges::all_of(variables_, &Variable::holds);
}

// Accept i32 for an i64 input: R has no 64-bit integers.
bool Plan::needs_widening(const Value& declared, const Tensor& input) const {
  const stw_dtype given = input.stored().dtype();
  if (declared.dtype == 0 || given == declared.dtype) return false;
  if (declared.dtype == STW_I64 && is_index(given) && !mutates_) return true;
  fail(STW_ERROR_DTYPE, declared.name, "input \"", declared.name, "\" is ", name_of(given),
       ", and the graph takes ", name_of(declared.dtype));
}

void Plan::run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
               const RunOptions& options) const {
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
  if (!options.seconds.empty()) {
    executor_->program().profile(context, inputs, outputs, options.seconds);
  } else if (writes(context.training)) {
    executor_->program().run(context, inputs, outputs);
  } else {
    executor_->run(context, inputs, outputs, options.schedule, options.step);
  }
  make_independent(context, inputs, outputs);
  for (size_t i = 0; i < bypassed_.size(); ++i) {
    if (!bypassed_[i]->empty() && autograd::wants_gradient(context, outputs[i]))
      outputs[i] = bypassing(outputs[i], bypassed_[i]);
  }
}

void Plan::note_backward(size_t output) const {
  if (!bypassed_.empty()) mark_bypassed(*bypassed_[output]);
}

// The caller may write to an output, and must not change the model, an input or another output.
void Plan::make_independent(Context& context, std::span<const Tensor> inputs,
                            std::span<Tensor> outputs) const {
  const auto is_plain = [](const Tensor& output) {
    return output && output.is_sole_handle() && output.storage().is_unique() &&
           output.is_contiguous() && !output.is_encoded();
  };
  if (std::ranges::all_of(outputs, is_plain)) return;
  Vector<const Storage*> lent;  // of the inputs, sorted when it is first needed
  HashMap<const Storage*, bool> handed_out;
  const auto is_shared = [&](const Tensor& output) {
    const Storage* storage = &output.storage();
    if (output.is_sole_handle() && storage->is_unique()) return false;
    if (lent.empty()) {
      for (const Tensor& input : inputs) lent.push_back(&input.storage());
      std::ranges::sort(lent);
    }
    return std::ranges::binary_search(storages_, storage) ||
           std::ranges::binary_search(lent, storage) ||
           (outputs.size() > 1 && !handed_out.emplace(storage, true).second);
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    Tensor& output = outputs[i];
    if (!output) fail(STW_ERROR_FORMAT, "graph", "the graph leaves an output without a value");
    if (output.is_encoded() && graph_.values[graph_.outputs[i]].dtype == STW_F32) {
      output = ops::dequantize_rows(context, output);
    } else if (has_odd_strides(output) || is_shared(output)) {
      output = context.take_up(output.stream()) ? ops::copy(context, output)
                                                : ops::transfer(context, output);
    }
  }
}

}  // namespace stw::compile
