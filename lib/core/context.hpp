// The state that operators run under, and the one door through which they launch kernels.
#pragma once

#include "contract/random.h"
#include "core/fault.hpp"
#include "core/registry.hpp"
#include "core/tensor.hpp"
#include "core/tracer.hpp"

namespace stw {

class Context {
 public:
  bool recording = true;
  // Set for the length of a graph's run that trains. Only the runners of nodes read it, to drop out
  // and to update running statistics.
  bool training = false;
  bool deterministic = true;
  int64_t index_base = 0;
  int64_t seed = 0;
  Ref<Stream> stream;  // null on the CPU
  const stw_backend* forced_provider = nullptr;
  const stw_backend* last_provider = &registry::cpu();
  int64_t serial = 0;   // its place among the contexts that the process has made
  int64_t changes = 0;  // its calls that changed a model: steps, writes, new rows and keys
  static inline std::atomic<int64_t> all_changes{0};  // those of all contexts
  Locker* locker = nullptr;   // null in a context that only works on its own tensors
  Tracer* tracer = nullptr;   // if there is one, it takes the launches
  const char* function = "";  // the API call in progress

  // While the call still holds its locks.
  void count_change() {
    ++changes;
    ++all_changes;
  }

  // An operator calls this when it works out a size by anything but sums, multiples, min and max.
  void pin_sizes() const {
    if (tracer) tracer->pin_sizes();
  }

  // Where its launches will run. A context that traces for a device has no stream itself.
  const Stream* device() const { return tracer ? tracer->device() : stream.get(); }

  void begin_operator() { last_provider = cpu_; }

  // Whether memory of `home` is on this context's device. If so, the two streams take turns from
  // now on.
  bool take_up(Stream* home) const {
    if (!same_device(home, stream.get())) return false;
    if (home != stream.get()) stream->take_turns_with(*home);
    return true;
  }

  // Reports a fault that the device holds.
  void synchronize() const {
    if (stream) stream->synchronize();
  }

  Tensor allocate(stw_dtype dtype, const Shape& shape) const {
    if (tracer) return tracer->allocate(dtype, shape);
    Tensor tensor = Tensor::allocate(stream.get(), dtype, shape);
    tensor.storage().guard().assign(locker);
    return tensor;
  }

  // The key of the next random operator's stream. It advances by `advance_seed`, after the launch.
  uint64_t random_key() const { return stw_random_key(seed); }
  void advance_seed() { seed = static_cast<int64_t>(stw_random_bits(random_key(), ~uint64_t{1})); }

#define STW_DECLARE_LAUNCH(name)                                                 \
  void launch(const stw_##name##_args& arguments, const Subject& subject = {}) { \
    launch(STW_KERNEL_##name, &arguments, subject);                              \
  }
  STW_FOR_EACH_KERNEL(STW_DECLARE_LAUNCH)
#undef STW_DECLARE_LAUNCH

  void launch(stw_kernel kernel, const void* arguments, const Subject& subject = {});
  void launch(const stw_chain_args& chain);  // on the CPU

 private:
  const stw_backend& choose_backend(stw_kernel kernel, const void* arguments) const;

  const stw_backend* cpu_ = last_provider;
};

// Sets the recording flag for a scope.
class RecordingScope {
 public:
  RecordingScope(Context& context, bool recording)
      : context_(context), before_(std::exchange(context.recording, recording)) {}
  RecordingScope(const RecordingScope&) = delete;
  RecordingScope& operator=(const RecordingScope&) = delete;
  ~RecordingScope() { context_.recording = before_; }

 private:
  Context& context_;
  bool before_;
};

}  // namespace stw
