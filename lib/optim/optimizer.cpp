#include "optim/optimizer.hpp"

#include <cmath>

#include "core/overlap.hpp"
#include "ops/internal.hpp"

namespace stw::optim {
namespace {

void require_beta(double beta, const char* name) {
  if (!(beta >= 0 && beta < 1))
    fail(STW_ERROR_ARGUMENT, name, name, " is ", beta, ", outside [0, 1)");
}

Parameter with_state(Context& context, const Tensor& tensor, const stw_optimizer_options& options) {
  const stw_dtype dtype = compute_type(tensor.dtype());
  const Shape& shape = tensor.shape();
  const Shape rows = shape.part(0, std::min<int64_t>(shape.ndim(), 1));
  Parameter parameter = {tensor};
  // A 16-bit parameter draws its rounding from the number of the step.
  if (is_adam(options.algorithm) || dtype != tensor.dtype())
    parameter.steps = ops::full(context, STW_I64, {}, 0);
  if (is_adam(options.algorithm)) {
    parameter.first = ops::full(context, dtype, shape, 0);
    parameter.second = ops::full(context, dtype, shape, 0);
    if (options.sparse_rule == STW_SPARSE_ROW_STEPS) {
      parameter.row_steps = ops::full(context, STW_I64, rows, 0);
    }
  } else if (is_adagrad(options.algorithm)) {
    parameter.second = ops::full(context, dtype, options.algorithm == STW_ADAGRAD ? shape : rows,
                                 options.initial_accumulator);
  } else if (options.momentum != 0) {
    parameter.first = ops::full(context, dtype, shape, 0);
  }
  return parameter;
}

std::pair<uintptr_t, uintptr_t> range_of(const Tensor& tensor) {
  const auto [begin, end] = addresses_of(tensor);
  return {begin, end};
}

// Moves the node, which needs no memory.
template <class Key>
void change_key(std::multiset<Key>& keys, const Key& from, const Key& to) noexcept {
  auto node = keys.extract(keys.find(from));
  node.value() = to;
  keys.insert(std::move(node));
}

}  // namespace

bool Optimizer::Index::holds(const Tensor& tensor) const {
  const auto [begin, end] = range_of(tensor);
  const auto next = ranges.lower_bound({end, 0});
  return places.contains(tensor.get()) ||
         (next != ranges.begin() && std::prev(next)->second > begin);
}

void require_setting(double value, const char* name) {
  if (!(value >= 0) || std::isinf(value)) {
    fail(STW_ERROR_ARGUMENT, name, name, " is ", value, ", and must be finite and not negative");
  }
}

void require_options(const stw_optimizer_options& options) {
  if (options.algorithm < STW_SGD || options.algorithm > STW_ADAMW) {
    fail(STW_ERROR_ARGUMENT, "algorithm", "algorithm ", options.algorithm, " is unknown");
  }
  if (options.sparse_rule < STW_SPARSE_LAZY || options.sparse_rule > STW_SPARSE_DENSE) {
    fail(STW_ERROR_ARGUMENT, "sparse_rule", "sparse_rule ", options.sparse_rule, " is unknown");
  }
  require_setting(options.learning_rate, "learning_rate");
  require_setting(options.weight_decay, "weight_decay");
  require_setting(options.clip_value, "clip_value");
  if (options.algorithm == STW_SGD) {
    require_setting(options.momentum, "momentum");
    if (options.nesterov && options.momentum == 0) {
      fail(STW_ERROR_ARGUMENT, "nesterov", "nesterov needs a momentum above 0");
    }
    return;
  }
  require_setting(options.epsilon, "epsilon");
  if (is_adam(options.algorithm)) {
    require_beta(options.beta1, "beta1");
    require_beta(options.beta2, "beta2");
  } else {
    require_setting(options.initial_accumulator, "initial_accumulator");
  }
}

stw_optimizer_options default_options(stw_algorithm algorithm) {
  return {.struct_size = sizeof(stw_optimizer_options),
          .algorithm = algorithm,
          .learning_rate = is_adagrad(algorithm) ? 0.01 : 0.001,
          .weight_decay = algorithm == STW_ADAMW ? 0.01 : 0,
          .beta1 = 0.9,
          .beta2 = 0.999,
          .epsilon = is_adagrad(algorithm) ? 1e-10 : 1e-8};
}

double initial_second(const stw_optimizer_options& options) {
  return is_adagrad(options.algorithm) ? options.initial_accumulator : 0;
}

void Optimizer::add_group(Context& context, std::span<const Tensor> parameters,
                          const stw_optimizer_options& options) {
  context.synchronize();  // on top of a fault, the state would not be written
  require_options(options);
  Group group = {options, {}};
  // To write, which gives a snapshot an address of its own.
  Access access(context);
  for (const Tensor& tensor : parameters) access.write(tensor);
  access.lock();
  Index added;
  for (const Tensor& tensor : parameters) {
    const size_t index = group.parameters.size();
    if (!tensor.requires_grad() || !autograd::Node::of(tensor)->is_parameter()) {
      fail(STW_ERROR_AUTOGRAD, "parameters", "parameters[", index, "] ",
           tensor.requires_grad() ? "is the result of a recorded operator"
                                  : "requires no gradients");
    }
    require_writable(tensor, "parameters");
    if (added.holds(tensor) || index_.holds(tensor)) {
      fail(STW_ERROR_ARGUMENT, "parameters", "parameters[", index, "] overlaps another parameter");
    }
    group.parameters.push_back(with_state(context, tensor, options));
    added.places[tensor.get()] = {groups_.size(), index, range_of(tensor)};
    added.ranges.insert(range_of(tensor));
    added.storages.insert(&tensor.storage());
  }
  groups_.push_back(std::move(group));
  for (const Tensor& tensor : parameters) autograd::leaf_of(tensor)->has_optimizer = true;
  leaves_before_ = autograd::Leaf::made;
  index_.places.merge(added.places);
  index_.ranges.merge(added.ranges);
  index_.storages.merge(added.storages);
}

std::pair<const Parameter*, const Group*> Optimizer::find(const Tensor& tensor) const {
  const auto found = index_.places.find(tensor.get());
  if (found == index_.places.end()) return {};
  const auto [group, position, range] = found->second;
  return {&groups_[group].parameters[position], &groups_[group]};
}

void Optimizer::replace(const Parameter& entry, Parameter parameter) noexcept {
  auto place = index_.places.extract(entry.tensor.get());
  place.key() = parameter.tensor.get();
  const auto range = range_of(parameter.tensor);
  change_key(index_.ranges, std::exchange(place.mapped().range, range), range);
  index_.places.insert(std::move(place));
  change_key<const Storage*>(index_.storages, &entry.tensor.storage(), &parameter.tensor.storage());
  if (autograd::Leaf* leaf = autograd::leaf_of(parameter.tensor)) leaf->has_optimizer = true;
  const_cast<Parameter&>(entry) = std::move(parameter);
}

void Optimizer::set_learning_rate(int64_t group, double learning_rate) {
  if (group < 0 || group >= std::ssize(groups_)) {
    fail(STW_ERROR_ARGUMENT, "group", "group is ", group, ", outside [0, ", groups_.size(), ")");
  }
  require_setting(learning_rate, "learning_rate");
  groups_[group].options.learning_rate = learning_rate;
}

void Optimizer::set_clip_norm(double max_norm) {
  require_setting(max_norm, "max_norm");
  clip_norm_ = max_norm;
}

}  // namespace stw::optim
