// Brings tensors into the layouts that kernels take. Nothing here is recorded.
#pragma once

#include <optional>

#include "autograd/saved.hpp"
#include "contract/index_rules.hpp"
#include "core/context.hpp"

namespace stw::ops {

// Copies between tensors of one shape, converting the type.
void copy_elements(Context& context, const Tensor& from, const Tensor& to);
Tensor converted_copy(Context& context, const Tensor& tensor, stw_dtype dtype);
void fill_elements(Context& context, const Tensor& tensor, double value);

// The tensor itself if it is contiguous or null, and otherwise a copy.
inline Tensor contiguous(Context& context, const Tensor& tensor) {
  return !tensor || tensor.is_contiguous() ? tensor
                                           : converted_copy(context, tensor, tensor.dtype());
}

// Likewise, in host memory, from any device.
Tensor contiguous_on_host(const Tensor& tensor, stw_dtype dtype);
// A copy on the context's device of contiguous host values.
Tensor upload(Context& context, stw_dtype dtype, const Shape& shape, const void* values);
// The one element of an integer tensor. Waits for the device.
int64_t read_integer(const Tensor& tensor);
// Likewise for one bool that guards a slow path and is almost always false. The slow path must
// be right either way: a compiled run that once finds the bool true takes that path from then on.
bool rarely_true(Context& context, const Tensor& one_bool);

// A view in which each axis that is broadcast has one place.
Tensor without_repeats(const Tensor& tensor);

// How a gradient rule saves an operand, which may be null. Borrowed memory is copied, since its
// owner may refill it unseen. So a rule that reads a few rows of a table keeps those rows alone.
autograd::Saved keep(Context& context, const Tensor& tensor);

// The one stride that steps through axes [first, last), if there is one.
std::optional<int64_t> merged_stride(const Tensor& tensor, int64_t first, int64_t last);
Strides broadcast_strides(const Tensor& tensor, const Shape& shape, const char* argument);

// A tensor as [outer, rows, width], where the rows are axes [first, last). It holds a copy if the
// strides do not allow that.
class Rows {
 public:
  Rows(Context& context, const Tensor& tensor, int64_t first, int64_t last);
  operator const stw_rows&() const { return rows_; }

  // With no outer axes: the same as a [rows, width] tensor.
  static Tensor matrix(Context& context, const Tensor& tensor, int64_t last);

 private:
  Tensor copy_;
  stw_rows rows_;
};

// The tensor in that form, with the distance between columns, if that needs no copy.
struct StridedRows {
  stw_rows rows;
  int64_t column_stride;
};
std::optional<StridedRows> strided_rows(const Tensor& tensor, int64_t first, int64_t last);

// Indices that name rows from the context's base on, and that may not be negative.
inline stw_index_rule id_rule(const Context& context, const char* name) {
  return {name, context.index_base, STW_INDEX_RAISE, 0, -1};
}

inline stw_indices indices_of(const Tensor& contiguous, int64_t limit, const stw_index_rule& rule) {
  return {contiguous.data(), contiguous.dtype(), contiguous.size(), limit, rule};
}

}  // namespace stw::ops
