// An optimizer's state as named tensors. PREFIXgroups holds each group's algorithm and its numbers
// of parameters and of state tensors; PREFIXlearning_rates their rates; and PREFIXG.P.NAME the
// state of parameter P of group G.

#include "ops/internal.hpp"
#include "optim/optimizer.hpp"

namespace stw::optim {
namespace {

constexpr size_t kGroups = 0;
constexpr size_t kLearningRates = 1;
constexpr size_t kFirstOfParameters = 2;

}  // namespace

std::vector<std::pair<std::string, Tensor>> Optimizer::state(const std::string& prefix) const {
  const int64_t count = std::ssize(groups_);
  const Tensor layout = Tensor::allocate(nullptr, STW_I64, {count, 3});
  const Tensor rates = Tensor::allocate(nullptr, STW_F64, {count});
  std::vector<std::pair<std::string, Tensor>> state = {{prefix + "groups", layout},
                                                       {prefix + "learning_rates", rates}};
  for (int64_t g = 0; g < count; ++g) {
    const Group& group = groups_[g];
    const int64_t before = std::ssize(state);
    rates.data<double>()[g] = group.options.learning_rate;
    for (size_t p = 0; p < group.parameters.size(); ++p) {
      const Parameter& parameter = group.parameters[p];
      const auto add = [&](const char* name, const Tensor& tensor) {
        if (tensor) state.emplace_back(join({prefix, g, ".", p, ".", name}), tensor);
      };
      add(parameter.steps ? "first_moment" : "momentum", parameter.first);
      add(parameter.steps ? "second_moment" : "accumulator", parameter.second);
      add("steps", parameter.steps);
      add("row_steps", parameter.row_steps);
    }
    const int64_t summary[] = {group.options.algorithm, std::ssize(group.parameters),
                               std::ssize(state) - before};
    std::ranges::copy(summary, layout.data<int64_t>() + 3 * g);
  }
  return state;
}

void Optimizer::load_state(Context& context, const std::string& prefix,
                           const std::function<Tensor(const std::string&)>& find) {
  context.synchronize();  // on top of a fault, only the rates would be restored
  const auto own = state(prefix);
  std::vector<Tensor> stored;
  for (const auto& [name, tensor] : own) {
    const Tensor found = find(name);
    ops::require_type(found, tensor.dtype(), name.c_str());
    ops::require_shape(found, tensor.shape(), name.c_str());
    stored.push_back(!tensor.stream()                  ? ops::packed_on_host(found, found.dtype())
                     : context.take_up(found.stream()) ? found
                                                       : ops::transfer(context, found));
    if (stored.size() != kGroups + 1) continue;
    const Tensor layout = ops::packed_on_host(found, STW_I64);
    if (!std::equal(layout.data<char>(), layout.data<char>() + layout.bytes(),
                    tensor.data<char>())) {
      fail(STW_ERROR_FORMAT, "archive", "the state under \"", prefix,
           "\" is for other algorithms, settings or numbers of parameters");
    }
  }
  const Tensor rates = ops::packed_on_host(stored[kLearningRates], STW_F64);
  for (size_t g = 0; g < groups_.size(); ++g)
    require_setting(rates.data<double>()[g], "learning_rate");
  for (size_t i = kFirstOfParameters; i < own.size(); ++i) {
    if (!context.take_up(own[i].second.stream())) {
      fail(STW_ERROR_BACKEND, "optimizer", "the optimizer is on another device than the context");
    }
  }

  for (size_t i = kFirstOfParameters; i < own.size(); ++i) {
    if (stored[i].data() != own[i].second.data())
      ops::copy_elements(context, stored[i], own[i].second);
  }
  for (size_t g = 0; g < groups_.size(); ++g)
    groups_[g].options.learning_rate = rates.data<double>()[g];
}

}  // namespace stw::optim
