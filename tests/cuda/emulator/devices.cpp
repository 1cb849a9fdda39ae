// The driver, its devices and their contexts.

#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>

#include "machine.hpp"

struct CUctx_st {
  int device;
};

namespace emulator {
namespace {

CUctx_st contexts[kDevices] = {{0}, {1}};
constexpr int kDeepestStack = 4;
thread_local CUcontext stack[kDeepestStack];
thread_local int depth = 0;
thread_local cudaError_t last_error = cudaSuccess;

std::recursive_mutex& mutex() {
  static const pid_t owner = getpid();
  static auto* const instance = new std::recursive_mutex;
  require(getpid() == owner, "a forked child does not call CUDA");
  return *instance;
}

CUresult get_device(CUdevice* device, int number) {
  *device = number;
  return number < kDevices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult retain_context(CUcontext* context, CUdevice device) {
  *context = &contexts[device];
  return CUDA_SUCCESS;
}

CUresult push_context(CUcontext context) {
  const Entry entry(false);
  require(context != nullptr && depth < kDeepestStack, "each context that is pushed is popped");
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult pop_context(CUcontext* context) {
  *context = &contexts[current_device()];
  --depth;
  return CUDA_SUCCESS;
}

}  // namespace

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "The emulated GPU requires that %s.\n", rule);
  std::abort();
}

Entry::Entry(bool needs_device) : guard_(mutex()) {
  if (needs_device) current_device();
}

HostProgram::HostProgram() { push_context(&contexts[0]); }
HostProgram::~HostProgram() { --depth; }

bool has_current_device() { return depth > 0; }

int current_device() {
  require(has_current_device(), "a device is current");
  return stack[depth - 1]->device;
}

cudaError_t failed(cudaError_t error) { return last_error = error; }

}  // namespace emulator

using namespace emulator;

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "an emulated error";
}

cudaError_t cudaGetDeviceCount(int* count) {
  const Entry entry(false);
  *count = kDevices;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int /*device*/) {
  // With one multiprocessor, the threads of all but small launches stride over their work.
  const std::map<cudaDeviceAttr, int> values = {{cudaDevAttrComputeCapabilityMajor, 7},
                                                {cudaDevAttrComputeCapabilityMinor, 5},
                                                {cudaDevAttrMemoryPoolsSupported, 1},
                                                {cudaDevAttrMultiProcessorCount, 1}};
  *value = values.at(attr);
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* driverStatus) {
  const std::map<std::string, void*> functions = {
      {"cuDeviceGet", reinterpret_cast<void*>(get_device)},
      {"cuDevicePrimaryCtxRetain", reinterpret_cast<void*>(retain_context)},
      {"cuCtxPushCurrent", reinterpret_cast<void*>(push_context)},
      {"cuCtxPopCurrent", reinterpret_cast<void*>(pop_context)}};
  *funcPtr = functions.at(symbol);
  *driverStatus = cudaDriverEntryPointSuccess;
  return cudaSuccess;
}
