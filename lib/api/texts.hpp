// Texts as arguments, and the handles of what reads them.
#pragma once

#include "api/call.hpp"
#include "text/texts.hpp"

namespace stw::api {

// A handle to an object that never changes.
template <class Self, class Object, HandleTag kKind>
struct SharedHandle : Handle {
  static constexpr auto kTag = kKind;

  static Ref<Self> of(std::shared_ptr<const Object> shared) {
    Ref<Self> handle = Ref<Self>::adopt(new Self);
    handle->object = std::move(shared);
    return handle;
  }
  static void destroy(Self* handle) { delete handle; }

  std::shared_ptr<const Object> object;

 private:
  friend Self;
  SharedHandle() : Handle(kTag) {}
};

// A column of texts or of ids, from its values and their lengths, which may be null.
template <class Column>
Column with_lengths(Arguments read, const stw_tensor* values, const stw_tensor* lengths,
                    const char* name, const char* lengths_name) {
  const auto given = read.foreign(values, name);
  const Tensor sizes = lengths ? Tensor(read.foreign(lengths, lengths_name)) : Tensor();
  Access access(read.context());
  access.read(given).read(sizes).lock();
  return {given, sizes, name, lengths_name, read.context().index_base};
}

text::Texts texts_of(Arguments read, const stw_tensor* texts, const stw_tensor* lengths,
                     const char* name = "texts", const char* lengths_name = "lengths");

// The caller's bytes of a file.
std::string_view bytes_of(const void* bytes, int64_t size);

// A result that was made in host memory, on the context's device.
Tensor on_device(Context& context, Tensor result);
template <size_t kCount>
std::array<Tensor, kCount> on_device(Context& context, std::array<Tensor, kCount> results) {
  for (Tensor& result : results) result = on_device(context, std::move(result));
  return results;
}

}  // namespace stw::api
