// An optimizer's settings and state as named tensors, which docs/files.md lists.

#include "ops/internal.hpp"
#include "ops/snapshot.hpp"
#include "optim/fingerprints.hpp"
#include "optim/settings.hpp"

namespace stw::optim {
namespace {

using Find = std::function<Tensor(const std::string&)>;

// Each group's algorithm, and its numbers of parameters and of the algorithm's state tensors.
Tensor layout_of(std::span<const Group> groups) {
  Tensor layout = Tensor::allocate(nullptr, STW_I64, {std::ssize(groups), 3});
  auto* next = layout.data<int64_t>();
  for (const Group& group : groups) {
    *next++ = group.options.algorithm;
    *next++ = std::ssize(group.parameters);
    *next++ = std::ssize(group.parameters) * state_layout(group.options).count();
  }
  return layout;
}

// Calls `visit(name, tensor, is_optional)` on the state of every parameter. A step count that only
// seeds the rounding is optional, since the saved parameter may have had a wider type.
template <class Visit>
void for_each_state(std::span<const Group> groups, const Visit& visit) {
  for (size_t g = 0; g < groups.size(); ++g) {
    const StateLayout layout = state_layout(groups[g].options);
    for (size_t p = 0; p < groups[g].parameters.size(); ++p) {
      const Parameter& parameter = groups[g].parameters[p];
      const auto offer = [&](const char* name, const Tensor& tensor, bool is_optional) {
        if (tensor) visit(join({g, ".", p, ".", name}), tensor, is_optional);
      };
      offer(layout.first, parameter.first, false);
      offer(layout.second, parameter.second, false);
      offer("steps", parameter.steps, !layout.steps);
      offer("row_steps", parameter.row_steps, false);
    }
  }
}

// The tensors under one prefix. An optional one that is absent comes back as null.
struct Checkpoint {
  Tensor find_if_there(const std::string& name) const {
    try {
      return find(prefix + name);
    } catch (const Error& error) {
      if (error.status != STW_ERROR_NOT_FOUND) throw;
      return {};
    }
  }

  Tensor tensor(const std::string& name, stw_dtype dtype, const Shape& shape,
                bool is_optional) const {
    const std::string full_name = prefix + name;
    Tensor found = is_optional ? find_if_there(name) : find(full_name);
    if (!found) return {};
    ops::require_type(found, dtype, full_name.c_str());
    ops::require_shape(found, shape, full_name.c_str());
    return found;
  }

  Tensor on_host(const std::string& name, stw_dtype dtype, const Shape& shape,
                 bool is_optional) const {
    const Tensor found = tensor(name, dtype, shape, is_optional);
    return found ? ops::contiguous_on_host(found, dtype) : Tensor();
  }

  const std::string& prefix;
  const Find& find;
};

// The options with which each group continues the saved run.
std::vector<stw_optimizer_options> options_from(const Checkpoint& saved,
                                                std::span<const Group> groups, int64_t base) {
  const int64_t count = std::ssize(groups);
  const Tensor own_layout = layout_of(groups);
  const Tensor layout = saved.on_host("groups", STW_I64, own_layout.shape(), false);
  const Tensor rates = saved.on_host("learning_rates", STW_F64, {count}, false);
  int64_t width = kMinSavedSettings;
  if (const Tensor found = saved.find_if_there("settings"); found && found.shape().ndim() == 2)
    width = std::clamp(found.shape()[1], width, max_saved_settings());
  const Tensor settings = saved.on_host("settings", STW_F64, {count, width}, true);
  std::vector<stw_optimizer_options> all;
  for (int64_t g = 0; g < count; ++g) {
    const auto require_same = [&](int64_t column, const char* otherwise) {
      if (layout.data<int64_t>()[3 * g + column] == own_layout.data<int64_t>()[3 * g + column])
        return;
      fail(STW_ERROR_FORMAT, "archive", "the state of group ", g + base, " under \"", saved.prefix,
           "\" is for ", otherwise);
    };
    require_same(0, "another algorithm");
    require_same(1, "another number of parameters");
    stw_optimizer_options& options = all.emplace_back(groups[g].options);
    if (settings) {
      const std::span row(settings.data<double>() + g * width, static_cast<size_t>(width));
      options = resumed_options(options, row, g + base);
    }
    require_same(2, "another momentum or sparse rule");
    options.learning_rate = rates.data<double>()[g];
    require_setting(options.learning_rate, "learning_rate");
  }
  return all;
}

}  // namespace

void Optimizer::share_state(Access& access) const {
  for_each_parameter([&](const Parameter& parameter) {
    access.read(parameter.tensor);
    for (const Tensor* tensor : parameter.state()) access.share(*tensor);
  });
}

std::vector<std::pair<std::string, Tensor>> Optimizer::state(Context& context,
                                                             const std::string& prefix) const {
  const int64_t count = std::ssize(groups_);
  const Tensor rates = Tensor::allocate(nullptr, STW_F64, {count});
  int64_t width = kMinSavedSettings;
  for (const Group& group : groups_)
    width = std::max(width, saved_settings(group.options.algorithm));
  const Tensor settings = Tensor::allocate(nullptr, STW_F64, {count, width});
  for (int64_t g = 0; g < count; ++g) {
    rates.data<double>()[g] = groups_[g].options.learning_rate;
    write_settings(groups_[g].options,
                   {settings.data<double>() + g * width, static_cast<size_t>(width)});
  }
  const Tensor clip_norm = Tensor::allocate(nullptr, STW_F64, {});
  *clip_norm.data<double>() = clip_norm_;

  // In the order of their names, in which an archive adds them fastest.
  std::map<std::string, Tensor> state = {{prefix + "groups", layout_of(groups_)},
                                         {prefix + "learning_rates", rates},
                                         {prefix + "settings", settings},
                                         {prefix + "clip_norm", clip_norm},
                                         {prefix + "fingerprints", fingerprints_of(groups_)}};
  for_each_state(groups_, [&](const std::string& name, const Tensor& tensor, bool) {
    state.emplace(prefix + name, ops::snapshot(context, tensor));
  });
  return {state.begin(), state.end()};
}

void Optimizer::load_state(Context& context, const std::string& prefix, const Find& find) {
  context.synchronize();  // on top of a fault, only the settings would be restored
  const Checkpoint saved = {prefix, find};
  Access access(context);
  for_each_parameter([&](const Parameter& parameter) { access.read(parameter.tensor); });
  for_each_state(groups_, [&](const std::string& name, const Tensor& own, bool) {
    access.write(own);
    if (const Tensor found = saved.find_if_there(name)) access.read(found.storage());
  });
  for (const char* name : {"groups", "learning_rates", "settings", "fingerprints"}) {
    if (const Tensor found = saved.find_if_there(name)) access.read(found.storage());
  }
  access.lock();
  const auto options = options_from(saved, groups_, context.index_base);
  const Tensor clip = saved.on_host("clip_norm", STW_F64, {}, true);
  const double clip_norm = clip ? *clip.data<double>() : clip_norm_;
  require_setting(clip_norm, "clip_norm");
  const Tensor fingerprints = fingerprints_of(groups_);
  if (const Tensor earlier = saved.on_host("fingerprints", STW_I64, fingerprints.shape(), true))
    require_same_order(groups_, fingerprints, earlier, context.index_base);

  std::vector<std::pair<Tensor, Tensor>> copies;
  for_each_state(groups_, [&](const std::string& name, const Tensor& own, bool is_optional) {
    if (!context.take_up(own.stream()))
      fail(STW_ERROR_BACKEND, "optimizer", "the optimizer is on another device than the context");
    Tensor found = saved.tensor(name, own.dtype(), own.shape(), is_optional);
    if (!found) found = ops::full(context, own.dtype(), own.shape(), 0);
    copies.emplace_back(!own.stream() ? ops::contiguous_on_host(found, own.dtype())
                        : context.take_up(found.stream()) ? found
                                                          : ops::transfer(context, found),
                        own);
  });

  std::erase_if(copies, [](const auto& copy) { return copy.first.data() == copy.second.data(); });
  for (const auto& [from, to] : copies) ops::before_change(to);
  for (const auto& [from, to] : copies) ops::copy_elements(context, from, to);
  context.count_change();
  for (size_t g = 0; g < groups_.size(); ++g) groups_[g].options = options[g];
  clip_norm_ = clip_norm;
}

}  // namespace stw::optim
