#include "cuda/toolkit/device.hpp"

#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>

namespace stw::cuda {
namespace {

constexpr int kOldestCapability = 75;
constexpr const char* kForkRemedy =
    "start the child as a new program, or fork before the first use of a GPU";

std::atomic<bool> forked{false};
std::mutex devices_mutex;

// Never destroyed, since tensors may outlive `main`.
std::map<int64_t, Device*>& devices() {
  static auto* const opened = new std::map<int64_t, Device*>;
  return *opened;
}

void refuse_after_fork() {
  if (!forked) return;
  throw Failure{STW_ERROR_BACKEND, std::string("CUDA does not survive fork: ") + kForkRemedy, {}};
}

// Gets a driver function through the runtime, so that the module loads on a machine with no driver.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kAsOfVersion = 12050;
  void* function = nullptr;
  cudaDriverEntryPointQueryResult result{};
  check(
      cudaGetDriverEntryPointByVersion(name, &function, kAsOfVersion, cudaEnableDefault, &result));
  if (result != cudaDriverEntryPointSuccess) fail(std::string("the NVIDIA driver lacks ") + name);
  return reinterpret_cast<Function*>(function);
}

struct Driver {
  CUresult (*device)(CUdevice*, int) = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  CUresult (*retain)(CUcontext*, CUdevice) =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  CUresult (*push)(CUcontext) = driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
  CUresult (*pop)(CUcontext*) = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

void check_driver(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_OUT_OF_MEMORY) check(cudaErrorMemoryAllocation);
  fail("the NVIDIA driver failed with error " + std::to_string(result));
}

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

int count_devices() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary) {
    int version = 0;
    cudaDriverGetVersion(&version);
    fail(version == 0 ? "CUDA needs an NVIDIA driver, and this machine has none"
                      : "the NVIDIA driver is for CUDA " + version_text(version) +
                            ", and this module needs one for " + version_text(CUDART_VERSION));
  }
  if (error == cudaErrorNoDevice) {
    fail("the NVIDIA driver finds no GPU, or CUDA_VISIBLE_DEVICES hides them all");
  }
  if (error == cudaErrorInitializationError) {
    fail(std::string("CUDA cannot start. If this process was forked, ") + kForkRemedy);
  }
  check(error);
  return count;
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

}  // namespace

Device& Device::open(int64_t number) {
  refuse_after_fork();
  [[maybe_unused]] static const int watching =
      pthread_atfork(nullptr, nullptr, [] { forked = true; });
  const std::lock_guard guard(devices_mutex);
  if (const auto found = devices().find(number); found != devices().end()) return *found->second;
  const int count = count_devices();
  if (number >= count) {
    fail("there is no cuda:" + std::to_string(number) + ", since this machine has " +
         std::to_string(count) + (count == 1 ? " GPU" : " GPUs"));
  }
  auto* device = new Device(static_cast<int>(number));
  devices()[number] = device;
  return *device;
}

Device::Device(int number) : number_(number) {
  const int major = attribute(cudaDevAttrComputeCapabilityMajor, number);
  const int minor = attribute(cudaDevAttrComputeCapabilityMinor, number);
  const std::string name = "cuda:" + std::to_string(number);
  if (10 * major + minor < kOldestCapability) {
    fail(name + " has compute capability " + std::to_string(major) + "." + std::to_string(minor) +
         ", and Strewn needs 7.5 or later");
  }
  if (attribute(cudaDevAttrMemoryPoolsSupported, number) == 0) {
    fail(name + " has no stream-ordered memory pools, which Strewn needs");
  }
  multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, number);

  // The primary context is the one that other libraries use too, so memory can be shared with them.
  CUdevice handle = 0;
  check_driver(driver().device(&handle, number));
  check_driver(driver().retain(&context_, handle));
  const Current current(*this);
  memory_ = std::make_unique<Memory>(number);
}

void Device::trim_all() {
  refuse_after_fork();
  const std::lock_guard guard(devices_mutex);
  for (const auto& [number, device] : devices()) {
    const Current current(*device);
    device->memory_->trim();
  }
}

Device::Current::Pushed::Pushed(CUcontext context) {
  refuse_after_fork();
  check_driver(driver().push(context));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the driver
Device::Current::Pushed::~Pushed() {
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

}  // namespace stw::cuda
