// A GPU on the host, behind NVIDIA's own declarations, so that the backend's source runs unchanged.
// It is as awkward as CUDA allows: work runs as late as possible, threads run in shuffled order,
// and new memory holds garbage. What CUDA forbids ends the process.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>

namespace emulator {

void require(bool condition, const char* rule);

// The work runs when something waits for the stream, and only then can it touch device memory.
void queue(cudaStream_t stream, std::function<void()> work);

// Refuses what passes a GPU's limits. A kernel that reads the host's arguments runs after they are
// gone, which AddressSanitizer reports.
cudaError_t launch(const cudaLaunchConfig_t& config, size_t parameter_bytes,
                   std::function<void()> thread);

// For the thread that is running.
struct Position {
  uint3 thread, block;
  dim3 block_size, grid_size;
};
extern Position position;
uint64_t exchange(unsigned mask, uint64_t value, int distance);
void wait_for_block();

// For tests of the backend.
int64_t host_waits();
int64_t cublas_matmuls();
int64_t live_blocks();
bool has_current_device();
// After this many more, allocations fail until the next call. Negative for none.
void fail_allocations_after(int64_t count);

}  // namespace emulator
