// What the table says of each algorithm: its settings, their defaults, and its state.
#pragma once

#include <strewn/optimizer.h>

namespace stw::optim {

// A field of `stw_optimizer_options`.
struct Setting {
  bool is_taken_by(stw_algorithm algorithm) const { return (algorithms >> algorithm & 1) != 0; }
  double value_in(const stw_optimizer_options& options) const {
    return real ? options.*real : static_cast<double>(options.*choice);
  }

  const char* name;
  double stw_optimizer_options::*real = nullptr;
  int64_t stw_optimizer_options::*choice = nullptr;  // where `real` is null
  int8_t choices = 0;                                // of an enum; a flag has none
  bool is_fraction = false;                          // it lies in [0, 1)
  int8_t needs = -1;        // the place of a setting that must be above 0 when this one is
  uint32_t algorithms = 0;  // a bit for each that takes it
};

// The tensors of `stw_update` that are kept for each parameter.
struct StateLayout {
  int64_t count() const { return (first != nullptr) + (second != nullptr) + steps + row_steps; }

  const char* first = nullptr;  // its name in a checkpoint, or null if there is none
  const char* second = nullptr;
  bool by_row = false;  // `second` has one number for each row
  bool steps = false;
  bool row_steps = false;
};

stw_optimizer_options default_options(stw_algorithm algorithm);

// Refuses settings that are out of range. Those that the algorithm ignores come back as 0.
stw_optimizer_options checked_options(const stw_optimizer_options& options);

// Refuses NaN, infinity and negative values.
void require_setting(double value, const char* name);

// For checked options.
StateLayout state_layout(const stw_optimizer_options& options);

}  // namespace stw::optim
