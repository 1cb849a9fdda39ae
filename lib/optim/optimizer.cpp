#include "optim/optimizer.hpp"

#include "core/overlap.hpp"
#include "ops/internal.hpp"

namespace stw::optim {
namespace {

Parameter with_state(Context& context, const Tensor& tensor, const stw_optimizer_options& options) {
  const stw_dtype dtype = compute_type(tensor.dtype());
  const Shape& shape = tensor.shape();
  const Shape rows = shape.part(0, std::min<int64_t>(shape.ndim(), 1));
  Parameter parameter = {tensor};
  const StateLayout layout = state_layout(options);
  // A 16-bit parameter draws its rounding from the number of the step.
  if (layout.steps || dtype != tensor.dtype()) parameter.steps = ops::full(context, STW_I64, {}, 0);
  if (layout.first) parameter.first = ops::full(context, dtype, shape, 0);
  if (layout.second) {
    parameter.second =
        ops::full(context, dtype, layout.by_row ? rows : shape, options.initial_accumulator);
  }
  if (layout.row_steps) parameter.row_steps = ops::full(context, STW_I64, rows, 0);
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

void Optimizer::add_group(Context& context, std::span<const Tensor> parameters,
                          const stw_optimizer_options& options) {
  context.synchronize();  // on top of a fault, the state would not be written
  Group group = {checked_options(options), {}};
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
    group.parameters.push_back(with_state(context, tensor, group.options));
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
