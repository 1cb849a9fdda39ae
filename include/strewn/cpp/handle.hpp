// One counted reference to an object of the C API.
#pragma once

#include <utility>

namespace strewn::detail {

template <class Object, void (*retain)(Object*), void (*release)(Object*)>
class Handle {
 public:
  Handle() = default;
  Handle(const Handle& other) noexcept : object_(other.object_) {
    if (object_ != nullptr) retain(object_);
  }
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() { release(object_); }

  Object* get() const noexcept { return object_; }
  // Where a C call writes its output. The handle must still be null.
  Object** output() noexcept { return &object_; }

 private:
  Object* object_ = nullptr;
};

}  // namespace strewn::detail
