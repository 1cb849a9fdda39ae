#include "io/source.hpp"

#include <bit>

#include "core/address_space.hpp"

namespace stw::io {
namespace {

static_assert(std::endian::native == std::endian::little, "files are read as they lie");

Tensor as_read_only(Tensor tensor) {
  Ref<Storage> storage = Storage::wrap(nullptr, tensor.data(), true);
  Tensor view =
      Tensor::over(storage, tensor.data(), tensor.dtype(), tensor.shape(), tensor.strides());
  storage->set_owner({[](void* owned) { Ref<stw_tensor>::adopt(static_cast<stw_tensor*>(owned)); },
                      tensor.leak()});
  return view;
}

template <class Word>
void swap_bytes(const Tensor& tensor) {
  Word* words = tensor.data<Word>();
  for (Word* end = words + tensor.size(); words != end; ++words) {
    *words = static_cast<Word>(__builtin_bswap64(*words) >> (64 - 8 * sizeof(Word)));
  }
}

}  // namespace

std::string Source::text(int64_t offset, int64_t bytes) const {
  std::string result(checked_size(bytes), '\0');
  read(offset, bytes, result.data());
  return result;
}

Tensor Source::tensor(int64_t offset, stw_dtype dtype, const Shape& shape, bool big_endian) const {
  const int64_t width = size_of(dtype);
  if (mapping && (mapping_offset + offset) % width == 0 && (!big_endian || width == 1)) {
    return Tensor::over(mapping, static_cast<char*>(mapping->data()) + mapping_offset + offset,
                        dtype, shape, contiguous_strides(shape));
  }
  Tensor copy = Tensor::allocate(nullptr, dtype, shape);
  read(offset, copy.bytes(), copy.data());
  if (big_endian && width == 2) swap_bytes<uint16_t>(copy);
  if (big_endian && width == 4) swap_bytes<uint32_t>(copy);
  if (big_endian && width == 8) swap_bytes<uint64_t>(copy);
  return read_only ? as_read_only(std::move(copy)) : copy;
}

Tensor Source::integers(int64_t offset, Widened type, const Shape& shape, bool big_endian) const {
  Tensor values = widen(tensor(offset, bits_dtype(type), shape, big_endian), type);
  return read_only && !values.storage().read_only() ? as_read_only(std::move(values)) : values;
}

std::string escaped(std::string_view bytes) {
  constexpr const char* kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~') {
      text += static_cast<char>(byte);
    } else {
      text += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return text;
}

}  // namespace stw::io
