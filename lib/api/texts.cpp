#include "api/texts.hpp"

#include "core/address_space.hpp"
#include "ops/checks.hpp"
#include "ops/operators.hpp"

namespace stw::api {

text::Texts texts_of(Arguments read, const stw_tensor* texts, const stw_tensor* lengths,
                     const char* name, const char* lengths_name) {
  return with_lengths<text::Texts>(read, texts, lengths, name, lengths_name);
}

std::string_view bytes_of(const void* bytes, int64_t size) {
  ops::require_count(size, "size");
  if (size > 0) required(bytes, "bytes");
  return {static_cast<const char*>(bytes), checked_size(size)};
}

Tensor on_device(Context& context, Tensor result) {
  return context.stream ? ops::transfer(context, result) : std::move(result);
}

}  // namespace stw::api
