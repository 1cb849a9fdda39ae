// What the opaque handles of the C API point to. stw_tensor is in core/tensor.hpp.
#pragma once

#include <memory>

#include "autograd/pending.hpp"
#include "core/context.hpp"
#include "core/error.hpp"
#include "io/archive.hpp"
#include "keys/checkpoint.hpp"
#include "optim/optimizer.hpp"

namespace stw::graph {
class Capture;
}

struct stw_context final : stw::Handle, stw::Context {
  static constexpr auto kTag = stw::HandleTag::kContext;
  explicit stw_context(int64_t place) : Handle(kTag), pending(place) {
    serial = place;
    locker = &own_locker;
  }
  static void destroy(stw_context* context) { delete context; }

  stw::Locker own_locker;
  std::shared_ptr<stw::graph::Capture> capture;  // null unless one is in progress
  stw::autograd::PendingGradients pending;
  stw::Error error;
};

struct stw_archive final : stw::Handle, stw::io::Archive {
  static constexpr auto kTag = stw::HandleTag::kArchive;
  explicit stw_archive(Archive archive) : Handle(kTag), Archive(std::move(archive)) {}
  static void destroy(stw_archive* archive) { delete archive; }

  stw::keys::Checkpoint checkpoint;
};

struct stw_optimizer final : stw::Handle, stw::optim::Optimizer {
  static constexpr auto kTag = stw::HandleTag::kOptimizer;
  stw_optimizer() : Handle(kTag) {}
  static void destroy(stw_optimizer* optimizer) { delete optimizer; }
};

namespace stw::api {

// Whether a handle is not null, and is of the kind that its type says.
template <class Object>
bool is_valid(const Object* handle) {
  return handle && reinterpret_cast<const Handle*>(handle)->tag == Object::kTag;
}

[[noreturn, gnu::cold]] void fail_handle(const void* handle, const char* argument);

template <class Object>
Object& object(Object* handle, const char* argument) {
  if (!is_valid(handle)) fail_handle(handle, argument);
  return *handle;
}

template <class Object>
void retain(Object* handle) {
  if (is_valid(handle)) handle->retain();
}

template <class Object>
void release(Object* handle) {
  if (is_valid(handle) && handle->drop()) Object::destroy(handle);
}

// Retains the handle as a shared_ptr, for the layers that do not know about handles.
template <class Object>
std::shared_ptr<const Object> shared(const Object& handle) {
  handle.retain();
  return {&handle, [](const Object* object) { release(const_cast<Object*>(object)); }};
}

// A pointer that may not be null.
template <class T>
T* required(T* pointer, const char* argument) {
  if (!pointer) fail_handle(nullptr, argument);
  return pointer;
}

}  // namespace stw::api
