// What the parts of the emulator share.
#pragma once

#include <mutex>

#include "emulator.hpp"

namespace emulator {

constexpr int kDevices = 2;
constexpr unsigned kLargestBlock = 1024;
constexpr size_t kDeviceBytes = size_t{4} << 30;

// Held through every call. It refuses a forked child, and unless told otherwise, a thread with no
// current device.
class Entry {
 public:
  explicit Entry(bool needs_device = true);

 private:
  std::lock_guard<std::recursive_mutex> guard_;
};

int current_device();

// These run all that the stream holds, or all streams of the device, as a wait of the host.
void finish(cudaStream_t stream);
void finish_all();

// Like `queue`, for what is no operation of the GPU's, such as the start of a block's life.
void queue_marker(cudaStream_t stream, std::function<void()> work);

// Runs a kernel now.
void run_grid(dim3 grid_size, dim3 block_size, const std::function<void()>& thread);

// False once the test has asked for allocations to fail.
bool may_allocate();

// capture.cpp: what would invalidate the host's capture of a graph ends the process.
// For a call that allocates or waits, which a capture forbids to threads in the default mode.
void note_unsafe_call();
void require_not_capturing(cudaStream_t stream);

// Device memory can be touched only while one of these exists.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

// Sets the error that `cudaGetLastError` gives next.
cudaError_t failed(cudaError_t error);

}  // namespace emulator
