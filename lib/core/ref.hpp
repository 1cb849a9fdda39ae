// Intrusive reference counting, so that a handle of the C API is the object's own address.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace stw {

class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;

  void retain() const { references_.fetch_add(1, std::memory_order_relaxed); }
  bool is_unique() const { return references_.load(std::memory_order_acquire) == 1; }

  // Gives up one reference, and returns whether it was the last. A sole owner needs no atomic
  // write.
  bool drop() const {
    return is_unique() || references_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

 protected:
  ~Counted() = default;

 private:
  mutable std::atomic<int64_t> references_{1};
};

// Owns one reference to a Counted type, which frees itself in a static `destroy(T*)`.
template <class T>
class Ref {
 public:
  Ref() = default;
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  static Ref share(T* object) {
    if (object) object->retain();
    return adopt(object);
  }

  Ref(const Ref& other) : object_(other.object_) {
    if (object_) object_->retain();
  }
  Ref(Ref&& other) noexcept : object_(other.leak()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ && object_->drop()) T::destroy(object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

  // Hands the reference to the caller.
  T* leak() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

// Every object behind a C handle starts with a tag, so that a handle of the wrong kind is refused.
enum class HandleTag : uint64_t {
  kContext = 0x7374772e63747874,
  kTensor = 0x7374772e74656e73,
  kGraph = 0x7374772e67727068,
  kOptimizer = 0x7374772e6f707469,
  kArchive = 0x7374772e61726368,
  kKeyMap = 0x7374772e6b657973,
  kTokenizer = 0x7374772e746f6b6e,
  kEmbedder = 0x7374772e656d6264,
  kFastText = 0x7374772e66747874,
  kFit = 0x7374772e66697421,
  kTextClassifier = 0x7374772e636c6173,
  kRecommender = 0x7374772e7265636f,
};

struct Handle : Counted {
  explicit Handle(HandleTag kind) : tag(kind) {}
  const HandleTag tag;
};

}  // namespace stw
