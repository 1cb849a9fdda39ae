#include "core/storage.hpp"

#include "core/memory.hpp"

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

Ref<Storage> Storage::allocate(Stream* stream, int64_t bytes) {
  Ref<Storage> storage = create(sizeof(Storage), stream);
  bytes = std::max<int64_t>(bytes, 1);
  const stw_block block =
      stream ? stw_block{stream->allocate(bytes), bytes} : memory::allocate(bytes);
  storage->data_ = block.data;
  storage->capacity_ = block.capacity;
  return storage;
}

Ref<Storage> Storage::allocate_with_spare(Stream* stream, int64_t bytes, int64_t spare) {
  Ref<Storage> storage = allocate(stream, bytes + spare);
  storage->spare_start_ = bytes;
  storage->spare_end_ = bytes + spare;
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
  if (capacity_ == 0) return;
  if (stream_) {
    stream_->free(data_, borrowed());
  } else {
    memory::release({data_, capacity_});
  }
}

size_t Storage::dismantle(Storage* storage) {
  const size_t object_bytes = storage->object_bytes_;
  storage->~Storage();
  return object_bytes;
}

void Storage::destroy(Storage* storage) { memory::release_object(storage, dismantle(storage)); }

}  // namespace stw
