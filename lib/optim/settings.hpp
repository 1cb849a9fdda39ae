// A group's settings in a checkpoint, beside its algorithm and learning rate.
#pragma once

#include <strewn/optimizer.h>

#include <array>

namespace stw::optim {

// In the order of `stw_optimizer_options`. Those that the algorithm ignores are 0.
using Settings = std::array<double, 9>;

Settings settings_of(const stw_optimizer_options& options);

// How many tensors of state the algorithm keeps for each parameter.
int64_t state_count(const stw_optimizer_options& options);

// The options with which group `group` continues the saved run. A setting at its default becomes
// the saved one. Any other difference is an error that names it.
stw_optimizer_options resumed_options(const stw_optimizer_options& own, const Settings& saved,
                                      int64_t group);

}  // namespace stw::optim
