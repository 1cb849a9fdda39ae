#include "cuda/toolkit/memory.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "contract/rounding.hpp"
#include "cuda/toolkit/capture.hpp"

namespace stw::cuda {
namespace {

constexpr int64_t kIdleShare = 32;  // idle blocks take at most one part in this many of the GPU
constexpr size_t kMaxIdleBlocks = 1024;
constexpr int64_t kSmallestBlock = 512;
constexpr int64_t kSizesPerOctave = 8;
// Settling waits for the whole GPU, so it is put off until this much has gathered. A small block
// counts as the second number, which keeps the list short.
constexpr int64_t kMaxUnsettledBytes = 256 << 20;
constexpr int64_t kLeastUnsettledBytes = 64 << 10;

}  // namespace

Memory::Memory(int device) : device_(device) {
  size_t free_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes_));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): Strewn sets no variable
  if (!std::getenv("STREWN_CUDA_NO_CACHE"))
    budget_ = static_cast<int64_t>(total_bytes_) / kIdleShare;

  // A private pool, so that the settings of the host program's pool stay as they are.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  check(cudaMemPoolCreate(&pool_, &properties));
  uint64_t kept_bytes = UINT64_MAX;  // by default every synchronization would empty the pool
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept_bytes));

  // Never freed. It holds a page for `wait_for_all_work`, which must work when memory has run out.
  void* anchor = nullptr;
  check(cudaMalloc(&anchor, 1));
}

// `cudaDeviceSynchronize` and `cuCtxRecordEvent` would both invalidate a capture on any stream.
// `cudaFree` waits for the same work, and does not.
void Memory::wait_for_all_work() {
  void* byte = nullptr;
  check(cudaMalloc(&byte, 1));
  check(cudaFree(byte));
}

int64_t Memory::capacity_for(int64_t bytes) const {
  if (bytes > budget_) return bytes;
  const auto octave = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)));
  return round_up(bytes, std::max(octave / kSizesPerOctave, kSmallestBlock));
}

Block Memory::allocate(int64_t bytes, cudaStream_t stream) {
  const int64_t capacity = capacity_for(bytes);
  void* data = take_idle(capacity, stream);
  return {data ? data : take_from_pool(capacity, stream), bytes};
}

void* Memory::take_idle(int64_t capacity, cudaStream_t stream) {
  const std::lock_guard guard(mutex_);
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& block) {
    return block.bytes == capacity && block.stream == stream;
  });
  if (found == idle_.rend()) return nullptr;
  void* data = found->data;
  idle_.erase(std::prev(found.base()));
  idle_bytes_ -= capacity;
  return data;
}

void* Memory::take_from_pool(int64_t capacity, cudaStream_t stream) {
  settle(kMaxUnsettledBytes);
  const auto size = static_cast<size_t>(capacity);
  for (int attempt = 0; attempt < 2 && size <= total_bytes_; ++attempt) {
    void* data = nullptr;
    const cudaError_t error = cudaMallocFromPoolAsync(&data, size, pool_, stream);
    if (error == cudaSuccess) return data;
    if (error != cudaErrorMemoryAllocation) check(error);

    // The pool can give a block back only once the host has seen its release complete.
    check(cudaStreamSynchronize(stream));
    trim();
  }
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  fail("cuda:" + std::to_string(device_) + " is out of memory: " + std::to_string(capacity) +
           " bytes are wanted, and " + std::to_string(free_bytes) + " of " +
           std::to_string(total_bytes) + " are free",
       STW_ERROR_MEMORY);
}

// To make room it gives up this stream's own oldest blocks, since it may not touch other streams.
void Memory::free(const Block& block, cudaStream_t stream) {
  const int64_t capacity = capacity_for(block.bytes);
  if (capacity > budget_) return give_to_pool(block, stream);
  std::unique_lock guard(mutex_);
  idle_.push_back({{block.data, capacity}, stream});
  idle_bytes_ += capacity;
  while (idle_bytes_ > budget_ || idle_.size() > kMaxIdleBlocks) {
    const auto found = std::ranges::find(idle_, stream, &Idle::stream);
    if (found == idle_.end()) return;
    const Idle oldest = *found;
    idle_.erase(found);
    idle_bytes_ -= oldest.bytes;
    guard.unlock();
    give_to_pool(oldest, stream);
    guard.lock();
  }
}

void Memory::give_to_pool(const Block& block, cudaStream_t stream) {
  is_capturing(stream) ? free_after_all_work(block) : check(cudaFreeAsync(block.data, stream));
}

void Memory::free_after_all_work(const Block& block) {
  const std::lock_guard guard(mutex_);
  unsettled_.push_back(block);
  unsettled_bytes_ += std::max(block.bytes, kLeastUnsettledBytes);
}

void Memory::forget(cudaStream_t stream) {
  std::vector<Block> its_own;
  {
    const std::lock_guard guard(mutex_);
    its_own.reserve(idle_.size());
    std::erase_if(idle_, [&](const Idle& block) {
      if (block.stream != stream) return false;
      its_own.push_back({block.data, block.bytes});
      idle_bytes_ -= block.bytes;
      return true;
    });
  }
  for (const Block& block : its_own) give_to_pool(block, stream);
}

void Memory::settle(int64_t least_bytes) {
  std::vector<Block> blocks;
  {
    const std::lock_guard guard(mutex_);
    if (unsettled_bytes_ < least_bytes) return;
    blocks.swap(unsettled_);
    unsettled_bytes_ = 0;
  }
  try {
    wait_for_all_work();
  } catch (const Failure&) {
    for (const Block& block : blocks) free_after_all_work(block);
    throw;
  }
  for (const Block& block : blocks) check(cudaFree(block.data));
}

void Memory::trim() {
  {
    const std::lock_guard guard(mutex_);
    unsettled_.insert(unsettled_.end(), idle_.begin(), idle_.end());
    unsettled_bytes_ += std::exchange(idle_bytes_, 0);
    idle_.clear();
  }
  settle(1);
  check(cudaMemPoolTrimTo(pool_, 0));
}

}  // namespace stw::cuda
