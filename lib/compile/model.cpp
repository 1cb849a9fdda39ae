#include "compile/model.hpp"

#include <exception>

#include "compile/plan.hpp"
#include "graph/uses.hpp"
#include "io/metadata.hpp"
#include "ops/gradients.hpp"
#include "ops/operators.hpp"
#include "optim/optimizer.hpp"

namespace stw::compile {
namespace {

using IfFollowed = Initializers::IfFollowed;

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

bool has_gradient_for(const autograd::PendingGradients& pending,
                      const optim::Optimizer& optimizer) {
  bool found = false;
  optimizer.for_each_parameter([&](const optim::Parameter& parameter) {
    found = found || pending.has_added(parameter.tensor);
  });
  return found;
}

// The rest of a step whose run was not compiled, and so has a history.
void step_eagerly(Context& context, const optim::Optimizer& optimizer, const Tensor& loss,
                  std::span<Tensor> outputs) {
  autograd::PendingGradients pending(context.serial, autograd::PendingGradients::kAlone);
  try {
    ops::backward(context, pending, loss, {});
    if (!has_gradient_for(pending, optimizer)) {
      fail(STW_ERROR_AUTOGRAD, "optimizer",
           "the loss depends on no parameter of the optimizer: make it from this graph's own");
    }
    for (Tensor& output : outputs) output = output.detached();
    optimizer.step(context, pending);
  } catch (const std::exception&) {
    pending.clear(context);
    throw;
  }
  pending.clear(context);  // those of parameters that the optimizer lacks
}

}  // namespace

Model::Model(Graph graph, Role role)
    : graph_(std::move(graph)),
      role_(role),
      loss_(graph_),
      metadata_(std::exchange(graph_.metadata, {})),
      key_maps_(std::exchange(graph_.key_maps, {})) {
  for (ValueId value = 0; value < std::ssize(graph_.values); ++value) {
    names_.emplace(graph_.values[value].name, value);
    Tensor tensor = std::exchange(graph_.values[value].initializer, {});
    if (!tensor) continue;
    const bool dormant = role == Role::kLoaded && tensor.requires_grad();
    if (dormant) autograd::leaf_of(tensor)->loaded = true;
    initialized_.push_back(value);
    initializers_.add({std::move(tensor), dormant});
  }
}

Model::Model(Context& context, const Model& original)
    : Model(original.copied(context), original.role_) {
  schedule_ = original.schedule();
  for (size_t place = 0; place < initialized_.size(); ++place) {
    replace(context, place,
            original.initializers_.at(place).succeeded_by(initializers_.at(place).tensor),
            IfFollowed::kChangeBoth);
  }
}

void Model::take_settings_of(const Model& original) {
  schedule_ = original.schedule();
  for (size_t place = 0; place < original.initialized_.size(); ++place) {
    const Value* own = find_value(original.graph_.values[original.initialized_[place]].name);
    const auto value = own ? static_cast<ValueId>(own - graph_.values.data()) : kAbsent;
    if (!original.initializers_.at(place).dormant &&
        std::ranges::binary_search(initialized_, value))
      initializers_.wake(place_of(value));
  }
}

void Model::require_given() const {
  if (role_ == Role::kViewOfPlan) {
    fail(STW_ERROR_ARGUMENT, "graph",
         "graph only shows a plan: use the graph that it was planned from");
  }
}

Graph Model::with_tensors(std::span<const Initializer> initializers) const {
  require_given();
  Graph graph = graph_;
  for (size_t i = 0; i < initializers.size(); ++i)
    graph.values[initialized_[i]].initializer = initializers[i].tensor;
  return graph;
}

io::Dictionary<keys::KeptMap> Model::maps_for(Context& context,
                                              std::span<const Initializer> initializers) const {
  std::vector<keys::KeptMap::Table> tables;
  for (size_t place = 0; place < initializers.size(); ++place) {
    const Initializer& table = initializers[place];
    if (table.keys || keys::TableKeys::of(table.tensor))
      tables.push_back({graph_.values[initialized_[place]].name, table.tensor, table.keys.get()});
  }
  io::Dictionary<keys::KeptMap> maps;
  Access access(context);
  access.read(notes_guard_).lock();
  for (const auto& [name, map] : key_maps_.entries()) maps.set(name, map.following(tables));
  return maps;
}

io::Dictionary<keys::KeptMap> Model::key_maps(Context& context) const {
  return maps_for(context, initializers_.all());
}

Graph Model::whole(Context& context, std::span<const Initializer> initializers) const {
  Graph graph = with_tensors(initializers);
  graph.key_maps = maps_for(context, initializers);
  Access access(context);
  access.read(notes_guard_).lock();
  graph.metadata = metadata_;
  return graph;
}

Graph Model::snapshot(Context& context) const { return whole(context, initializers_.all()); }

Graph Model::at_one_moment(Context& context, const std::function<Graph(Graph)>& derive) const {
  for (;;) {
    const int64_t revision = Initializers::revision();
    const std::vector<Initializer> initializers = initializers_.all();
    Access access(context);
    for (const Initializer& initializer : initializers) access.share(initializer.tensor);
    access.lock();
    if (!initializers_.changed_since(revision)) return derive(whole(context, initializers));
  }
}

const Value* Model::find_value(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? nullptr : &graph_.values[found->second];
}

size_t Model::place_of(ValueId value) const {
  return std::ranges::lower_bound(initialized_, value) - initialized_.begin();
}

size_t Model::find_initializer(std::string_view name) const {
  const auto found = names_.find(name);
  if (found == names_.end() || !std::ranges::binary_search(initialized_, found->second))
    fail(STW_ERROR_NOT_FOUND, "name", "the graph has no initializer \"", name, "\"");
  return place_of(found->second);
}

Guest Model::as_guest(Context& context, std::span<const Tensor> inputs) const {
  return {snapshot(context), [this](ValueId value) { return initializers_.cell(place_of(value)); },
          std::bind_front(&Model::run, this), trains_for(inputs)};
}

void Model::follow(ValueId value, std::shared_ptr<Initializers::Cell> cell) {
  initializers_.follow(place_of(value), std::move(cell));
}

Tensor Model::initializer(std::string_view name) const {
  return initializers_.wake(find_initializer(name));
}

// The plan goes at once, since it holds the old tensor.
void Model::replace(Context& context, size_t place, Initializer initializer,
                    IfFollowed if_followed) {
  initializers_.set(place, std::move(initializer), if_followed);
  keep_plan(context, nullptr, Initializers::revision());
}

void Model::set_initializer(Context& context, std::string_view name, const Tensor& tensor) {
  require_given();
  autograd::require_no_rule(tensor, "tensor");
  const size_t place = find_initializer(name);
  const Initializer old = initializers_.at(place);
  const Tensor& held = old.tensor;
  if (tensor.dtype() != held.dtype()) {
    fail(STW_ERROR_DTYPE, "tensor", "tensor is ", name_of(tensor.dtype()), ", and \"", name,
         "\" is ", name_of(held.dtype()));
  }
  if (tensor.ndim() != held.ndim()) {
    fail(STW_ERROR_SHAPE, "tensor", "tensor has shape ", tensor.shape(), ", and \"", name,
         "\" has ", held.ndim(), " axes");
  }
  Initializer successor = old.succeeded_by(tensor, Initializer::Successor::kAnyTensor);
  successor.dormant = false;
  replace(context, place, std::move(successor), IfFollowed::kStopFollowing);
}

void Model::set_trainable(Context& context, std::string_view name, bool trainable) {
  require_given();
  const size_t place = find_initializer(name);
  Initializer marked = initializers_.at(place);
  const Tensor tensor = marked.tensor;
  if (const stw_dtype dtype = tensor.stored().dtype(); trainable && !is_floating(dtype)) {
    fail(STW_ERROR_DTYPE, "name", "\"", name, "\" is ", name_of(dtype),
         ", and only floating-point tensors have gradients");
  }
  if (trainable && tensor.storage().read_only())
    marked = marked.succeeded_by(lasting_copy(context, tensor));
  autograd::set_requires_grad(marked.tensor, trainable);
  if (trainable) autograd::leaf_of(marked.tensor)->marked = true;
  marked.dormant = false;
  replace(context, place, std::move(marked), IfFollowed::kChangeBoth);
}

void Model::set_metadata(Context& context, std::string_view key, std::string_view value) {
  require_given();
  if (key.starts_with(io::kReservedPrefix)) {
    fail(STW_ERROR_ARGUMENT, "key", "key \"", key, "\" starts with \"", io::kReservedPrefix,
         "\", which is reserved");
  }
  Access access(context);
  access.write(notes_guard_).lock();
  metadata_.set(key, std::string(value));
}

void Model::set_key_map(Context& context, std::string_view name, keys::KeptMap map) {
  require_given();
  Access access(context);
  access.write(notes_guard_).lock();
  key_maps_.set(name, std::move(map));
}

Graph Model::copied(Context& context) const {
  return at_one_moment(context, [&](Graph graph) {
    require_separable(graph);
    for (const ValueId value : initialized_) {
      Tensor& tensor = graph.values[value].initializer;
      tensor = placed(context, tensor, Sharing::kReadOnly);
    }
    return graph;
  });
}

void Model::move_to_device(Context& context) {
  require_given();
  const std::vector<Initializer> before = initializers_.all();
  require_separable(with_tensors(before));
  std::vector<Initializer> moved;
  moved.reserve(before.size());
  {
    Access access(context);
    for (const Initializer& initializer : before) access.read(initializer.tensor);
    access.lock();
    for (const Initializer& initializer : before)
      moved.push_back(initializer.succeeded_by(placed(context, initializer.tensor, Sharing::kAll)));
  }
  for (size_t place = 0; place < moved.size(); ++place) {
    if (moved[place].tensor.get() != before[place].tensor.get())
      replace(context, place, moved[place], IfFollowed::kStopFollowing);
  }
}

std::shared_ptr<const Plan> Model::make_plan(Context& context,
                                             std::vector<Initializer> initializers,
                                             const Plan* previous) const {
  context.synchronize();  // planning would take an earlier fault for a node that cannot fold
  std::vector<Plan::Replacement> replacements;
  for (size_t place = 0; place < initializers.size(); ++place) {
    Initializer& initializer = initializers[place];
    initializer.tensor = initializer.in_use();
    if (initializer.predecessors)
      replacements.push_back({initialized_[place], initializer.predecessors});
  }
  Graph graph = with_tensors(initializers);
  place_attributes(context, graph);
  return std::make_shared<const Plan>(context, graph, replacements, previous);
}

// It waits for the runs in progress. The one that it replaces is released after the lock.
void Model::keep_plan(Context& context, std::shared_ptr<const Plan> plan, int64_t revision) const {
  Access access(context);
  access.write(plan_guard_).lock();
  if (revision < plan_revision_) return;
  plan_.swap(plan);
  plan_revision_ = revision;
}

// A plan is checked under its locks, since until then a step may follow a replacement and leave it
// with one table from before and one from after. If it no longer holds though the initializers are
// the same, it becomes `previous`.
template <class Use>
bool Model::with_kept_plan(Context& context, std::span<const Tensor> inputs, const Use& use,
                           std::shared_ptr<const Plan>& previous) const {
  Access kept(context);
  kept.read(plan_guard_).lock();
  if (!plan_) return false;
  Access access(context);
  plan_->claim(access, inputs, trains(context, *plan_, inputs));
  access.lock();
  const int64_t revision = Initializers::revision();
  if (const int64_t planned = plan_revision_; planned != revision) {
    if (initializers_.changed_since(planned)) return false;
    plan_revision_ = revision;
  }
  if (!plan_->is_current(context)) {
    previous = plan_;
    return false;
  }
  use(plan_);
  return true;
}

// It plans and runs under the same locks, so that frequent replacements cannot starve it.
template <class Use>
bool Model::with_new_plan(Context& context, std::span<const Tensor> inputs, const Use& use,
                          const Plan* previous) const {
  const int64_t revision = Initializers::revision();
  const std::vector<Initializer> initializers = initializers_.all();
  std::shared_ptr<const Plan> plan;
  std::exception_ptr failure;
  bool used = false;
  {
    Access access(context);
    for (const Initializer& initializer : initializers) access.read(initializer.tensor);
    access.read(inputs).lock();
    if (initializers_.changed_since(revision)) return false;
    plan = make_plan(context, initializers, previous);
    used = !plan->writes(trains(context, *plan, inputs));
    try {
      if (used) use(plan);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  keep_plan(context, std::move(plan), revision);
  if (failure) std::rethrow_exception(failure);
  return used;
}

// Threads that find no plan each make one, and so none waits for another's. But the plan of a
// file's nodes holds packed copies of the weights, so for those they take turns, and share the
// first.
template <class Use>
void Model::with_plan(Context& context, std::span<const Tensor> inputs, const Use& use) const {
  const auto is_imported = [](const Node& node) { return node.op->domain == Domain::kOnnx; };
  for (bool used = false; !used;) {
    std::shared_ptr<const Plan> previous;
    if (with_kept_plan(context, inputs, use, previous)) return;
    Access turn(context);
    const bool takes_turns = std::ranges::any_of(graph_.nodes, is_imported);
    if (takes_turns) turn.write(planning_guard_).lock();
    used = (takes_turns && with_kept_plan(context, inputs, use, previous)) ||
           with_new_plan(context, inputs, use, previous.get());
  }
}

std::shared_ptr<const Plan> Model::plan(Context& context) const {
  std::shared_ptr<const Plan> found;
  with_plan(context, {}, [&](const std::shared_ptr<const Plan>& plan) { found = plan; });
  return found;
}

// A loaded model has its weights in the file, so the gradient of an input is no sign of training.
bool Model::trains_for(std::span<const Tensor> inputs) const {
  return role_ == Role::kCaptured && std::ranges::any_of(inputs, &Tensor::requires_grad);
}

bool Model::trains(const Context& context, const Plan& plan, std::span<const Tensor> inputs) const {
  return context.recording && (plan.is_trainable() || trains_for(inputs));
}

void Model::run_plan(Context& context, const Plan& plan, std::span<const Tensor> inputs,
                     std::span<Tensor> outputs, TrainingStep* step) const {
  const TrainingScope mode(context, trains(context, plan, inputs));
  if (plan.writes(context.training)) ++context.changes;
  plan.run(context, inputs, outputs, {schedule_, step});
}

void Model::run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) const {
  with_plan(context, inputs, [&](const std::shared_ptr<const Plan>& plan) {
    run_plan(context, *plan, inputs, outputs, nullptr);
  });
}

// Steps with one optimizer take turns, since one would change what the other's backward pass needs.
void Model::step(Context& context, const optim::Optimizer& optimizer,
                 std::span<const Tensor> inputs, std::span<Tensor> outputs) const {
  const RecordingScope recorded(context, true);
  const int64_t seed = context.seed;
  Access turn(context);
  turn.write(optimizer.guard()).lock();
  try {
    TrainingStep step(optimizer, loss_);
    std::shared_ptr<const Plan> used;  // the updates may point to its constants
    with_plan(context, inputs, [&](const std::shared_ptr<const Plan>& plan) {
      run_plan(context, *(used = plan), inputs, outputs, &step);
    });
    if (step.updates.empty())
      return step_eagerly(context, optimizer, outputs[loss_.choose(outputs)], outputs);
    used->note_backward(step.loss);
    optimizer.apply(context, step.updates);
  } catch (const std::exception&) {
    context.seed = seed;
    throw;
  }
}

}  // namespace stw::compile
