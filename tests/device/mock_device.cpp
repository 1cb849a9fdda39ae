// A second device for tests. It forwards every kernel to the CPU's, but its memory can be touched
// only while a kernel or a copy runs, so the core crashes if it reads device data itself. Like a
// GPU, it holds back a bad index or gradient until the next wait, and does nothing meanwhile. It
// has no kernel for a search, so that the composition is tested.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "cpu/cpu.hpp"

namespace {

constexpr int64_t kArenaBytes = int64_t{1} << 33;
constexpr int64_t kAlignment = 64;

// One range of addresses, so that one call opens or closes all of it.
class Arena {
 public:
  std::mutex mutex;

  void* allocate(int64_t bytes) {
    bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    int64_t start = 0;
    for (const auto& [begin, end] : blocks_) {
      if (begin - start >= bytes) break;
      start = end;
    }
    if (bytes > kArenaBytes - start) return nullptr;
    blocks_[start] = start + bytes;
    return memory_ + start;
  }

  void free(void* data) { blocks_.erase(static_cast<char*>(data) - memory_); }

  template <class Work>
  stw_status with_access(const Work& work) {
    const std::lock_guard guard(mutex);
    const auto used = static_cast<size_t>(blocks_.empty() ? 0 : blocks_.rbegin()->second);
    mprotect(memory_, used, PROT_READ | PROT_WRITE);
    const stw_status status = work();
    mprotect(memory_, used, PROT_NONE);
    return status;
  }

 private:
  char* memory_ = static_cast<char*>(
      mmap(nullptr, kArenaBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<int64_t, int64_t> blocks_;
};

// It is never destroyed, since tensors may outlive `main`.
Arena& arena() {
  static auto* const instance = new Arena;
  return *instance;
}

bool refuse_after_fork(stw_fault* fault) {
  static const pid_t owner = getpid();
  if (getpid() == owner) return false;
  fault->detail = "the mock does not survive fork";
  return true;
}

struct Stream {
  std::optional<stw_fault> pending;
  stw_status status = STW_OK;  // of the pending fault
};

stw_status synchronize(void* handle, stw_fault* fault) {
  std::optional<stw_fault>& pending = static_cast<Stream*>(handle)->pending;
  if (!pending || !fault) return STW_OK;
  *fault = *pending;
  pending.reset();
  return static_cast<Stream*>(handle)->status;
}

stw_status open_stream(int64_t device, void* /*native*/, void** stream, stw_fault* fault) {
  if (refuse_after_fork(fault)) return STW_ERROR_BACKEND;
  if (device > 1) {
    static std::string cause;
    cause = "there is no mock:" + std::to_string(device);
    fault->detail = cause.c_str();
    return STW_ERROR_BACKEND;
  }
  *stream = new Stream;
  return STW_OK;
}

stw_status allocate(void* /*stream*/, int64_t bytes, stw_bool /*is_result*/, void** data,
                    stw_fault* fault) {
  if (refuse_after_fork(fault)) return STW_ERROR_BACKEND;
  {
    const std::lock_guard guard(arena().mutex);
    *data = arena().allocate(bytes);
  }
  fault->detail = "the mock is out of memory";
  if (!*data) return STW_ERROR_MEMORY;
  // A result that a fault leaves unwritten must not show what another tensor held.
  return arena().with_access([&] {
    std::memset(*data, 0, static_cast<size_t>(bytes));
    return STW_OK;
  });
}

void free_block(void* /*stream*/, const stw_block* block, stw_bool /*exported*/) {
  const std::lock_guard guard(arena().mutex);
  arena().free(block->data);
}

stw_status copy(void* stream, stw_direction direction, void* to, const void* from, int64_t bytes,
                stw_fault* fault) {
  if (refuse_after_fork(fault)) return STW_ERROR_BACKEND;
  if (direction == STW_TO_HOST) {
    if (const stw_status status = synchronize(stream, fault)) return status;
  }
  return arena().with_access([&] {
    std::memcpy(to, from, static_cast<size_t>(bytes));
    return STW_OK;
  });
}

stw_status launch(void* handle, stw_kernel kernel, const void* arguments, const char* function,
                  stw_fault* fault) {
  std::optional<stw_fault>& pending = static_cast<Stream*>(handle)->pending;
  if (pending) return STW_OK;
  const stw_status status = arena().with_access(
      [&] { return stw::cpu::kBackend.launch(nullptr, kernel, arguments, function, fault); });
  if (status == STW_OK || fault->kind == STW_FAULT_NONE) return status;
  static_cast<Stream*>(handle)->status = status;
  fault->function = function;
  pending = *fault;
  return STW_OK;
}

stw_status launch_all(void* stream, const stw_launch* launches, int64_t count, stw_fault* fault) {
  for (const auto [kernel, arguments, function] : std::span(launches, count)) {
    if (const stw_status status = launch(stream, kernel, arguments, function, fault)) return status;
  }
  return STW_OK;
}

constexpr stw_backend kBackend = {
    .struct_size = sizeof(stw_backend),
    .version = STW_CONTRACT_VERSION,
    .name = "mock",
    .dlpack_device_type = 12,  // reserved for extensions
    .attach = [](const stw_host* host) { stw::cpu::kBackend.attach(host); },
    .open_stream = open_stream,
    .close_stream = [](void* stream) { delete static_cast<Stream*>(stream); },
    .allocate = allocate,
    .free = free_block,
    .copy = copy,
    .synchronize = synchronize,
    .follow = [](void*, void*, stw_fault*) -> stw_status { return STW_OK; },
    .hand_over = [](void* stream, void*, stw_fault* fault) { return synchronize(stream, fault); },
    .native_stream = [](void* stream) { return stream; },
    .trim = [] {},
    .supports = [](stw_kernel kernel, const void*) -> stw_support {
      return kernel >= STW_KERNEL_search ? STW_UNSUPPORTED : STW_PREFERRED;
    },
    .launch_all = launch_all,
};

}  // namespace

STW_API const stw_backend* stw_backend_entry() { return &kBackend; }
