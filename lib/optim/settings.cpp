#include "optim/settings.hpp"

#include "core/error.hpp"
#include "optim/optimizer.hpp"

namespace stw::optim {
namespace {

using Options = stw_optimizer_options;

struct Setting {
  const char* name;
  bool (*applies)(stw_algorithm);
  double Options::*real;
  int64_t Options::*choice = nullptr;  // where `real` is null
  int64_t last_choice = 0;
};

bool is_any(stw_algorithm /*algorithm*/) { return true; }
bool is_sgd(stw_algorithm algorithm) { return algorithm == STW_SGD; }
bool is_adaptive(stw_algorithm algorithm) { return algorithm != STW_SGD; }

// Files hold them in this order.
constexpr std::array<Setting, std::tuple_size_v<Settings>> kSettings = {{
    {"weight_decay", is_any, &Options::weight_decay},
    {"clip_value", is_any, &Options::clip_value},
    {"sparse_rule", is_any, nullptr, &Options::sparse_rule, STW_SPARSE_DENSE},
    {"momentum", is_sgd, &Options::momentum},
    {"nesterov", is_sgd, nullptr, &Options::nesterov, 1},
    {"initial_accumulator", is_adagrad, &Options::initial_accumulator},
    {"beta1", is_adam, &Options::beta1},
    {"beta2", is_adam, &Options::beta2},
    {"epsilon", is_adaptive, &Options::epsilon},
}};

// False if the value is none of the setting's choices.
bool assign(Options& options, const Setting& setting, double value) {
  if (setting.real) {
    options.*setting.real = value;
    return true;
  }
  for (int64_t choice = 0; choice <= setting.last_choice; ++choice) {
    options.*setting.choice = choice;
    if (static_cast<double>(choice) == value) return true;
  }
  return false;
}

}  // namespace

Settings settings_of(const Options& options) {
  Options plain = options;
  plain.nesterov = options.nesterov != 0;
  Settings values = {};
  for (size_t i = 0; i < values.size(); ++i) {
    const Setting& setting = kSettings[i];
    if (!setting.applies(options.algorithm)) continue;
    values[i] = setting.real ? plain.*setting.real : static_cast<double>(plain.*setting.choice);
  }
  return values;
}

int64_t state_count(const Options& options) {
  if (is_adam(options.algorithm)) return options.sparse_rule == STW_SPARSE_ROW_STEPS ? 4 : 3;
  return is_adagrad(options.algorithm) || options.momentum != 0 ? 1 : 0;
}

Options resumed_options(const Options& own, const Settings& saved, int64_t group) {
  const Settings given = settings_of(own);
  const Settings defaults = settings_of(default_options(own.algorithm));
  Options resumed = own;
  for (size_t i = 0; i < saved.size(); ++i) {
    if (given[i] == saved[i]) continue;
    const bool adopted = given[i] == defaults[i] && assign(resumed, kSettings[i], saved[i]);
    if (!adopted || state_count(resumed) != state_count(own)) {
      fail(STW_ERROR_FORMAT, "archive", kSettings[i].name, " of group ", group, " is ", given[i],
           ", and was ", saved[i], " when the state was saved");
    }
  }
  require_options(resumed);
  return resumed;
}

}  // namespace stw::optim
