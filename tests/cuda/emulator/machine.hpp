// What the parts of the emulator share.
#pragma once

#include <mutex>

#include "emulator.hpp"

namespace emulator {

constexpr int kDevices = 2;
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

// `cuCtxRecordEvent`, for the current device.
void record_all_work(cudaEvent_t event);

// Runs all that the stream holds, as a wait of the host.
void finish(cudaStream_t stream);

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
