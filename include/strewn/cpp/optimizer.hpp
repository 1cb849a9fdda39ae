// Optimizers; see optimizer.h.
//
//   auto options = strewn::optimizer_options(STW_ADAGRAD);
//   options.learning_rate = 0.1;
//   strewn::Optimizer optimizer(context, {table}, options);
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../optimizer.h"
#include "archive.hpp"
#include "context.hpp"
#include "handle.hpp"
#include "tensor.hpp"

namespace strewn {

// An algorithm's defaults.
inline stw_optimizer_options optimizer_options(stw_algorithm algorithm) {
  stw_optimizer_options options;
  stw_optimizer_options_init(&options, sizeof options, algorithm);
  return options;
}

class Optimizer {
 public:
  Optimizer(const Context& context, const std::vector<Tensor>& parameters,
            const stw_optimizer_options& options) {
    context.check(stw_optimizer_create(context.get(), detail::Handles(parameters).get(),
                                       std::ssize(parameters), &options, handle_.output()));
  }

  stw_optimizer* get() const noexcept { return handle_.get(); }

  void add_group(const Context& context, const std::vector<Tensor>& parameters,
                 const stw_optimizer_options& options) const {
    context.check(stw_optimizer_add_group(context.get(), get(), detail::Handles(parameters).get(),
                                          std::ssize(parameters), &options));
  }
  int64_t group_count() const { return stw_optimizer_group_count(get()); }

  void set_learning_rate(const Context& context, int64_t group, double learning_rate) const {
    context.check(stw_optimizer_set_learning_rate(context.get(), get(), group, learning_rate));
  }
  double learning_rate(int64_t group) const { return stw_optimizer_learning_rate(get(), group); }

  void set_clip_norm(const Context& context, double max_norm) const {
    context.check(stw_optimizer_set_clip_norm(context.get(), get(), max_norm));
  }

  void step(const Context& context) const {
    context.check(stw_optimizer_step(context.get(), get()));
  }

  void save_state(const Context& context, const Archive& archive, const std::string& prefix) const {
    context.check(stw_optimizer_save_state(context.get(), get(), archive.get(), prefix.c_str()));
  }

  void load_state(const Context& context, const Archive& archive, const std::string& prefix) const {
    context.check(stw_optimizer_load_state(context.get(), get(), archive.get(), prefix.c_str()));
  }

 private:
  detail::Handle<stw_optimizer, stw_optimizer_retain, stw_optimizer_release> handle_;
};

}  // namespace strewn
