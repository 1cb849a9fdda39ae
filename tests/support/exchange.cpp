#include "support/exchange.hpp"

#include <stdexcept>

namespace strewn::tests {

Tensor upload(const Context& context, const Array& array) {
  if (array.missing()) return {};
  const int64_t base = array.positions ? stw_context_index_base(context.get()) : 0;
  Values shifted;
  if (base != 0) {
    for (const double value : array.values) shifted.push_back(value + static_cast<double>(base));
  }
  const Bytes bytes = encode(array.dtype, base != 0 ? shifted : array.values);
  return tensor(context, array.dtype, array.shape, static_cast<const void*>(bytes.data()));
}

Bytes read_bytes(const Context& context, const Tensor& source) {
  Bytes bytes(source.size() * stw_dtype_size(source.dtype()));
  if (stw_tensor_read(context.get(), source.get(), source.dtype(), bytes.data(), source.size()) !=
      STW_OK) {
    throw std::runtime_error(stw_error_message(context.get()));
  }
  return bytes;
}

Array download(const Context& context, const Tensor& source) {
  return {source.dtype(), source.shape(), decode(source.dtype(), read_bytes(context, source))};
}

}  // namespace strewn::tests
