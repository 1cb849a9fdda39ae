// Storages that are versions of one block of memory: snapshots, and a table from before it grew.
//
// A version reads the block through its own undo log and those of all newer versions, so each write
// is logged only once, for the second newest. Until the first write they all read the block
// directly, under one lock. Devices have no logs: there the writer moves to a copy instead.

#include <algorithm>

#include "core/context.hpp"
#include "core/undo_log.hpp"

namespace stw {

struct Storage::Version : Cached {
  explicit Version(int64_t bytes) : log(bytes) {}

  Storage* storage = nullptr;  // null if only its log is left
  Version* older = nullptr;
  Version* newer = nullptr;
  UndoLog log;
  mutable int64_t bytes_read = 0;
};

Storage::Version* Storage::Block::version_of(const Storage* storage) const {
  Version* version = newest;
  while (version->storage != storage) version = version->older;
  return version;
}

void Storage::start_versions(int64_t spare) {
  auto version = std::make_unique<Version>(bytes_);
  auto* block = new Block;
  const std::lock_guard guard(Locker::versions_mutex);
  version->storage = this;
  block->memory = {data_, std::exchange(capacity_, 0)};
  block->bytes = bytes_ + spare;
  block->newest = version.release();
  block->versions = 1;
  block_ = block;
}

Ref<Storage> Storage::allocate_with_spare(Stream* stream, int64_t bytes, int64_t spare) {
  Ref<Storage> storage = allocate(stream, bytes + spare, false);
  storage->bytes_ = bytes;
  storage->start_versions(spare);
  return storage;
}

Ref<Storage> Storage::add_version(int64_t bytes, Keeper keeper) {
  Ref<Storage> added = create(sizeof(Storage), stream());
  auto version = std::make_unique<Version>(bytes);
  Block& block = *block_;
  const std::lock_guard guard(Locker::versions_mutex);
  Version* own = block.version_of(this);
  const bool as_newest = keeper == Keeper::kNew && own == block.newest;
  if (bytes > bytes_ && !as_newest) return {};

  version->storage = added.get();
  version->older = as_newest ? own : own->older;
  version->newer = as_newest ? nullptr : own;
  if (version->older) version->older->newer = version.get();
  (as_newest ? block.newest : own->older) = version.release();
  ++block.versions;
  added->data_ = data_;
  added->bytes_ = bytes;
  added->block_ = Ref<Block>::share(&block).leak();
  return added;
}

Ref<Storage> Storage::snapshot(Keeper keeper) { return add_version(bytes_, keeper); }

Ref<Storage> Storage::extended(int64_t bytes) {
  const Block* block = block_;
  if (!block || bytes > block->bytes || exports_ > 0) return {};
  return add_version(bytes, Keeper::kNew);
}

// Removes this storage's version from the block. It frees memory only after releasing the mutex,
// which optimizer steps wait for.
void Storage::leave(Block& block) noexcept {
  std::unique_lock guard(Locker::versions_mutex);
  Version* own = block.version_of(this);
  own->storage = nullptr;
  block.exported |= borrowed();
  Version* older = own->older;
  while (older && !older->storage) older = older->older;
  try {
    if (older) own->older->log.absorb(own->log);
  } catch (const std::exception&) {
    return;  // out of memory: keep the version in the list, since older ones need its log
  }

  // If this was the oldest live version, the dead versions on either side of it are removed too.
  Version* first = own;
  Version* last = own;
  while (!older && first->older) first = first->older;
  while (!older && last->newer && !last->newer->storage) last = last->newer;
  if (first->older) first->older->newer = last->newer;
  (last->newer ? last->newer->older : block.newest) = first->older;
  last->newer = nullptr;
  for (const Version* gone = first; gone; gone = gone->newer) --block.versions;
  const bool empty = !block.newest;
  guard.unlock();

  while (first) delete std::exchange(first, first->newer);
  if (empty) release(block.memory, block.exported);
}

// Moves this storage to the block of `other`, which must be new and have no other versions.
void Storage::take_block_of(Storage& other) noexcept {
  Block* old = block_;
  Block* block = other.block_.exchange(nullptr);
  block->previous = Ref<Block>::adopt(old);
  block->newest->storage = this;
  {
    const std::lock_guard guard(Locker::versions_mutex);
    data_ = other.data_;
    block_ = block;
    deferred_ = false;
  }
  block->holds_previous = pinned_;
  if (!block->holds_previous) leave(*old);
}

bool Storage::has_older_versions() const {
  const Block* block = block_;
  return block && block->versions > 1;
}

bool Storage::must_move() const {
  if (!has_older_versions()) return false;
  const std::lock_guard guard(Locker::versions_mutex);
  return stream_ || block_.load()->newest->storage != this;
}

void Storage::move(Context& context) {
  Context mover;
  mover.stream = context.take_up(stream()) ? context.stream : stream_;
  mover.synchronize();  // after an unreported fault, a device would skip the copy
  const Ref<Storage> own = allocate_with_spare(stream(), bytes_, block_.load()->bytes - bytes_);
  const int64_t stride = 1;
  mover.launch(stw_copy_args{1, &bytes_, {data_, STW_U8, &stride}, {own->data_, STW_U8, &stride}});
  take_block_of(*own);
}

void Storage::preserve(std::span<const int64_t> starts, int64_t width) {
  const std::lock_guard guard(Locker::versions_mutex);
  Version* previous = block_.load()->newest->older;
  if (!previous) return;
  for (const int64_t start : starts)
    previous->log.keep(static_cast<const char*>(data_), start, start + width);
  for (const Version* version = previous; version; version = version->older) {
    Storage* storage = version->storage;
    // Skip a storage that is destroyed, or has moved to another block.
    if (!storage || storage->block_ != block_) continue;
    if (storage->deferred_.exchange(true)) break;  // all older ones are deferred already
  }
}

void Storage::read(int64_t start, int64_t bytes, void* out) const {
  // Bounds how long a step waits for a reader.
  constexpr int64_t kBytesInOneTurn = 16 * UndoLog::kPageBytes;
  for (int64_t begin = start; begin < start + bytes; begin += kBytesInOneTurn) {
    const int64_t end = std::min(begin + kBytesInOneTurn, start + bytes);
    char* to = static_cast<char*>(out) + (begin - start);
    const std::lock_guard guard(Locker::versions_mutex);
    const Version* own = has_versions() ? block_.load()->version_of(this) : nullptr;
    if (own) own->bytes_read += end - begin;
    for (int64_t page = begin / UndoLog::kPageBytes; page * UndoLog::kPageBytes < end; ++page) {
      uint64_t blocks = UndoLog::blocks_of(page, begin, end);
      for (const Version* version = own; version && blocks != 0; version = version->newer)
        blocks = version->log.restore(page, blocks, begin, end, to);
      UndoLog::for_each_run(page, blocks, [&](int64_t first, int64_t last) {
        first = std::max(first, begin);
        std::copy_n(static_cast<const char*>(data_) + first, std::min(last, end) - first,
                    to + (first - begin));
      });
    }
  }
}

int64_t Storage::bytes_read() const {
  const std::lock_guard guard(Locker::versions_mutex);
  return block_.load()->version_of(this)->bytes_read;
}

void Storage::visit(int64_t start, int64_t bytes,
                    const std::function<void(const void*)>& use) const {
  {
    const std::lock_guard guard(Locker::versions_mutex);
    if (!is_deferred()) return use(static_cast<const char*>(data_) + start);
  }
  const Ref<Storage> copy = allocate(nullptr, bytes);
  read(start, bytes, copy->data_);
  use(copy->data_);
}

}  // namespace stw
