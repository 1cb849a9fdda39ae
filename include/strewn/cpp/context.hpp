// The state of one caller; see context.h. Make one context for each thread.
#pragma once

#include <cstdint>
#include <string>

#include "../context.h"
#include "error.hpp"
#include "handle.hpp"

namespace strewn {

class Context {
 public:
  Context() {
    const stw_status status = stw_context_create(handle_.output());
    if (status != STW_OK) throw Error(status, "context_create", "", stw_status_name(status));
  }

  // Takes over a reference, such as the output of a C call.
  static Context adopt(stw_context* owned) noexcept { return Context(owned); }

  stw_context* get() const noexcept { return handle_.get(); }

  // Throws if a C call on this context failed: `context.check(stw_set_num_threads(...))`.
  void check(stw_status status) const {
    if (status != STW_OK) throw Error(get());
  }

  void set_recording(bool recording) const { check(stw_context_set_recording(get(), recording)); }
  bool recording() const { return stw_context_recording(get()) != 0; }

  void set_index_base(int64_t base) const { check(stw_context_set_index_base(get(), base)); }
  int64_t index_base() const { return stw_context_index_base(get()); }

  void set_seed(int64_t seed) const { check(stw_context_set_seed(get(), seed)); }
  int64_t seed() const { return stw_context_seed(get()); }

  void set_device(const std::string& device, void* stream = nullptr) const {
    check(stw_context_set_device(get(), device.c_str(), stream));
  }
  std::string device() const { return stw_context_device(get()); }
  void* stream() const { return stw_context_stream(get()); }
  void synchronize() const { check(stw_context_synchronize(get())); }

  void set_deterministic(bool deterministic) const {
    check(stw_context_set_deterministic(get(), deterministic));
  }
  bool deterministic() const { return stw_context_deterministic(get()) != 0; }

  // Null restores the default rule.
  void set_provider(const char* name) const { check(stw_context_set_provider(get(), name)); }
  void set_provider(const std::string& name) const { set_provider(name.c_str()); }
  std::string last_provider() const { return stw_context_last_provider(get()); }

 private:
  explicit Context(stw_context* owned) noexcept { *handle_.output() = owned; }

  detail::Handle<stw_context, stw_context_retain, stw_context_release> handle_;
};

// Turns recording off until the end of the scope.
class NoGrad {
 public:
  explicit NoGrad(const Context& context) : context_(context), was_recording_(context.recording()) {
    context_.set_recording(false);
  }
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad() { stw_context_set_recording(context_.get(), was_recording_); }

 private:
  Context context_;
  bool was_recording_;
};

}  // namespace strewn
