// The CUDA backend's entry points. Each makes the device current, since callers may change threads.

#include <cstdio>

#include "cuda/kernels/kernels.hpp"

namespace stw::cuda {
namespace {

template <class Work>
stw_status guarded(stw_fault* fault, const Work& work) {
  thread_local char detail[512];
  try {
    work();
    return STW_OK;
  } catch (const Failure& failure) {
    if (fault) {
      std::snprintf(detail, sizeof detail, "%s", failure.cause.c_str());
      *fault = failure.fault;
      fault->detail = detail;
    }
    return failure.status;
  } catch (const std::bad_alloc&) {
    if (fault) fault->detail = "the host is out of memory";
    return STW_ERROR_MEMORY;
  }
}

template <class Work>
stw_status on_stream(void* handle, stw_fault* fault, const Work& work) {
  return guarded(fault, [&] {
    Stream& stream = *static_cast<Stream*>(handle);
    const Device::Current current(stream.device());
    work(stream);
  });
}

stw_status open_stream(int64_t number, void* native, void** stream, stw_fault* fault) {
  return guarded(fault, [&] {
    const Device& device = Device::open(number);
    const Device::Current current(device);
    *stream = new Stream(device, static_cast<cudaStream_t>(native));
  });
}

// A forked child leaves the parent's streams and memory as they are.
void close_stream(void* handle) {
  on_stream(handle, nullptr, [](Stream& stream) { delete &stream; });
}

void free_block(void* handle, const stw_block* block, stw_bool exported) {
  on_stream(handle, nullptr, [&](Stream& stream) {
    stream.free({block->data, block->capacity}, exported != 0);
  });
}

stw_status allocate(void* handle, int64_t bytes, stw_bool is_result, void** data,
                    stw_fault* fault) {
  return on_stream(handle, fault,
                   [&](Stream& stream) { *data = stream.allocate(bytes, is_result != 0); });
}

stw_status copy(void* handle, stw_direction direction, void* to, const void* from, int64_t bytes,
                stw_fault* fault) {
  return on_stream(handle, fault, [&](Stream& stream) {
    direction == STW_TO_HOST ? stream.download(to, from, bytes) : stream.upload(to, from, bytes);
  });
}

stw_status synchronize(void* handle, stw_fault* fault) {
  return on_stream(handle, fault,
                   [&](Stream& stream) { fault ? stream.synchronize() : stream.drain(); });
}

stw_status follow(void* handle, void* other, stw_fault* fault) {
  return on_stream(handle, fault,
                   [&](Stream& stream) { stream.follow(*static_cast<Stream*>(other)); });
}

stw_status hand_over(void* handle, void* native, stw_fault* fault) {
  return on_stream(handle, fault,
                   [&](Stream& stream) { stream.hand_over(static_cast<cudaStream_t>(native)); });
}

stw_support supports(stw_kernel kernel, const void* arguments) {
  const bool able = kernel == STW_KERNEL_search
                        ? can_run(*static_cast<const stw_search_args*>(arguments))
                        : kernel < STW_KERNEL_search;
  return able ? STW_PREFERRED : STW_UNSUPPORTED;
}

void run_kernel(Stream& stream, const stw_launch& launch) {
  switch (launch.kernel) {
#define STW_RUN_KERNEL(name) \
  case STW_KERNEL_##name:    \
    return run(stream, *static_cast<const stw_##name##_args*>(launch.arguments));
    STW_FOR_EACH_REQUIRED_KERNEL(STW_RUN_KERNEL)
    STW_RUN_KERNEL(search)
#undef STW_RUN_KERNEL
    default:  // `supports` has refused it
      return;
  }
}

stw_status launch_all(void* handle, const stw_launch* launches, int64_t count, stw_fault* fault) {
  return on_stream(handle, fault, [&](Stream& stream) {
    const Stream::Call call(stream, launch_nothing);
    for (std::span rest(launches, static_cast<size_t>(count)); !rest.empty();) {
      call.begin_kernel(rest.front().function);
      const size_t copies = run_leading_copies(stream, rest);
      if (copies == 0) run_kernel(stream, rest.front());
      rest = rest.subspan(std::max<size_t>(copies, 1));
    }
    call.submit();
  });
}

constexpr stw_backend kBackend = {
    .struct_size = sizeof(stw_backend),
    .version = STW_CONTRACT_VERSION,
    .name = "cuda",
    .dlpack_device_type = 2,
    .attach = [](const stw_host*) {},
    .open_stream = open_stream,
    .close_stream = close_stream,
    .allocate = allocate,
    .free = free_block,
    .copy = copy,
    .synchronize = synchronize,
    .follow = follow,
    .hand_over = hand_over,
    .native_stream = [](void* handle) -> void* { return static_cast<Stream*>(handle)->native(); },
    .trim = [] { guarded(nullptr, Device::trim_all); },
    .supports = supports,
    .launch_all = launch_all,
};

}  // namespace
}  // namespace stw::cuda

STW_API const stw_backend* stw_cuda_backend() { return &stw::cuda::kBackend; }
STW_API const stw_backend* stw_backend_entry() { return stw_cuda_backend(); }
