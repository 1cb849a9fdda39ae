#include "graph/capture.hpp"

#include "core/access.hpp"
#include "graph/dim_check.hpp"
#include "graph/types.hpp"
#include "graph/uses.hpp"

namespace stw::graph {
namespace {

// A sweep for tensors that the caller has let go visits all that are known. So one is due only
// after work in proportion to those, counted in entries: so many for a tensor, and one for so many
// bytes.
constexpr int64_t kWorkOfTensor = 16;
constexpr int64_t kBytesPerWork = 1024;

bool has_nodes_of(const Graph& graph, Domain domain) {
  return std::ranges::any_of(graph.nodes,
                             [&](const Node& node) { return node.op->domain == domain; });
}

// The rank is the same in every run, and the sizes need not be.
Value like(const Tensor& result, std::string name) {
  return {std::move(name), result.stored().dtype(), std::vector<Dim>(result.ndim())};
}

// The graph would keep its values, and never work them out again from the parameters that it
// trains.
void require_leaf(const Tensor& tensor) {
  if (tensor.requires_grad() && !autograd::Node::of(tensor)->is_parameter()) {
    fail(STW_ERROR_AUTOGRAD, "",
         "a tensor was made from a parameter before the capture: make it inside, or detach it");
  }
}

}  // namespace

// Takes back all that a call has added, if it ends in an exception.
class Capture::Undo {
 public:
  explicit Undo(Capture& capture, Context* context = nullptr)
      : capture_(capture), context_(context), seed_(context ? context->seed : 0) {}
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;

  ~Undo() {
    if (std::uncaught_exceptions() == exceptions_) return;
    if (context_) context_->seed = seed_;
    Graph& graph = capture_.graph_;
    while (graph.nodes.size() > nodes_) graph.nodes.pop_back();
    while (graph.outputs.size() > outputs_) graph.outputs.pop_back();
    while (std::ssize(graph.values) > values_) graph.values.pop_back();
    std::erase_if(capture_.known_,
                  [&](const auto& entry) { return entry.second.value >= values_; });
    std::erase_if(capture_.names_, [&](const auto& entry) { return entry.second >= values_; });
    std::erase_if(capture_.followed_, [&](const auto& entry) { return entry.first >= values_; });
    capture_.joined_outputs_.resize(joined_outputs_);
  }

 private:
  Capture& capture_;
  Context* context_;
  decltype(Context::seed) seed_;
  int exceptions_ = std::uncaught_exceptions();
  size_t nodes_ = capture_.graph_.nodes.size(), outputs_ = capture_.graph_.outputs.size();
  size_t joined_outputs_ = capture_.joined_outputs_.size();
  int64_t values_ = std::ssize(capture_.graph_.values);
};

Capture::Capture(const Context& context) : recording_(context.recording) {
  graph_.index_base = context.index_base;
}

bool Capture::traces(const stw_tensor* handle) const {
  const auto found = known_.find(handle);
  return found != known_.end() && found->second.origin != Origin::kConstant;
}

void Capture::require_free_name(std::string_view name) const {
  if (name.empty()) fail(STW_ERROR_ARGUMENT, "name", "name is empty");
  if (names_.contains(std::string(name))) {
    fail(STW_ERROR_ARGUMENT, "name", "the capture already has a value named \"", name, "\"");
  }
}

ValueId Capture::add_value(Value value) {
  graph_.values.push_back(std::move(value));
  return static_cast<ValueId>(graph_.values.size() - 1);
}

void Capture::remember(const Tensor& tensor, ValueId value, Origin origin) {
  if (known_.insert_or_assign(tensor.get(), Known{tensor, value, origin}).second)
    tensor.get()->axes_read.store(0, std::memory_order_relaxed);
  work_since_sweep_ += kWorkOfTensor + tensor.bytes() / kBytesPerWork;
}

// Whatever the caller has made of a size is part of the graph, and may hold for that size only.
void Capture::fix_read_dims(const Known& known) {
  const unsigned axes = known.tensor.get()->axes_read.load(std::memory_order_relaxed);
  if (axes == 0) return;
  auto& shape = graph_.values[known.value].shape;
  if (!shape || std::ssize(*shape) != known.tensor.ndim()) shape.emplace(known.tensor.ndim());
  for (int64_t axis = 0; axis < known.tensor.ndim(); ++axis) {
    if ((axes >> axis & 1U) != 0) (*shape)[axis] = {known.tensor.shape()[axis], {}, true};
  }
}

ValueId Capture::add_source(std::string_view name, const Tensor& tensor, Value value) {
  require_free_name(name);
  if (known_.contains(tensor.get())) {
    fail(STW_ERROR_ARGUMENT, "tensor", "the tensor for \"", name,
         "\" is already in the capture: name each tensor once, before its first use");
  }
  const ValueId id = add_value(std::move(value));
  names_.emplace(name, id);
  remember(tensor, id, Origin::kOwn);
  return id;
}

void Capture::add_input(std::string_view name, const Tensor& example, std::vector<Dim> shape) {
  const Undo undo(*this);
  Value value = {std::string(name), example.stored().dtype(), std::move(shape)};
  require_declared_shape(value, example);
  graph_.inputs.push_back(add_source(name, example, std::move(value)));
}

void Capture::add_parameter(std::string_view name, const Tensor& tensor) {
  const Undo undo(*this);
  require_leaf(tensor);
  add_source(name, tensor, {std::string(name), tensor.stored().dtype(), {}, tensor});
}

void Capture::add_output(std::string_view name, const Tensor& tensor) {
  const Undo undo(*this);
  require_free_name(name);
  ValueId value = value_of(tensor);
  const auto named = names_.find(graph_.values[value].name);
  if (graph_.values[value].initializer || (named != names_.end() && named->second == value)) {
    // A value has one name.
    const ValueId source = std::exchange(value, add_value(like(tensor, {})));
    graph_.nodes.push_back({find_strewn_operator("copy"), {}, {source}, {value}});
  }
  std::string own_name(name);
  graph_.outputs.push_back(value);
  names_.emplace(name, value);
  graph_.values[value].name = std::move(own_name);
}

ValueId Capture::value_of(const Tensor& tensor) {
  if (!tensor) return kAbsent;
  if (const auto found = known_.find(tensor.get()); found != known_.end()) {
    return found->second.value;
  }
  require_leaf(tensor);
  const char* name = tensor.requires_grad() ? "parameter" : "constant";
  const ValueId value = add_value({name, tensor.stored().dtype(), {}, tensor});
  remember(tensor, value, Origin::kConstant);
  return value;
}

Capture::Origin Capture::origin_of(const Tensor& tensor) const {
  const auto found = known_.find(tensor.get());
  return found == known_.end() ? Origin::kConstant : found->second.origin;
}

// Whether every run should start from the same values, or from those that the last one left, is not
// for the capture to guess.
void Capture::require_own(const Tensor& destination) const {
  if (destination && origin_of(destination) != Origin::kOwn) {
    fail(STW_ERROR_ARGUMENT, "",
         "the call would change a constant of the capture: make the tensor an input or a "
         "parameter, or change a copy of it");
  }
}

void Capture::prepare(const Context& context) {
  if (context.index_base != graph_.index_base) {
    fail(STW_ERROR_ARGUMENT, "context", "the index base has changed since the capture began");
  }
  if (work_since_sweep_ < std::ssize(known_)) return;
  work_since_sweep_ = 0;
  std::erase_if(known_, [&](const auto& entry) {
    if (!entry.second.tensor.is_sole_handle()) return false;
    fix_read_dims(entry.second);
    return true;
  });
}

void Capture::add_result(Tensor& result, ValueId value, std::span<const Tensor> inputs) {
  if (!result.is_sole_handle()) {
    const Tensor shared = std::exchange(result, result.detached());
    result.set_history(Ref<History>::share(shared.history()));
  }
  const bool of_constant = std::ranges::any_of(inputs, [&](const Tensor& input) {
    return input && &input.storage() == &result.storage() && origin_of(input) != Origin::kOwn;
  });
  remember(result, value, of_constant ? Origin::kViewOfConstant : Origin::kOwn);
}

void Capture::call(Context& context, Node node, std::span<const Tensor> inputs,
                   std::span<Tensor> outputs) {
  const Undo undo(*this, &context);
  prepare(context);
  for (const Tensor& input : inputs) node.inputs.push_back(value_of(input));
  if (const int8_t mutated = node.op->mutated_input; mutated >= 0) {
    require_own(mutated == kLastInput ? inputs.back() : inputs[mutated]);
    ++context.changes;
  }
  node.unrecorded = recording_ && !context.recording;
  // The node comes first, so that nothing can fail after a change in place.
  Node& added = graph_.nodes.emplace_back(std::move(node));
  const TrainingScope as_eager(context, true);
  Access access(context);
  for (size_t i = 0; i < inputs.size(); ++i)
    added.inputs[i] == mutated_value(added) ? access.write(inputs[i]) : access.read(inputs[i]);
  access.lock();
  added.op->bind(added, 0)(context, inputs, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (added.outputs[i] == kAbsent) continue;
    added.outputs[i] = add_value(like(outputs[i], added.op->name));
    add_result(outputs[i], added.outputs[i], inputs);
  }
}

void Capture::require_joinable(const Graph& joined) const {
  if (joined.index_base != graph_.index_base && has_nodes_of(joined, Domain::kStrewn)) {
    fail(STW_ERROR_ARGUMENT, "graph", "graph counts indices from ", joined.index_base,
         ", and the capture from ", graph_.index_base);
  }
  if (has_nodes_of(joined, Domain::kOnnx) && joined.opset != graph_.opset &&
      has_nodes_of(graph_, Domain::kOnnx)) {
    fail(STW_ERROR_ARGUMENT, "graph", "graph has ONNX opset ", joined.opset,
         ", and the capture already holds one of opset ", graph_.opset);
  }
}

// Gives the value here for each of the joined graph's.
std::vector<ValueId> Capture::join_values(const Guest& guest, std::span<const Tensor> inputs) {
  const Graph& joined = guest.graph;
  std::vector<ValueId> ids(joined.values.size(), kAbsent);
  for (size_t i = 0; i < inputs.size(); ++i) {
    ValueId& id = ids[joined.inputs[i]] = value_of(inputs[i]);
    const Value& declared = joined.values[joined.inputs[i]];
    // The sizes that it declares are fixed here too.
    for (size_t axis = 0; declared.shape && axis < declared.shape->size(); ++axis) {
      if ((*declared.shape)[axis].size >= 0)
        inputs[i].get()->axes_read |= static_cast<uint8_t>(1U << axis);
    }
    if (declared.dtype == 0 || declared.dtype == inputs[i].stored().dtype()) continue;
    const ValueId narrow = std::exchange(id, add_value({"cast", declared.dtype}));
    graph_.nodes.push_back({find_strewn_operator("cast"), {}, {narrow}, {id}});
    graph_.nodes.back().attributes.set("dtype", declared.dtype);
  }
  for (ValueId value = 0; value < std::ssize(ids); ++value) {
    if (ids[value] != kAbsent) continue;
    const Tensor& tensor = joined.values[value].initializer;
    const auto found = known_.find(tensor.get());
    ids[value] = found != known_.end() ? found->second.value : add_value(joined.values[value]);
    if (tensor) remember(tensor, ids[value], Origin::kOwn);
    if (tensor && graph_.values[ids[value]].initializer)
      followed_.emplace(ids[value], guest.cell_of(value));
    if (found != known_.end() || !graph_.values.back().shape) continue;
    // Its own checks are among its nodes, and its names for sizes refer to its own inputs.
    for (Dim& dim : *graph_.values.back().shape) dim = {dim.size};
  }
  return ids;
}

// Nodes that surround other parts train with the whole graph.
void Capture::join_nodes(std::vector<Node> nodes, std::span<const ValueId> ids, bool unrecorded,
                         bool own_part) {
  std::unordered_map<int64_t, int64_t> parts;
  if (!own_part || std::ranges::any_of(nodes, [](const Node& node) { return node.part != 0; }))
    parts[0] = 0;
  for (Node& node : nodes) {
    for (std::vector<ValueId>* values : {&node.inputs, &node.outputs}) {
      for (ValueId& value : *values) value = value == kAbsent ? kAbsent : ids[value];
    }
    if (!parts.contains(node.part)) parts[node.part] = ++parts_;
    node.part = parts[node.part];
    node.unrecorded |= unrecorded;
    graph_.nodes.push_back(std::move(node));
  }
}

void Capture::call(Context& context, Guest guest, std::span<const Tensor> inputs,
                   std::span<Tensor> outputs) {
  const Undo undo(*this, &context);
  prepare(context);
  Graph& joined = guest.graph;
  require_joinable(joined);
  const Uses uses(joined);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (uses.is_changed(joined.inputs[i])) require_own(inputs[i]);
  }
  guest.run(context, inputs, outputs);

  if (has_nodes_of(joined, Domain::kOnnx)) graph_.opset = joined.opset;
  for (const auto& [key, text] : joined.metadata.entries()) {
    if (!graph_.metadata.find(key)) graph_.metadata.set(key, text);
  }
  for (const auto& [name, stored] : joined.key_maps.entries()) {
    if (!graph_.key_maps.find(name)) graph_.key_maps.set(name, stored);
  }
  const std::vector<ValueId> ids = join_values(guest, inputs);
  const bool unrecorded = recording_ && !context.recording;
  join_nodes(std::move(joined.nodes), ids, unrecorded, !guest.trains);
  for (size_t i = 0; i < outputs.size(); ++i) {
    ValueId value = ids[joined.outputs[i]];
    if (uses.producer(joined.outputs[i]) < 0) {
      const ValueId source = std::exchange(value, add_value(like(outputs[i], "copy")));
      graph_.nodes.push_back({find_strewn_operator("copy"), {}, {source}, {value}, {}, unrecorded});
    } else if (uses.is_outside(joined.outputs[i])) {
      joined_outputs_.push_back(value);
    }
    add_result(outputs[i], value, inputs);
  }
}

// Adds a check of each size that was read, right after its value is made. And an output of a
// joined graph has memory of its own, which takes a copy only if it is changed in place here.
void Capture::complete_nodes() {
  const Uses uses(graph_);
  std::vector<uint8_t> copied(graph_.values.size(), false);
  for (const ValueId value : joined_outputs_) copied[value] = uses.is_changed(value);
  std::vector<Node> given = std::exchange(graph_.nodes, {});
  for (ValueId value = 0; value < std::ssize(copied); ++value) {
    if (graph_.values[value].initializer) add_dim_checks(graph_, value);
  }
  for (Node& node : given) {
    const size_t place = graph_.nodes.size();
    const std::vector<ValueId> outputs = graph_.nodes.emplace_back(std::move(node)).outputs;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] == kAbsent) continue;
      if (copied[outputs[i]]) {
        const ValueId view = graph_.nodes[place].outputs[i] = add_value(graph_.values[outputs[i]]);
        graph_.nodes.push_back({find_strewn_operator("copy"), {}, {view}, {outputs[i]}});
      }
      add_dim_checks(graph_, outputs[i]);
    }
  }
}

// The caller's names stay. Then initializers keep theirs, and then the rest, or they get a number.
void Capture::name_values() {
  for (const bool initializers : {true, false}) {
    for (ValueId id = 0; id < std::ssize(graph_.values); ++id) {
      Value& value = graph_.values[id];
      if (static_cast<bool>(value.initializer) != initializers) continue;
      while (names_.emplace(value.name, id).first->second != id) value.name += join({"_", id});
    }
  }
}

Graph Capture::finish() && {
  for (const auto& entry : known_) fix_read_dims(entry.second);
  complete_nodes();
  name_values();
  // The results' sizes hold for as long as the initializers keep these.
  for (Value& value : graph_.values) {
    if (!value.initializer || value.shape) continue;
    std::vector<Dim>& shape = value.shape.emplace();
    for (const int64_t size : value.initializer.shape()) shape.push_back({size});
  }
  declare_sizes(graph_);
  return std::move(graph_);
}

}  // namespace stw::graph
