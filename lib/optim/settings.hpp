// A group's settings in a checkpoint, beside its algorithm and learning rate. They are a row of
// numbers in the order of `stw_optimizer_options`, where those that the algorithm ignores are 0.
#pragma once

#include <strewn/optimizer.h>

#include <span>

namespace stw::optim {

// A row has at least the settings of the first release.
constexpr int64_t kMinSavedSettings = 9;
int64_t max_saved_settings();

// How long a row must be to hold all that the algorithm takes.
int64_t saved_settings(stw_algorithm algorithm);

void write_settings(const stw_optimizer_options& options, std::span<double> row);

// The options with which group `group` continues the saved run. A setting at its default becomes
// the saved one. Any other difference is an error that names it. One that is past the end of the
// row did not exist in that run, and counts as its default.
stw_optimizer_options resumed_options(const stw_optimizer_options& own,
                                      std::span<const double> saved, int64_t group);

}  // namespace stw::optim
