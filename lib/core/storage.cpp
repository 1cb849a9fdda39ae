#include "core/storage.hpp"

#include "core/memory.hpp"
#include "core/system/files.hpp"

namespace stw {

static_assert(sizeof(Storage) <= Storage::kInlineOffset);

Ref<Storage> Storage::create(size_t object_bytes, Stream* stream) {
  return Ref<Storage>::adopt(new (memory::allocate_object(object_bytes))
                                 Storage(object_bytes, stream));
}

Ref<Storage> Storage::create_inline(void* block, size_t object_bytes) {
  auto* storage = new (block) Storage(object_bytes, nullptr);
  storage->data_ = static_cast<char*>(block) + kInlineOffset;
  return Ref<Storage>::adopt(storage);
}

Ref<Storage> Storage::allocate(Stream* stream, int64_t bytes, bool is_result) {
  Ref<Storage> storage = create(sizeof(Storage), stream);
  storage->bytes_ = bytes;
  bytes = std::max<int64_t>(bytes, 1);
  const stw_block block =
      stream ? stw_block{stream->allocate(bytes, is_result && storage->bytes_ > 0), bytes}
             : memory::allocate(bytes);
  storage->data_ = block.data;
  storage->capacity_ = block.capacity;
  return storage;
}

Ref<Storage> Storage::wrap(Stream* stream, void* data, bool read_only) {
  Ref<Storage> storage = create(sizeof(Storage), stream);
  storage->data_ = data;
  storage->read_only_ = read_only;
  return storage;
}

Storage::~Storage() {
  if (owner_.release) {
    if (stream_) stream_->drain();  // the owner may reuse the memory at once
    owner_.release(owner_.object);
  }
  delete note_.load(std::memory_order_relaxed);
  if (capacity_ != 0) release({data_, capacity_}, borrowed());
  const auto block = Ref<Block>::adopt(block_.load(std::memory_order_relaxed));
  if (!block) return;
  leave(*block);
  for (const Block* later = block.get(); later->previous; later = later->previous.get()) {
    if (later->holds_previous) leave(*later->previous);
  }
}

void Storage::release(const stw_block& block, bool exported) const noexcept {
  stream_ ? stream_->free(block, exported) : memory::release(block);
}

void Storage::set_note(std::unique_ptr<const Note> note) noexcept {
  const Note *none = nullptr, *given = note.release();
  if (!note_.compare_exchange_strong(none, given)) delete given;
}

void Storage::defer(std::unique_ptr<Filler> filler) {
  filler_ = std::move(filler);
  deferred_ = true;
}

void Storage::fill() {
  const std::lock_guard guard(Locker::fill_mutex);
  if (!is_deferred()) return;
  if (filler_) {
    filler_->fill(data_);
    filler_.reset();
    deferred_ = false;
    return;
  }
  const Ref<Storage> own = allocate_with_spare(nullptr, bytes_, 0);
  read(0, bytes_, own->data_);
  take_block_of(*own);
}

size_t Storage::dismantle(Storage* storage) {
  const size_t object_bytes = storage->object_bytes_;
  storage->~Storage();
  return object_bytes;
}

void Storage::evict(const void* data, int64_t bytes) const {
  if (mapped_) system::evict(data, static_cast<size_t>(bytes));
}

void Storage::destroy(Storage* storage) { memory::release_object(storage, dismantle(storage)); }

}  // namespace stw
