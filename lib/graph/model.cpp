#include "graph/model.hpp"

#include <mutex>

#include "autograd/node.hpp"
#include "core/spin.hpp"
#include "core/system.hpp"
#include "graph/plan.hpp"
#include "graph/uses.hpp"
#include "io/metadata.hpp"
#include "ops/gradients.hpp"
#include "ops/operators.hpp"
#include "optim/optimizer.hpp"

namespace stw::graph {
namespace {

// One for all models, so that a fork can take it. It is held only to copy or swap references.
constinit SpinLock lock;

[[gnu::constructor]] void guard_against_fork() {
  const auto unlock = [] { lock.unlock(); };
  system::on_fork([] { lock.lock(); }, unlock, unlock);
}

enum class Sharing : uint8_t { kAll, kReadOnly };

// On top of a fault, a device would not write the copy.
Tensor lasting_copy(Context& context, const Tensor& tensor) {
  context.synchronize();
  return ops::transfer(context, tensor);
}

Tensor placed(Context& context, const Tensor& tensor, Sharing sharing) {
  if (same_device(tensor.stream(), context.stream.get())) {
    if (sharing == Sharing::kAll) return tensor;
    if (tensor.storage().read_only() && !tensor.requires_grad()) return tensor.detached();
  }
  Tensor copy = lasting_copy(context, tensor);
  autograd::set_requires_grad(copy, tensor.requires_grad());
  return copy;
}

// Brings tensors that are attributes, or lie in subgraphs, to the context's device. Nothing changes
// those, so graphs can share them.
void place_attributes(Context& context, Graph& graph) {
  for (Node& node : graph.nodes) {
    for (const auto& [name, attribute] : node.attributes.entries()) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute)) {
        node.attributes.set(name, placed(context, *tensor, Sharing::kAll));
      } else if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute)) {
        auto own = std::make_shared<Graph>(**body);
        for (Value& value : own->values) {
          if (value.initializer)
            value.initializer = placed(context, value.initializer, Sharing::kAll);
        }
        place_attributes(context, *own);
        node.attributes.set(name, std::move(own));
      }
    }
  }
}

stw_dtype type_of_rows(const Tensor& tensor) {
  return tensor.quantization().bits != 0 ? stw_dtype{STW_F32} : tensor.dtype();
}

bool has_gradient_for(const autograd::PendingGradients& pending,
                      const optim::Optimizer& optimizer) {
  for (const optim::Group& group : optimizer.groups()) {
    for (const optim::Parameter& parameter : group.parameters) {
      if (pending.find(parameter.tensor)) return true;
    }
  }
  return false;
}

}  // namespace

Model::Model(Graph graph, Role role)
    : graph_(std::move(graph)),
      role_(role),
      metadata_(std::exchange(graph_.metadata, {})),
      key_maps_(std::exchange(graph_.key_maps, {})) {
  for (ValueId value = 0; value < std::ssize(graph_.values); ++value) {
    if (!graph_.values[value].initializer) continue;
    initializers_.push_back(value);
    tensors_.push_back(std::exchange(graph_.values[value].initializer, {}));
  }
}

void Model::require_given() const {
  if (role_ != Role::kGiven) {
    fail(STW_ERROR_ARGUMENT, "graph",
         "graph only shows a plan: use the graph that it was planned from");
  }
}

std::vector<Tensor> Model::current_tensors() const {
  std::vector<Tensor> tensors(initializers_.size());
  const std::lock_guard guard(lock);
  std::ranges::copy(tensors_, tensors.begin());
  return tensors;
}

Graph Model::with_tensors(std::span<const Tensor> tensors) const {
  require_given();
  Graph graph = graph_;
  for (size_t i = 0; i < tensors.size(); ++i)
    graph.values[initializers_[i]].initializer = tensors[i];
  return graph;
}

Graph Model::snapshot() const {
  Graph graph = with_tensors(current_tensors());
  graph.metadata = metadata_;
  graph.key_maps = key_maps_;
  return graph;
}

const Value* Model::find_value(std::string_view name) const {
  const auto found = std::ranges::find(graph_.values, name, &Value::name);
  return found == graph_.values.end() ? nullptr : &*found;
}

size_t Model::find_initializer(std::string_view name) const {
  for (size_t place = 0; place < initializers_.size(); ++place) {
    if (graph_.values[initializers_[place]].name == name) return place;
  }
  fail(STW_ERROR_NOT_FOUND, "name", "the graph has no initializer \"", name, "\"");
}

Tensor Model::initializer(std::string_view name) const {
  const size_t place = find_initializer(name);
  const std::lock_guard guard(lock);
  return tensors_[place];
}

// The old tensor and the old plan are released after the lock.
void Model::replace(size_t place, Tensor tensor) {
  std::shared_ptr<const Plan> outdated;
  const std::lock_guard guard(lock);
  std::swap(tensors_[place], tensor);
  outdated.swap(plan_);
  ++revision_;
}

void Model::set_initializer(std::string_view name, const Tensor& tensor) {
  require_given();
  autograd::require_no_rule(tensor, "tensor");
  const Tensor held = initializer(name);
  if (type_of_rows(tensor) != type_of_rows(held)) {
    fail(STW_ERROR_DTYPE, "tensor", "tensor is ", name_of(tensor.dtype()), ", and \"", name,
         "\" is ", name_of(held.dtype()));
  }
  if (tensor.ndim() != held.ndim()) {
    fail(STW_ERROR_SHAPE, "tensor", "tensor has shape ", tensor.shape(), ", and \"", name,
         "\" has ", held.ndim(), " axes");
  }
  replace(find_initializer(name), tensor);
}

void Model::set_trainable(Context& context, std::string_view name, bool trainable) {
  require_given();
  Tensor tensor = initializer(name);
  if (trainable && !is_floating(tensor.dtype())) {
    fail(STW_ERROR_DTYPE, "name", "\"", name, "\" is ", name_of(tensor.dtype()),
         ", and only floating-point tensors have gradients");
  }
  if (trainable && tensor.storage().read_only()) tensor = lasting_copy(context, tensor);
  autograd::set_requires_grad(tensor, trainable);
  replace(find_initializer(name), tensor);
}

void Model::set_metadata(std::string_view key, std::string_view value) {
  require_given();
  if (key.starts_with(io::kReservedPrefix)) {
    fail(STW_ERROR_ARGUMENT, "key", "key \"", key, "\" starts with \"", io::kReservedPrefix,
         "\", which is reserved");
  }
  metadata_.set(key, std::string(value));
}

void Model::set_key_map(std::string_view name, io::Dictionary<Tensor> stored) {
  require_given();
  key_maps_.set(name, std::move(stored));
}

Graph Model::copy(Context& context) const {
  Graph graph = snapshot();
  require_separable(graph);
  for (const ValueId value : initializers_) {
    Tensor& tensor = graph.values[value].initializer;
    tensor = placed(context, tensor, Sharing::kReadOnly);
  }
  return graph;
}

void Model::move_to_device(Context& context) {
  require_given();
  std::vector<Tensor> moved = current_tensors();
  require_separable(with_tensors(moved));
  for (Tensor& tensor : moved) tensor = placed(context, tensor, Sharing::kAll);
  for (size_t place = 0; place < moved.size(); ++place) replace(place, moved[place]);
}

// Threads that find no plan each make one, and so none waits for another.
std::shared_ptr<const Plan> Model::plan(Context& context) const {
  std::unique_lock guard(lock);
  std::shared_ptr<const Plan> plan = plan_;
  const int64_t revision = revision_;
  guard.unlock();
  if (plan && plan->is_current(context)) return plan;

  context.synchronize();  // planning would take an earlier fault for a node that cannot fold
  Graph graph = with_tensors(current_tensors());
  place_attributes(context, graph);
  plan = std::make_shared<const Plan>(context, graph, plan.get());
  std::shared_ptr<const Plan> other = plan;
  guard.lock();
  if (revision == revision_) plan_.swap(other);
  guard.unlock();
  return plan;
}

void Model::run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) const {
  plan(context)->run(context, inputs, outputs, schedule_);
}

void Model::step(Context& context, const optim::Optimizer& optimizer,
                 std::span<const Tensor> inputs, std::span<Tensor> outputs) const {
  const RecordingScope recorded(context, true);
  const int64_t seed = context.seed;
  try {
    run(context, inputs, outputs);
    if (outputs.empty() || !outputs[0].requires_grad()) {
      fail(STW_ERROR_AUTOGRAD, "graph",
           "the loss, which is the graph's first output, depends on nothing that is trainable");
    }
    autograd::PendingGradients pending;
    ops::backward(context, pending, outputs[0], {});
    if (!has_gradient_for(pending, optimizer)) {
      fail(STW_ERROR_AUTOGRAD, "optimizer",
           "the loss depends on no parameter of the optimizer: make it from this graph's own");
    }
    for (Tensor& output : outputs) output = output.detached();
    optimizer.step(context, pending);
  } catch (const std::exception&) {
    context.seed = seed;
    throw;
  }
}

}  // namespace stw::graph
