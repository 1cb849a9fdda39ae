#include "optim/algorithms.hpp"

#include <cmath>
#include <string_view>

#include "core/error.hpp"
#include "optim/table.hpp"

namespace stw::optim {

stw_optimizer_options default_options(stw_algorithm algorithm) { return defaults_of(algorithm); }

void require_setting(double value, const char* name) {
  if (!(value >= 0) || std::isinf(value)) {
    fail(STW_ERROR_ARGUMENT, name, name, " is ", value, ", and must be finite and not negative");
  }
}

stw_optimizer_options checked_options(const stw_optimizer_options& options) {
  if (options.algorithm < 1 || options.algorithm > std::ssize(kStates)) {
    fail(STW_ERROR_ARGUMENT, "algorithm", "algorithm ", options.algorithm, " is unknown");
  }
  stw_optimizer_options checked = {.struct_size = sizeof checked, .algorithm = options.algorithm};
  for (const Setting& setting : kSettings) {
    if (!setting.is_taken_by(options.algorithm)) continue;
    const char* name = setting.name;
    if (setting.real) {
      const double value = checked.*setting.real = options.*setting.real;
      if (setting.is_fraction && !(value >= 0 && value < 1))
        fail(STW_ERROR_ARGUMENT, name, name, " is ", value, ", outside [0, 1)");
      require_setting(value, name);
    } else {
      const int64_t value = options.*setting.choice;
      if (setting.choices > 0 && (value < 0 || value >= setting.choices))
        fail(STW_ERROR_ARGUMENT, name, name, " ", value, " is unknown");
      checked.*setting.choice = setting.choices > 0 ? value : int64_t{value != 0};
    }
    if (setting.needs < 0 || setting.value_in(checked) == 0) continue;
    if (const Setting& needed = kSettings[setting.needs]; needed.value_in(options) == 0)
      fail(STW_ERROR_ARGUMENT, name, name, " needs a ", needed.name, " above 0");
  }
  return checked;
}

StateLayout state_layout(const stw_optimizer_options& options) {
  StateLayout layout = kStates[options.algorithm - 1];
  if (layout.first && std::string_view(layout.first) == "momentum" && options.momentum == 0)
    layout.first = nullptr;
  layout.row_steps = layout.steps && options.sparse_rule == STW_SPARSE_ROW_STEPS;
  return layout;
}

}  // namespace stw::optim
