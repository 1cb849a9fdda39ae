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

// For the thread that is running.
struct Position {
  uint3 thread, block;
  dim3 block_size, grid_size;
};
extern Position position;
// Gives the value of the lane at that distance or, for kBallot, the lanes whose value is not 0.
constexpr int kBallot = -1;
uint64_t exchange(unsigned mask, uint64_t value, int distance);
void wait_for_block();

// For tests of the backend: what it has asked of the GPU so far.
struct Counts {
  int64_t operations;  // kernels, in graphs too, and copies, memsets and the work of libraries
  int64_t graph_launches, graphs_made;
  int64_t allocations, allocated_bytes;
  int64_t waits;  // of the host
  int64_t cublas_matmuls;
};
extern Counts counts;

// Lets a test act as the host program, with device 0 current and CUDA's default capture mode.
class HostProgram {
 public:
  HostProgram();
  HostProgram(const HostProgram&) = delete;
  HostProgram& operator=(const HostProgram&) = delete;
  ~HostProgram();
};

// Reads device memory as it is now, whatever is still queued.
void peek(void* to, const void* from, size_t bytes);
int64_t live_blocks();
bool has_current_device();
// After this many more, allocations fail until the next call. Negative for none.
void fail_allocations_after(int64_t count);

}  // namespace emulator
