// The calls of base.h and runtime.h.

#include "api/call.hpp"
#include "core/threads.hpp"
#include "cpu/cpu.hpp"
#include "ops/checks.hpp"

namespace api = stw::api;

#define STW_TEXT(number) #number
#define STW_VERSION_TEXT(major, minor, patch) \
  STW_TEXT(major) "." STW_TEXT(minor) "." STW_TEXT(patch)

const char* stw_version(void) {
  return STW_VERSION_TEXT(STW_VERSION_MAJOR, STW_VERSION_MINOR, STW_VERSION_PATCH);
}

const char* stw_status_name(stw_status status) {
  static constexpr const char* kNames[] = {"ok",
                                           "argument error",
                                           "shape error",
                                           "dtype error",
                                           "index error",
                                           "memory error",
                                           "io error",
                                           "format error",
                                           "read-only error",
                                           "autograd error",
                                           "backend error",
                                           "not found",
                                           "internal error"};
  return status >= 0 && status < std::ssize(kNames) ? kNames[status] : "unknown status";
}

const char* stw_dtype_name(stw_dtype dtype) {
  return stw::is_dtype(dtype) ? stw::name_of(dtype) : nullptr;
}

int64_t stw_dtype_size(stw_dtype dtype) { return stw::is_dtype(dtype) ? stw::size_of(dtype) : 0; }

stw_status stw_set_num_threads(stw_context* context, int64_t count) {
  return api::run(context, "set_num_threads", [&](api::Arguments) {
    if (count < 0 || count > stw::threads::kMaxThreads) {
      stw::fail(STW_ERROR_ARGUMENT, "count", "count is ", count, ", outside [0, ",
                stw::threads::kMaxThreads, "]");
    }
    stw::threads::set_budget(count);
  });
}

int64_t stw_num_threads(void) { return stw::threads::budget(); }

int64_t stw_memory_count(stw_memory_counter counter) { return stw::memory::count(counter); }
void stw_memory_reset_peak(void) { stw::memory::reset_peak(); }
int64_t stw_memory_limit(void) { return stw::memory::limit(); }

void stw_memory_trim(void) {
  stw::memory::trim();
  stw::registry::trim_devices();
}

stw_status stw_memory_set_limit(stw_context* context, int64_t bytes) {
  return api::run(context, "memory_set_limit", [&](api::Arguments) {
    stw::ops::require_count(bytes, "bytes");
    stw::memory::set_limit(bytes);
  });
}

const char* stw_simd_target_name(int64_t index) {
  return index < 0 ? nullptr : stw::cpu::target_name(index);
}

const char* stw_simd_target(void) {
  stw::registry::cpu();
  return stw::cpu::current_target();
}

stw_status stw_set_simd_target(stw_context* context, const char* name) {
  return api::run(context, "set_simd_target", [&](api::Arguments) {
    if (!stw::cpu::set_target(name ? name : stw::cpu::target_name(0))) {
      stw::fail(STW_ERROR_ARGUMENT, "name", "\"", name,
                "\" is no instruction set that this build and this CPU both have");
    }
  });
}

const char* stw_backend_name(int64_t index) {
  try {
    const auto backends = stw::registry::all();
    return index >= 0 && index < std::ssize(backends) ? backends[index]->name : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

stw_status stw_backend_load(stw_context* context, const char* path) {
  return api::run(context, "backend_load",
                  [&](api::Arguments) { stw::registry::load(api::required(path, "path")); });
}

stw_status stw_backend_register(stw_context* context, const stw_backend* backend) {
  return api::run(context, "backend_register",
                  [&](api::Arguments) { stw::registry::add(api::required(backend, "backend")); });
}
