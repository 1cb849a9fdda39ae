#include "models/common/table.hpp"

#include "ops/operators.hpp"
#include "ops/quantized.hpp"

namespace stw::models {

Table::Table(int64_t rows, int64_t width) : width_(width), row_bytes_(width * size_of(STW_F32)) {
  checked_count({rows, width});
  reserve(rows);
  resize(rows);
}

Table::Table(const Tensor& tensor)
    : width_(tensor.shape()[1]),
      bits_(tensor.encoding().bits),
      row_bytes_(bits_ == 0 ? width_ * size_of(STW_F32) : quantized_row_bytes(bits_, width_)),
      bytes_(tensor.stored()) {
  if (width_ == 0) fail_damaged();
}

Tensor Table::gather(const Tensor& rows) const {
  Context host;
  return ops::embedding(host, view(), rows, {});
}

Tensor Table::encode(const Tensor& values) const {
  Context host;
  return bits_ == 0 ? values : ops::quantize_rows(host, values, bits_).stored();
}

Table Table::quantized(int64_t bits) const {
  if (bits_ != 0 && bits == bits_) return *this;
  Context host;
  const Tensor packed = ops::quantize_rows(host, ops::decoded(host, view()), bits);
  return Table(with_encoding(frozen(packed.stored()), packed.encoding()));
}

void Table::write(int64_t row, const Tensor& encoded, int64_t place) noexcept {
  std::copy_n(encoded.data<char>() + place * row_bytes_, row_bytes_, start_of(row));
}

Tensor Table::view() const {
  return with_encoding(bytes_.view(stored_dtype(), stored_shape()), {bits_, width_});
}

Tensor Table::snapshot() const {
  return with_encoding(bytes_.snapshot(stored_dtype(), stored_shape()), {bits_, width_});
}

}  // namespace stw::models
