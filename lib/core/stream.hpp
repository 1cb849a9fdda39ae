// An open stream on a device. A storage holds the stream that allocated it, so a stream can outlive
// its context. Throughout the core, a null stream stands for the host.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "contract/backend.h"
#include "core/fault.hpp"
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
  void* native() const { return backend_.native_stream(handle_); }
  int64_t reported_faults() const { return reported_faults_; }

  // As in the contract.
  void* allocate(int64_t bytes, bool is_result);
  // Exported memory may still be in use on any stream of the device.
  void free(const stw_block& block, bool exported) noexcept;
  void copy(stw_direction direction, void* to, const void* from, int64_t bytes);
  bool supports(stw_kernel kernel, const void* arguments) const {
    return backend_.supports(kernel, arguments) != STW_UNSUPPORTED;
  }
  void launch(std::span<const stw_launch> launches, const Subject& subject = {});
  // Makes another library's stream, unless it is null, wait for the work so far.
  void hand_over(void* native);
  void synchronize();
  // Waits for queued work, and leaves any fault for the next `synchronize` to report.
  void drain() noexcept;

  // From now on, the two streams and all that are linked to either run their work in call order. So
  // a tensor can pass between contexts on a device as it does on the CPU.
  void take_turns_with(Stream& other);

 private:
  struct Turns;

  Stream(const stw_backend& backend, int64_t device, void* native);
  ~Stream();

  template <class Work>
  void in_turn(const Work& work, const Subject& subject = {});
  stw_status take_turn(stw_fault& fault);
  Turns& turns();

  const stw_backend& backend_;
  int64_t device_;
  std::string name_;
  void* handle_ = nullptr;
  std::atomic<int64_t> reported_faults_{0};
  std::shared_ptr<Turns> turns_;
  std::atomic<bool> takes_turns_{false};
};

inline const char* device_name(const Stream* stream) {
  return stream ? stream->name().c_str() : "cpu";
}

inline bool same_device(const Stream* a, const Stream* b) {
  return a == b || (a && b && &a->backend() == &b->backend() && a->device() == b->device());
}

}  // namespace stw
