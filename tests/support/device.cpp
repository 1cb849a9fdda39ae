#include "support/device.hpp"

#include <cstdlib>

namespace strewn::tests {
namespace {

std::vector<Implementation> find_implementations() {
  std::vector<Implementation> found(1);
  const Context context = device_context();
  if (context.device() != "cpu") return found;
  for (int64_t i = 1; const char* target = stw_simd_target_name(i); ++i) {
    found.push_back({target, "cpu"});
  }
  // A device is listed with the backends too, and is no provider.
  for (int64_t i = 0; const char* backend = stw_backend_name(i); ++i) {
    if (stw_context_set_provider(context.get(), backend) == STW_OK) {
      found.push_back({nullptr, backend});
    }
  }
  return found;
}

}  // namespace

Context device_context() {
  Context context;
  static const char* module = std::getenv("STREWN_TEST_BACKEND");
  if (module != nullptr) {
    context.check(stw_backend_load(context.get(), module));
    module = nullptr;
  }
  if (const char* device = std::getenv("STREWN_TEST_DEVICE")) context.set_device(device);
  return context;
}

void Implementation::select(const Context& context) const {
  context.check(stw_set_simd_target(context.get(), target));
  context.set_provider(provider);
}

std::string Implementation::name() const {
  return std::string(target != nullptr ? target : "best") + " target, " +
         (provider != nullptr ? provider : "default") + " provider";
}

const std::vector<Implementation>& implementations() {
  static const std::vector<Implementation> all = find_implementations();
  return all;
}

}  // namespace strewn::tests
