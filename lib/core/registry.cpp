#include "core/registry.hpp"

#include <atomic>
#include <mutex>

#include "core/error.hpp"
#include "core/locker.hpp"
#include "core/memory.hpp"
#include "core/modules.hpp"
#include "core/system.hpp"
#include "core/threads.hpp"
#include "cpu/cpu.hpp"

namespace stw::registry {
namespace {

// The modules that are loaded without being asked for. The first that prefers a kernel gets it.
constexpr const char* kProviderModules[] = {"onednn", "openblas"};

constexpr size_t kMaxBackends = 16;

stw_status allocate_for_backend(int64_t bytes, stw_block* block) {
  try {
    *block = memory::allocate(bytes);
    return STW_OK;
  } catch (const std::exception&) {
    return STW_ERROR_MEMORY;
  }
}

stw_status launch_for_backend(stw_kernel kernel, const void* arguments) {
  stw_fault ignored;
  return cpu::kBackend.launch(nullptr, kernel, arguments, nullptr, &ignored);
}

constexpr stw_host kHost = {
    sizeof(stw_host), allocate_for_backend, [](const stw_block* block) { memory::release(*block); },
    threads::budget,  threads::run_tasks,   launch_for_backend};

// Entries are only added, and published by the count, so readers take no lock.
std::mutex mutex;
const stw_backend* backends[kMaxBackends] = {&cpu::kBackend};
std::atomic<size_t> backend_count{1};
std::atomic<bool> providers_loaded{false};

[[gnu::constructor]] void guard_against_fork() {
  const auto unlock = [] { mutex.unlock(); };
  system::on_fork([] { mutex.lock(); }, unlock, unlock);
}

std::span<const stw_backend* const> known() { return {backends, backend_count.load()}; }

const stw_backend* find_known(std::string_view name) {
  for (const stw_backend* backend : known()) {
    if (name == backend->name) return backend;
  }
  return nullptr;
}

}  // namespace

const stw_backend& cpu() {
  [[maybe_unused]] static const bool attached = (cpu::kBackend.attach(&kHost), true);
  return cpu::kBackend;
}

const stw_backend& find(std::string_view name) {
  if (!find_known(name)) load(modules::find(name).c_str());
  const stw_backend* backend = find_known(name);
  if (!backend) fail(STW_ERROR_BACKEND, "", "the module for \"", name, "\" has another name");
  return *backend;
}

std::span<const stw_backend* const> all() {
  if (!providers_loaded.load()) {
    for (const char* name : kProviderModules) {
      try {
        find(name);
      } catch (const Error&) {
        // The built-in kernels are used instead. Asking for the provider by name reports the cause.
        continue;
      }
    }
    providers_loaded.store(true);
  }
  return known();
}

void trim_devices() {
  for (const stw_backend* backend : known()) {
    if (is_device(*backend)) backend->trim();
  }
}

void add(const stw_backend* backend) {
  if (backend->struct_size < int64_t{sizeof(stw_backend)} ||
      backend->version != STW_CONTRACT_VERSION) {
    fail(STW_ERROR_BACKEND, "backend", "the backend was built for contract version ",
         backend->version, ", and this library has version ", STW_CONTRACT_VERSION);
  }
  const std::lock_guard guard(mutex);
  if (const stw_backend* same_name = find_known(backend->name)) {
    if (same_name == backend) return;
    fail(STW_ERROR_BACKEND, "backend", "another backend is already named \"", backend->name, "\"");
  }
  if (backend_count == kMaxBackends) {
    fail(STW_ERROR_BACKEND, "backend", "there can be at most ", kMaxBackends, " backends");
  }
  backend->attach(&kHost);
  Locker::precede_fork_handlers();
  backends[backend_count] = backend;
  ++backend_count;
}

void load(const char* path) { add(modules::load(path)); }

}  // namespace stw::registry
