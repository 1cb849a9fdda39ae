#include "optim/settings.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "optim/table.hpp"

namespace stw::optim {
namespace {

using Options = stw_optimizer_options;

// The learning rate is saved apart.
constexpr auto kSaved = std::span(kSettings).subspan<1>();

// False if the value is none of the setting's choices.
bool assign(Options& options, const Setting& setting, double value) {
  if (setting.real) {
    options.*setting.real = value;
    return true;
  }
  for (int64_t choice = 0; choice < std::max<int64_t>(setting.choices, 2); ++choice) {
    options.*setting.choice = choice;
    if (static_cast<double>(choice) == value) return true;
  }
  return false;
}

}  // namespace

int64_t max_saved_settings() { return std::ssize(kSaved); }

int64_t saved_settings(stw_algorithm algorithm) {
  int64_t count = max_saved_settings();
  while (count > kMinSavedSettings && !kSaved[count - 1].is_taken_by(algorithm)) --count;
  return count;
}

void write_settings(const Options& options, std::span<double> row) {
  for (size_t i = 0; i < row.size(); ++i) row[i] = kSaved[i].value_in(options);
}

Options resumed_options(const Options& own, std::span<const double> saved, int64_t group) {
  const Options defaults = checked_options(default_options(own.algorithm));
  Options resumed = own;
  for (size_t i = 0; i < kSaved.size(); ++i) {
    const Setting& setting = kSaved[i];
    const double given = setting.value_in(own), usual = setting.value_in(defaults);
    const double earlier = i < saved.size() ? saved[i] : usual;
    if (given == earlier) continue;
    const bool adopted = given == usual && assign(resumed, setting, earlier);
    if (!adopted || state_layout(resumed).count() != state_layout(own).count()) {
      fail(STW_ERROR_FORMAT, "archive", setting.name, " of group ", group, " is ", given,
           ", and was ", earlier, " when the state was saved");
    }
  }
  return checked_options(resumed);
}

}  // namespace stw::optim
