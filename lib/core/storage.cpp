#include "core/storage.hpp"

#include "core/memory.hpp"

namespace stw {
namespace {

// Small host data lies in the storage object's own block, which saves an allocation.
constexpr int64_t kMostInlineBytes = 896;
constexpr size_t kInlineOffset = (sizeof(Storage) + 63) / 64 * 64;

}  // namespace

Ref<Storage> Storage::create(size_t object_bytes, Stream* stream) {
  return Ref<Storage>::adopt(new (memory::allocate_object(object_bytes))
                                 Storage(object_bytes, stream));
}

Ref<Storage> Storage::allocate(Stream* stream, int64_t bytes) {
  if (!stream && bytes <= kMostInlineBytes) {
    Ref<Storage> storage = create(kInlineOffset + static_cast<size_t>(bytes), nullptr);
    storage->data_ = reinterpret_cast<char*>(storage.get()) + kInlineOffset;
    return storage;
  }
  Ref<Storage> storage = create(sizeof(Storage), stream);
  bytes = std::max<int64_t>(bytes, 1);
  const stw_block block =
      stream ? stw_block{stream->allocate(bytes), bytes} : memory::allocate(bytes);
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
  if (owner_.release) owner_.release(owner_.object);
  if (capacity_ == 0) return;
  if (stream_) {
    stream_->free(data_);
  } else {
    memory::release({data_, capacity_});
  }
}

void Storage::destroy(Storage* storage) {
  const size_t object_bytes = storage->object_bytes_;
  storage->~Storage();
  memory::release_object(storage, object_bytes);
}

}  // namespace stw
