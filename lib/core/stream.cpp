#include "core/stream.hpp"

#include <charconv>

#include "core/error.hpp"
#include "core/fault.hpp"
#include "core/registry.hpp"

namespace stw {
namespace {

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  stw_fault fault{};
  if (const stw_status status = function(arguments..., &fault)) fail_for(status, fault);
}

}  // namespace

Ref<Stream> Stream::open(std::string_view device, void* native) {
  const std::string_view name = device.substr(0, device.find(':'));
  uint32_t number = 0;
  if (name.size() < device.size()) {
    const char* end = device.data() + device.size();
    const auto parsed = std::from_chars(device.data() + name.size() + 1, end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end) {
      fail(STW_ERROR_ARGUMENT, "device", "device \"", device, "\" must be a name or name:number");
    }
  }
  if (name == "cpu" && number == 0) return {};
  const stw_backend& backend = registry::find(name);
  if (!registry::is_device(backend)) {
    fail(STW_ERROR_BACKEND, "device", "\"", device, "\" is no device: it works on host memory");
  }
  return Ref<Stream>::adopt(new Stream(backend, number, native));
}

Stream::Stream(const stw_backend& backend, int64_t device, void* native)
    : backend_(backend), device_(device), name_(join({backend.name, ":", device})) {
  call(backend_.open_stream, device, native, &handle_);
}

void* Stream::allocate(int64_t bytes) const {
  void* data = nullptr;
  call(backend_.allocate, handle_, bytes, &data);
  return data;
}

void Stream::copy(stw_direction direction, void* to, const void* from, int64_t bytes) const {
  call(backend_.copy, handle_, direction, to, from, bytes);
}

void Stream::synchronize() const { call(backend_.synchronize, handle_); }

}  // namespace stw
