#include "core/system.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/error.hpp"

namespace stw::system {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;

// From here up a block is its own mapping, which goes straight back to the system when it is freed.
constexpr int64_t kSmallestMapping = kHugePage;

void* map_aligned(size_t bytes) {
  void* mapping =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const size_t head = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  char* data = static_cast<char*>(mapping) + head;
  if (head > 0) munmap(mapping, head);
  munmap(data + bytes, kHugePage - head);
#ifdef MADV_HUGEPAGE
  madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

// The cores that one control group's quota pays for, rounded up; 0 if it has none.
int64_t quota_cores(const std::filesystem::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
}

// A quota on any group above this process binds it too. Lines read "id:controllers:path".
int64_t apply_quotas(int64_t cores) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::filesystem::path root = "/sys/fs/cgroup/" + controllers;
    auto group = std::filesystem::path(line.substr(second + 1)).relative_path();
    for (;; group = group.parent_path()) {
      if (const int64_t quota = quota_cores(root / group)) cores = std::min(cores, quota);
      if (group.empty()) break;
    }
  }
  return cores;
}

std::string find_library_folder() {
  Dl_info info;
  if (!dladdr(reinterpret_cast<void*>(&find_library_folder), &info)) return "";
  // A bare name is a program that was found on the PATH, and would resolve in the working
  // directory.
  const std::filesystem::path path = info.dli_fname;
  std::error_code ignored;
  return std::filesystem::canonical(path.has_parent_path() ? path : "/proc/self/exe", ignored)
      .parent_path();
}

// Resolved at load time, before the host can change its working directory.
[[maybe_unused]] const std::string& folder_at_load = library_folder();

}  // namespace

void* allocate(int64_t bytes) {
  if (static_cast<uint64_t>(bytes) > SIZE_MAX / 2) return nullptr;
  const auto size = static_cast<size_t>(bytes);
  return bytes >= kSmallestMapping ? map_aligned(size) : std::aligned_alloc(64, size);
}

void release(void* data, int64_t bytes) {
  if (bytes >= kSmallestMapping) {
    munmap(data, static_cast<size_t>(bytes));
  } else {
    std::free(data);
  }
}

int64_t physical_memory() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

int64_t available_cores() {
  int64_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(getpid(), sizeof mask, &mask) == 0) cores = CPU_COUNT(&mask);
#endif
  return std::max<int64_t>(1, apply_quotas(cores));
}

bool start_thread(void* (*main)(void*), void* argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const bool started = pthread_create(&thread, nullptr, main, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) pthread_detach(thread);
  return started;
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

const std::string& library_folder() {
  static const std::string* const folder = new std::string(find_library_folder());
  return *folder;
}

void* load_symbol(const std::string& path, const char* symbol) {
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!module) fail(STW_ERROR_BACKEND, "path", "cannot load a backend: ", dlerror());
  void* address = dlsym(module, symbol);
  if (!address) {
    dlclose(module);
    fail(STW_ERROR_BACKEND, "path", path, " is no Strewn backend: it lacks ", symbol);
  }
  return address;
}

}  // namespace stw::system
