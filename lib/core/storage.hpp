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

// Which rows of which key map a table has, or some indices name. Dropping rows starts another
// generation.
struct alignas(8) Numbering {
  bool contradicts(const Numbering& other) const {
    return map == other.map && generation != other.generation;
  }

  uint32_t map = 0;  // 0 for none
  uint32_t generation : 30 = 0;
  uint32_t is_table : 1 = 0;
  uint32_t replaced : 1 = 0;  // a table with more or fewer rows has taken its place
};

class Storage : public Counted {
 public:
  // How to give back memory that is someone else's.
  struct Owner {
    void (*release)(void* object) = nullptr;
    void* object = nullptr;
  };

  // Works out a storage's contents when they are first needed.
  class Filler {
   public:
    virtual ~Filler() = default;
    virtual void fill(void* data) const = 0;
  };

  // What a higher layer knows of it.
  struct Note {
    virtual ~Note() = default;
  };

  // Up to this much host data lies in the storage object's own block, which saves an allocation.
  static constexpr int64_t kMaxInlineBytes = 896;
  static constexpr size_t kInlineOffset = 128;

  static Ref<Storage> allocate(Stream* stream, int64_t bytes);
  // In an object's block from the cache, with its data from kInlineOffset on.
  static Ref<Storage> create_inline(void* block, size_t object_bytes);
  // Destroys it but for its own block, whose size it returns.
  static size_t dismantle(Storage* storage);
  // Memory from elsewhere. It has no owner at first, so that a failed import releases nothing.
  static Ref<Storage> wrap(Stream* stream, void* data, bool read_only);
  static void destroy(Storage* storage);

  // It stays as it is while the storage is locked, and for good unless the storage is shared.
  void* data() const { return data_; }
  Stream* stream() const { return stream_.get(); }
  bool read_only() const { return read_only_; }
  void set_owner(Owner owner) { owner_ = owner; }

  // Rises with each in-place change that Strewn makes.
  int64_t version() const { return version_.load(std::memory_order_relaxed); }
  void mark_changed() { version_.fetch_add(1, std::memory_order_relaxed); }

  // Whether someone else can write to it, or once could, which the version does not show.
  bool borrowed() const { return borrowed_.load(std::memory_order_relaxed); }
  void mark_borrowed() { borrowed_.store(true, std::memory_order_relaxed); }
  // Counts the arrays of other libraries that lie over it now.
  void add_exports(int32_t count) { exports_.fetch_add(count); }

  // Whether it is or was a parameter's, which a step may be changing.
  bool trained() const { return trained_.load(std::memory_order_relaxed); }
  void mark_trained() { trained_.store(true, std::memory_order_relaxed); }

  Numbering numbering() const { return numbering_.load(std::memory_order_relaxed); }
  void set_numbering(Numbering numbering) {
    numbering_.store(numbering, std::memory_order_relaxed);
  }

  // Whether it is part of a model: a parameter's, or a key map's table.
  bool learns() const { return trained() || numbering().is_table; }

  // It keeps the first that it is given.
  const Note* note() const { return note_.load(std::memory_order_acquire); }
  void set_note(std::unique_ptr<const Note> note) noexcept;

  // Its lock, which is another one once it has begun to share its block, or has left one.
  Guard& guard() {
    Block* block = block_.load(std::memory_order_acquire);
    return block ? block->guard : guard_;
  }

  // Whether its memory lacks its contents, until `fill` puts them there.
  bool is_deferred() const { return deferred_.load(std::memory_order_acquire); }
  void defer(std::unique_ptr<Filler> filler);
  void fill();
  // Calls `use(filler, bytes)`, unless it has been filled. A snapshot has no filler.
  template <class Use>
  void while_deferred(const Use& use) {
    const std::lock_guard guard(Locker::fill_mutex);
    if (is_deferred()) use(filler_.get(), bytes_);
  }

  // Copy on write, in versions.cpp. Storages can be versions of one block of memory. The newest
  // changes it in place, after it has logged the old bytes for the others.

  // With `spare` more bytes, for `extended`.
  static Ref<Storage> allocate_with_spare(Stream* stream, int64_t bytes, int64_t spare);
  // The bytes that a snapshot would share; 0 if someone else can write them, or a write would take
  // them from an address that is known.
  int64_t shareable_bytes() const {
    return exports_.load() > 0 || (stream_ && pinned_) ? 0 : bytes_;
  }
  bool has_versions() const { return block_.load(std::memory_order_acquire) != nullptr; }
  // Whether it has none, and is large enough for them. Copying less costs less than keeping track.
  bool lacks_versions() const { return bytes_ >= (16 << 10) && !has_versions(); }
  void start_versions(int64_t spare = 0);
  // Its address is about to be known outside, so the memory there must last as long as it does.
  void pin() { pinned_ = true; }

  // A new storage with the contents of one that has versions. The keeper of the block keeps its
  // address when either changes. The caller holds this one's lock.
  enum class Keeper : uint8_t { kThis, kNew };
  Ref<Storage> snapshot(Keeper keeper);
  // Likewise one of `bytes`, which keeps the block; or null, if there is no room after this one.
  Ref<Storage> extended(int64_t bytes);

  // Whether it must move to memory of its own before it is written.
  bool must_move() const;
  void move(Context& context);
  // Whether a write must be announced to `preserve`: `width` bytes from each of `starts`.
  bool has_older_versions() const;
  void preserve(std::span<const int64_t> starts, int64_t width);

  // Copies from a snapshot on the host, which needs no lock and is not filled by it.
  void read(int64_t start, int64_t bytes, void* out) const;
  int64_t bytes_read() const;  // by that, so far
  // Likewise, with no copy where nothing has changed. Steps wait for it.
  void visit(int64_t start, int64_t bytes, const std::function<void(const void*)>& use) const;

 private:
  struct Version;
  struct Block final : Counted, Cached {
    static void destroy(Block* block) { delete block; }
    Version* version_of(const Storage* storage) const;

    Guard guard;
    stw_block memory{};
    int64_t bytes = 0;  // that a version can have
    Version* newest = nullptr;
    std::atomic<int64_t> versions{0};
    bool exported = false;  // another library has seen it
    Ref<Block> left;  // the storage's earlier one, for whose guard a caller may still be waiting
    bool left_is_held = false;  // the storage is still a version of that one too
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
  int64_t bytes_ = 0;     // of a block of its own, or of its version of one
  int64_t capacity_ = 0;  // of a block that this storage must free
  Ref<Stream> stream_;
  Owner owner_;
  std::atomic<int64_t> version_{0};
  Guard guard_;
  std::atomic<Block*> block_{nullptr};  // a reference
  std::unique_ptr<Filler> filler_;
  std::atomic<const Note*> note_{nullptr};  // its own
  std::atomic<Numbering> numbering_{};
  std::atomic<int32_t> exports_{0};
  uint16_t object_bytes_;
  std::atomic<bool> borrowed_{false}, trained_{false}, deferred_{false}, pinned_{false};
  bool read_only_ = false;
};

}  // namespace stw
