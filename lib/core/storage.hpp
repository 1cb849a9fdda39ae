// The memory behind a tensor and its views.
#pragma once

#include <functional>
#include <span>

#include "core/locker.hpp"
#include "core/memory.hpp"
#include "core/ref.hpp"
#include "core/stream.hpp"

namespace stw {

class Context;

// Says which key map numbered the rows of a table, or of a tensor of indices into one. drop_rows
// renumbers the rows and starts a new generation, so stale indices can be detected.
struct alignas(8) Numbering {
  bool contradicts(const Numbering& other) const {
    return map == other.map && generation != other.generation;
  }

  uint32_t map = 0;  // 0 for none
  uint32_t generation : 30 = 0;
  uint32_t is_table : 1 = 0;
  uint32_t replaced : 1 = 0;  // add_rows or drop_rows has made a successor of this table
};

class Storage : public Counted {
 public:
  // The callback that releases memory which someone else owns.
  struct Owner {
    void (*release)(void* object) = nullptr;
    void* object = nullptr;
  };

  // Computes a deferred storage's contents when they are first needed.
  class Filler {
   public:
    virtual ~Filler() = default;
    virtual void fill(void* data) const = 0;
  };

  // Data that a higher layer attaches to a storage. Key maps use it.
  struct Note {
    virtual ~Note() = default;
  };

  // Up to this much host data lies in the storage object's own block, which saves an allocation.
  static constexpr int64_t kMaxInlineBytes = 896;
  static constexpr size_t kInlineOffset = 128;

  // Uninitialised memory on the stream's device, or on the host for a null stream. A result must
  // get its first values on that stream.
  static Ref<Storage> allocate(Stream* stream, int64_t bytes, bool is_result = true);
  // Constructs a storage in a block from the allocator, with its data at kInlineOffset in that
  // block.
  static Ref<Storage> create_inline(void* block, size_t object_bytes);
  // Runs the destructor without freeing the storage object's own block, and returns that block's
  // size.
  static size_t dismantle(Storage* storage);
  // Wraps external memory. Call set_owner afterwards, so that a failed import releases nothing.
  static Ref<Storage> wrap(Stream* stream, void* data, bool read_only);
  static void destroy(Storage* storage);

  // The address is stable while the storage is locked, and for good if it has no snapshots.
  void* data() const { return data_; }
  Stream* stream() const { return stream_.get(); }
  bool read_only() const { return read_only_; }
  const Owner& owner() const { return owner_; }
  void set_owner(Owner owner) { owner_ = owner; }

  // Says that its memory is a read-only mapping of a file.
  void mark_mapped() { mapped_ = true; }
  // If it is, these bytes of it leave the process's resident memory until they are read again.
  void evict(const void* data, int64_t bytes) const;

  // Rises with each in-place change that Strewn makes.
  int64_t version() const { return version_.load(std::memory_order_relaxed); }
  void mark_changed() { version_.fetch_add(1, std::memory_order_relaxed); }

  // Whether code outside Strewn can write to it, or once could. Such writes do not raise the
  // version.
  bool borrowed() const { return borrowed_.load(std::memory_order_relaxed); }
  void mark_borrowed() { borrowed_.store(true, std::memory_order_relaxed); }
  // Counts the live DLPack exports of it.
  void add_exports(int32_t count) { exports_.fetch_add(count); }

  // Whether it is or was a parameter's storage, which an optimizer step may be changing.
  bool trained() const { return trained_.load(std::memory_order_relaxed); }
  void mark_trained() { trained_.store(true, std::memory_order_relaxed); }

  Numbering numbering() const { return numbering_.load(std::memory_order_relaxed); }
  void set_numbering(Numbering numbering) {
    numbering_.store(numbering, std::memory_order_relaxed);
  }

  // Whether it is part of a model: a parameter's, or a key map's table.
  bool learns() const { return trained() || numbering().is_table; }

  // Only the first set_note has any effect.
  const Note* note() const { return note_.load(std::memory_order_acquire); }
  void set_note(std::unique_ptr<const Note> note) noexcept;

  // Its lock. Versions of one block share the block's lock, so the result changes when the storage
  // gets its first version or moves to another block.
  Guard& guard() {
    Block* block = block_.load(std::memory_order_acquire);
    return block ? block->guard : guard_;
  }

  // Whether its memory does not hold its contents yet. `fill` puts them there.
  bool is_deferred() const { return deferred_.load(std::memory_order_acquire); }
  void defer(std::unique_ptr<Filler> filler);
  void fill();
  // Calls `use(filler, bytes)` if it is still deferred. The filler is null for a snapshot.
  template <class Use>
  void while_deferred(const Use& use) {
    const std::lock_guard guard(Locker::fill_mutex);
    if (is_deferred()) use(filler_.get(), bytes_);
  }

  // Copy on write, in versions.cpp. Storages can be versions of one block of memory. The newest
  // changes it in place, after it has logged the old bytes for the others.

  // Allocates a block with `spare` bytes of room at the end, for `extended`.
  static Ref<Storage> allocate_with_spare(Stream* stream, int64_t bytes, int64_t spare);
  // The number of bytes that a snapshot would share. It is 0 if another library can write them, or
  // if they are pinned on a device, where a write would have to move them.
  int64_t shareable_bytes() const {
    return exports_.load() > 0 || (stream_ && pinned_) ? 0 : bytes_;
  }
  bool has_versions() const { return block_.load(std::memory_order_acquire) != nullptr; }
  // Whether it has no versions yet, and is large enough for them to cost less than a plain copy.
  bool lacks_versions() const { return bytes_ >= (16 << 10) && !has_versions(); }
  void start_versions(int64_t spare = 0);
  // Call before giving its address out. That memory then stays allocated for as long as the
  // storage.
  void pin() { pinned_ = true; }

  // `snapshot` gives a new version of a storage that has versions, whose lock the caller holds.
  // `keeper` says which of the two keeps the block's address when either is written.
  enum class Keeper : uint8_t { kThis, kNew };
  Ref<Storage> snapshot(Keeper keeper);
  // A longer version, of `bytes`, which keeps the block's address. Null if the block has no room.
  Ref<Storage> extended(int64_t bytes);

  // Whether it must move to memory of its own before it is written.
  bool must_move() const;
  void move(Context& context);
  // If it has older versions, call `preserve` before a write. That logs the `width` bytes at each
  // of `starts` for them.
  bool has_older_versions() const;
  void preserve(std::span<const int64_t> starts, int64_t width);

  // Copies bytes out of a snapshot on the host. It needs no lock, and leaves the snapshot deferred.
  void read(int64_t start, int64_t bytes, void* out) const;
  int64_t bytes_read() const;  // the total that `read` has copied so far
  // Passes the same bytes to `use`, with no copy if they are unchanged. Writers wait until it
  // returns.
  void visit(int64_t start, int64_t bytes, const std::function<void(const void*)>& use) const;

 private:
  struct Version;
  struct Block final : Counted, Cached {
    static void destroy(Block* block) { delete block; }
    Version* version_of(const Storage* storage) const;

    Guard guard;
    stw_block memory{};
    int64_t bytes = 0;  // the size of the largest version that fits
    Version* newest = nullptr;
    std::atomic<int64_t> versions{0};
    bool exported = false;  // another library has seen it
    // The storage's previous block. It is kept since a caller may still be waiting for its guard.
    Ref<Block> previous;
    bool holds_previous = false;  // the storage is still a version of the previous block too
  };

  Storage(size_t object_bytes, Stream* stream)
      : stream_(Ref<Stream>::share(stream)), object_bytes_(static_cast<uint16_t>(object_bytes)) {}
  static Ref<Storage> create(size_t object_bytes, Stream* stream);
  ~Storage();
  void release(const stw_block& block, bool exported) const noexcept;

  Ref<Storage> add_version(int64_t bytes, Keeper keeper);
  void take_block_of(Storage& other) noexcept;
  void leave(Block& block) noexcept;

  void* data_ = nullptr;
  int64_t bytes_ = 0;     // of its own allocation, or of its version of a block
  int64_t capacity_ = 0;  // of the allocation that this storage must free, or 0
  Ref<Stream> stream_;
  Owner owner_;
  std::atomic<int64_t> version_{0};
  Guard guard_;
  std::atomic<Block*> block_{nullptr};  // holds a reference
  std::unique_ptr<Filler> filler_;
  std::atomic<const Note*> note_{nullptr};  // owned
  std::atomic<Numbering> numbering_{};
  std::atomic<int32_t> exports_{0};
  uint16_t object_bytes_;
  std::atomic<bool> borrowed_{false}, trained_{false}, deferred_{false}, pinned_{false};
  bool read_only_ = false, mapped_ = false;
};

}  // namespace stw
