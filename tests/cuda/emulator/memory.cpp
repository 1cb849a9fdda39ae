// Device memory is one range of addresses that the host cannot touch. Within it, AddressSanitizer
// allows only the blocks that are alive at that point of their stream.

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <utility>

#include "machine.hpp"

namespace emulator {
namespace {

constexpr size_t kAlignment = 256;
// As an integer it is far out of any range, and as a float it is huge.
constexpr int kGarbage = 0x7b;

struct Memory {
  char* start = static_cast<char*>(
      mmap(nullptr, kDeviceBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<char*, size_t> blocks;
  std::map<const char*, size_t> pinned;
  size_t open_bytes = 0;
  int accesses = 0;
  int64_t allocations_left = -1;
};

Memory& memory() {
  static auto* const instance = new Memory;
  return *instance;
}

// A gap follows each block.
size_t room_for(size_t bytes) { return (bytes / kAlignment + 2) * kAlignment; }

size_t used_bytes() {
  if (memory().blocks.empty()) return 0;
  const auto& [block, bytes] = *memory().blocks.rbegin();
  return static_cast<size_t>(block - memory().start) + room_for(bytes);
}

bool is_pinned(const void* data) {
  const auto after = memory().pinned.upper_bound(static_cast<const char*>(data));
  return after != memory().pinned.begin() &&
         data < std::prev(after)->first + std::prev(after)->second;
}

bool is_on_device(const void* data) {
  return reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(memory().start) <
         kDeviceBytes;
}

void release(void* data) {
  const auto found = memory().blocks.find(static_cast<char*>(data));
  require(found != memory().blocks.end(), "only a live block is freed");
  std::memset(data, kGarbage, found->second);
  ASAN_POISON_MEMORY_REGION(data, room_for(found->second));
  memory().blocks.erase(found);
}

// What `cudaMalloc` gives. The backend never touches it.
char plain_block;

}  // namespace

DeviceAccess::DeviceAccess() {
  if (memory().accesses++ > 0) return;
  memory().open_bytes = used_bytes();
  mprotect(memory().start, memory().open_bytes, PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() {
  if (--memory().accesses == 0) mprotect(memory().start, memory().open_bytes, PROT_NONE);
}

bool may_allocate() {
  int64_t& left = memory().allocations_left;
  return std::exchange(left, left - (left > 0)) != 0;
}

void peek(void* to, const void* from, size_t bytes) {
  const Entry entry(false);
  const DeviceAccess access;
  std::memcpy(to, from, bytes);
}

int64_t live_blocks() { return static_cast<int64_t>(memory().blocks.size()); }
void fail_allocations_after(int64_t count) { memory().allocations_left = count; }

}  // namespace emulator

using namespace emulator;

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  const Entry entry;
  require(poolProps->allocType == cudaMemAllocationTypePinned &&
              poolProps->location.type == cudaMemLocationTypeDevice,
          "a pool holds plain device memory");
  *memPool = reinterpret_cast<cudaMemPool_t>(intptr_t{poolProps->location.id} + 1);
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*memPool*/, cudaMemPoolAttr /*attr*/,
                                    void* /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*memPool*/, size_t /*minBytesToKeep*/) {
  const Entry entry;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const Entry entry;
  *free = kDeviceBytes - used_bytes();
  *total = kDeviceBytes;
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
  const Entry entry;
  require(reinterpret_cast<intptr_t>(memPool) == current_device() + 1,
          "a pool serves its own device");
  note_unsafe_call();
  char* place = memory().start + kAlignment;
  for (const auto& [block, bytes] : memory().blocks) {
    if (place + room_for(size) <= block) break;
    place = block + room_for(bytes);
  }
  if (!may_allocate() || !is_on_device(place + room_for(size)))
    return failed(cudaErrorMemoryAllocation);

  ++counts.allocations;
  counts.allocated_bytes += static_cast<int64_t>(size);
  memory().blocks[place] = size;
  ASAN_POISON_MEMORY_REGION(place - kAlignment, kAlignment + room_for(size));
  queue_marker(stream, [=] {
    ASAN_UNPOISON_MEMORY_REGION(place, size);
    std::memset(place, kGarbage, size);
  });
  *ptr = place;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  const Entry entry;
  note_unsafe_call();
  queue_marker(hStream, [=] { release(devPtr); });
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** devPtr, size_t /*size*/) {
  const Entry entry;
  note_unsafe_call();
  *devPtr = &plain_block;
  return cudaSuccess;
}

// It waits for the whole device, but not for a block from a pool, which must be idle already.
cudaError_t cudaFree(void* devPtr) {
  const Entry entry;
  note_unsafe_call();
  if (devPtr == &plain_block) return finish_all(), cudaSuccess;
  const DeviceAccess access;
  release(devPtr);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  const Entry entry;
  note_unsafe_call();
  auto* block = new char[size];
  memory().pinned[block] = size;
  *pHost = block;
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  require(is_on_device(devPtr), "only device memory is set");
  queue(stream, [=] { std::memset(devPtr, value, count); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const Entry entry;
  const bool upload = kind == cudaMemcpyHostToDevice;
  require(is_on_device(dst) == upload && is_on_device(src) != upload,
          "a copy goes the way that it says");
  queue(stream, [=] { std::memcpy(dst, src, count); });
  if (!is_pinned(upload ? src : dst)) finish(stream);
  return cudaSuccess;
}
