// An open stream on a device. Storage holds the stream that allocated it, so it outlives contexts.
// Throughout the core, a null stream stands for the host.
#pragma once

#include <string>

#include "contract/backend.h"
#include "core/ref.hpp"

namespace stw {

class Stream : public Counted {
 public:
  // `device` is "name" or "name:number". Gives null for "cpu".
  static Ref<Stream> open(std::string_view device, void* native);
  static void destroy(Stream* stream) { delete stream; }

  const stw_backend& backend() const { return backend_; }
  int64_t device() const { return device_; }
  const std::string& name() const { return name_; }
  void* handle() const { return handle_; }

  void* allocate(int64_t bytes) const;
  void free(void* data) const { backend_.free(handle_, data); }
  void copy(stw_direction direction, void* to, const void* from, int64_t bytes) const;
  void synchronize() const;

 private:
  Stream(const stw_backend& backend, int64_t device, void* native);
  ~Stream() { backend_.close_stream(handle_); }

  const stw_backend& backend_;
  int64_t device_;
  std::string name_;
  void* handle_ = nullptr;
};

inline const char* device_name(const Stream* stream) {
  return stream ? stream->name().c_str() : "cpu";
}

inline bool same_device(const Stream* a, const Stream* b) {
  return a == b || (a && b && &a->backend() == &b->backend() && a->device() == b->device());
}

}  // namespace stw
