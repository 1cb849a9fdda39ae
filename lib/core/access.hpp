// The scoped reader-writer locks of a call, so that no call sees half of an optimizer step.
//
//   Access access(context);
//   access.read(ids).write(table).lock();
//
// To avoid deadlock, a call takes its locks in this order, and those of one line all at once:
//   1. an optimizer, and the turn to change a key map
//   2. pending gradients, or a graph's plan
//   3. tensors
//   4. a key map's keys
#pragma once

#include "core/context.hpp"

namespace stw {

class Access {
 public:
  explicit Access(Context& context)
      : context_(context), locker_(*context.locker), first_(locker_.size()) {}
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access() {
    locker_.unlock(first_);
    locker_.pop(first_);
  }

  // Null tensors are ignored. Each argument must outlive the Access.
  Access& read(const Tensor& tensor) { return tensor ? add(tensor.storage(), kRead) : *this; }
  Access& read(Storage& storage) { return add(storage, kRead); }
  Access& read(std::span<const Tensor> tensors);
  Access& write(const Tensor& tensor) { return tensor ? add(tensor.storage(), kWrite) : *this; }
  // For reading the tensor and taking a snapshot of it.
  Access& share(const Tensor& tensor);

  Access& read(const Guard& guard) { return add(guard, false); }
  Access& write(const Guard& guard) { return add(guard, true); }

  // Waits for all the locks. Then deferred storages have been filled, and those to be written are
  // safe to write. Throws if a key map's rows and a table are from different sides of a drop_rows.
  void lock();

 private:
  enum Use : uint8_t { kRead, kWrite, kShare };

  // A claim's note is its storage's address, with the use in its low bits.
  Access& add(Storage& storage, Use use) {
    Locker::Claim& claim = locker_.push();
    claim.note = reinterpret_cast<uintptr_t>(&storage) | use;
    claim.set(storage.guard(), use == kWrite);
    return *this;
  }
  Access& add(const Guard& guard, bool write);
  static void update_guard(Locker::Claim& claim);
  bool will_write(const Guard* guard) const;
  void prepare_storages();

  Context& context_;
  Locker& locker_;
  const size_t first_;
};

void require_same_rows(Numbering rows, Numbering table);

}  // namespace stw
