// The memory behind a tensor and its views.
#pragma once

#include "core/ref.hpp"
#include "core/stream.hpp"

namespace stw {

class Storage : public Counted {
 public:
  // How to give back memory that is someone else's.
  struct Owner {
    void (*release)(void* object) = nullptr;
    void* object = nullptr;
  };

  // Up to this much host data lies in the storage object's own block, which saves an allocation.
  static constexpr int64_t kMostInlineBytes = 896;
  static constexpr size_t kInlineOffset = 128;

  static Ref<Storage> allocate(Stream* stream, int64_t bytes);
  // In an object's block from the cache, with its data from kInlineOffset on.
  static Ref<Storage> create_inline(void* block, size_t object_bytes);
  // Destroys it but for its own block, whose size it returns.
  static size_t dismantle(Storage* storage);
  // Memory from elsewhere. It has no owner at first, so that a failed import releases nothing.
  static Ref<Storage> wrap(Stream* stream, void* data, bool read_only);
  // With `spare` more bytes after those, which `claim` hands out.
  static Ref<Storage> allocate_with_spare(Stream* stream, int64_t bytes, int64_t spare);
  static void destroy(Storage* storage);

  void* data() const { return data_; }
  Stream* stream() const { return stream_.get(); }
  bool read_only() const { return read_only_; }
  void set_owner(Owner owner) { owner_ = owner; }

  // Rises with each in-place change that Strewn makes.
  int64_t version() const { return version_.load(std::memory_order_relaxed); }
  void mark_changed() { version_.fetch_add(1, std::memory_order_relaxed); }

  // Whether someone else can write to it, which the version does not show.
  bool borrowed() const { return borrowed_.load(std::memory_order_relaxed); }
  void mark_borrowed() { borrowed_.store(true, std::memory_order_relaxed); }

  // Takes bytes [used, wanted), if they are spare. Of two tensors that end at `used`, one succeeds.
  bool claim(int64_t used, int64_t wanted) {
    return wanted <= spare_end_ && spare_start_.compare_exchange_strong(used, wanted);
  }

 private:
  Storage(size_t object_bytes, Stream* stream)
      : stream_(Ref<Stream>::share(stream)), object_bytes_(object_bytes) {}
  static Ref<Storage> create(size_t object_bytes, Stream* stream);
  ~Storage();

  void* data_ = nullptr;
  int64_t capacity_ = 0;  // of a block that this storage must free
  Ref<Stream> stream_;
  Owner owner_;
  size_t object_bytes_;
  std::atomic<int64_t> spare_start_{-1};
  int64_t spare_end_ = -1;
  std::atomic<int64_t> version_{0};
  std::atomic<bool> borrowed_{false};
  bool read_only_ = false;
};

}  // namespace stw
