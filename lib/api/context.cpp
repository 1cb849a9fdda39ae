#include <strewn/context.h>

#include "api/call.hpp"
#include "core/system.hpp"

namespace api = stw::api;
using api::is_valid;

namespace {

std::atomic<int64_t> contexts_made{0};
// Gives a forked child other default seeds than its parent and siblings, whose contexts have the
// same serial numbers.
std::atomic<uint64_t> forks{0}, process_key{0};

[[gnu::constructor]] void tell_forks_apart() {
  stw::system::on_fork([] { ++forks; }, nullptr,
                       [] { process_key = stw_random_bits(process_key + 1, forks); });
}

int64_t first_seed(int64_t serial) {
  if (serial == 0 && process_key == 0) return 0;
  return static_cast<int64_t>(stw_random_bits(~process_key, serial));
}

}  // namespace

stw_status stw_context_create(stw_context** out) {
  if (!out) return STW_ERROR_ARGUMENT;
  *out = new (std::nothrow) stw_context(contexts_made++);
  if (!*out) return STW_ERROR_MEMORY;
  (*out)->seed = first_seed((*out)->serial);
  return STW_OK;
}

void stw_context_retain(stw_context* context) { api::retain(context); }
void stw_context_release(stw_context* context) { api::release(context); }

const char* stw_error_message(const stw_context* context) {
  if (!context) return "context is null";
  return is_valid(context) ? context->error.what() : "context is a handle of another kind";
}

stw_status stw_error_status(const stw_context* context) {
  return is_valid(context) ? context->error.status : STW_ERROR_ARGUMENT;
}

const char* stw_error_function(const stw_context* context) {
  return is_valid(context) && context->error.function ? context->error.function : "";
}

const char* stw_error_argument(const stw_context* context) {
  return is_valid(context) ? context->error.argument.c_str() : "context";
}

int64_t stw_error_value(const stw_context* context) {
  return is_valid(context) ? context->error.value : 0;
}

int64_t stw_error_position(const stw_context* context) {
  return is_valid(context) ? context->error.position : -1;
}

int64_t stw_error_limit(const stw_context* context) {
  return is_valid(context) ? context->error.limit : 0;
}

stw_status stw_context_set_recording(stw_context* context, stw_bool recording) {
  return api::run(context, "context_set_recording",
                  [&](api::Arguments) { context->recording = recording != 0; });
}

stw_bool stw_context_recording(const stw_context* context) {
  return is_valid(context) && context->recording;
}

stw_status stw_context_set_index_base(stw_context* context, int64_t base) {
  return api::run(context, "context_set_index_base", [&](api::Arguments) {
    if (base != 0 && base != 1)
      stw::fail(STW_ERROR_ARGUMENT, "base", "base is ", base, ", not 0 or 1");
    context->index_base = base;
  });
}

int64_t stw_context_index_base(const stw_context* context) {
  return is_valid(context) ? context->index_base : 0;
}

stw_status stw_context_set_seed(stw_context* context, int64_t seed) {
  return api::run(context, "context_set_seed", [&](api::Arguments) { context->seed = seed; });
}

int64_t stw_context_seed(const stw_context* context) {
  return is_valid(context) ? context->seed : 0;
}

stw_status stw_context_set_device(stw_context* context, const char* device, void* stream) {
  return api::run(context, "context_set_device", [&](api::Arguments) {
    auto opened = stw::Stream::open(api::required(device, "device"), stream);
    context->synchronize();
    context->stream = std::move(opened);
  });
}

const char* stw_context_device(const stw_context* context) {
  return is_valid(context) ? stw::device_name(context->stream.get()) : nullptr;
}

void* stw_context_stream(const stw_context* context) {
  return is_valid(context) && context->stream ? context->stream->native() : nullptr;
}

stw_status stw_context_set_deterministic(stw_context* context, stw_bool deterministic) {
  return api::run(context, "context_set_deterministic",
                  [&](api::Arguments) { context->deterministic = deterministic != 0; });
}

stw_bool stw_context_deterministic(const stw_context* context) {
  return is_valid(context) && context->deterministic;
}

stw_status stw_context_synchronize(stw_context* context) {
  return api::run(context, "context_synchronize", [&](api::Arguments) { context->synchronize(); });
}

stw_status stw_context_set_provider(stw_context* context, const char* provider) {
  return api::run(context, "context_set_provider", [&](api::Arguments) {
    const stw_backend* backend = provider ? &stw::registry::find(provider) : nullptr;
    if (backend && stw::registry::is_device(*backend)) {
      stw::fail(STW_ERROR_BACKEND, "provider", "\"", provider, "\" is a device, not a provider");
    }
    context->forced_provider = backend;
  });
}

const char* stw_context_last_provider(const stw_context* context) {
  return is_valid(context) ? context->last_provider->name : nullptr;
}
