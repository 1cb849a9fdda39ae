#include "core/context.hpp"

#include "core/error.hpp"

namespace stw {

const stw_backend& Context::choose_backend(stw_kernel kernel, const void* arguments) const {
  if (const Stream* target = device()) {
    if (!target->supports(kernel, arguments))
      fail(STW_ERROR_BACKEND, "", "device ", target->name(), " has no kernel for this call");
    return target->backend();
  }
  if (forced_provider) {
    const bool able = forced_provider->supports(kernel, arguments) != STW_UNSUPPORTED;
    return able ? *forced_provider : *cpu_;
  }
  // Asking the built-in kernels first means that small models never load a module.
  if (cpu_->supports(kernel, arguments) == STW_PREFERRED) return *cpu_;
  for (const stw_backend* provider : registry::all()) {
    if (!registry::is_device(*provider) && provider->supports(kernel, arguments) == STW_PREFERRED) {
      return *provider;
    }
  }
  return *cpu_;
}

void Context::launch(stw_kernel kernel, const void* arguments, const Subject& subject) {
  const stw_backend& backend = choose_backend(kernel, arguments);
  if (tracer) return tracer->launch(kernel, arguments, &backend == cpu_);
  if (&backend != cpu_) last_provider = &backend;
  if (stream) return stream->launch(std::array{stw_launch{kernel, arguments, function}}, subject);
  // A backend fills in the rest if it gives a kind. Clearing all of it shows in the smallest calls.
  stw_fault fault;
  fault.kind = STW_FAULT_NONE;
  fault.detail = nullptr;
  if (const stw_status status = backend.launch(nullptr, kernel, arguments, function, &fault)) {
    fail_for(status, fault, subject);
  }
}

void Context::launch(const stw_chain_args& chain) {
  stw_fault fault{};
  if (const stw_status status = cpu_->launch_chain(nullptr, &chain, &fault))
    fail_for(status, fault);
}

}  // namespace stw
