#include "ops/checks.hpp"

#include <cmath>

namespace stw::ops {

void require_dtype(stw_dtype dtype) {
  if (!is_dtype(dtype)) fail(STW_ERROR_DTYPE, "dtype", "dtype ", dtype, " is no element type");
}

void require_floating(stw_dtype dtype, const char* argument) {
  if (!is_floating(dtype)) {
    fail(STW_ERROR_DTYPE, argument, argument, " is ", name_of(dtype),
         ", and must be f32, f64, f16 or bf16");
  }
}

void require_numeric(stw_dtype dtype, const char* argument) {
  if (dtype == STW_BOOL) fail(STW_ERROR_DTYPE, argument, argument, " is bool, and must be numeric");
}

void require_index_type(stw_dtype dtype, const char* argument) {
  if (!is_index(dtype)) {
    fail(STW_ERROR_DTYPE, argument, argument, " is ", name_of(dtype),
         ", and must be i32, u32 or i64");
  }
}

void require_type(const Tensor& tensor, stw_dtype dtype, const char* argument) {
  if (tensor.dtype() != dtype) {
    fail(STW_ERROR_DTYPE, argument, argument, " is ", name_of(tensor.dtype()), ", and must be ",
         name_of(dtype));
  }
}

void require_ndim(const Tensor& tensor, int64_t ndim, const char* argument) {
  if (tensor.ndim() != ndim) {
    fail(STW_ERROR_SHAPE, argument, argument, " has shape ", tensor.shape(), ", and must be ", ndim,
         "-D");
  }
}

void require_shape(const Tensor& tensor, const Shape& shape, const char* argument) {
  if (tensor.shape() != shape) {
    fail(STW_ERROR_SHAPE, argument, argument, " has shape ", tensor.shape(), ", and must have ",
         shape);
  }
}

void require_axes(const Tensor& tensor, const char* argument) {
  if (tensor.ndim() == 0) {
    fail(STW_ERROR_SHAPE, argument, argument, " has shape [], and must have at least one axis");
  }
}

void require_count(int64_t count, const char* argument) {
  if (count < 0) {
    fail(STW_ERROR_ARGUMENT, argument, argument, " is ", count, ", and must not be negative");
  }
}

void require_finite(double value, const char* argument) {
  if (!std::isfinite(value)) {
    fail(STW_ERROR_ARGUMENT, argument, argument, " is ", value, ", and must be finite");
  }
}

void require_within(double value, double low, double high, const char* argument) {
  if (!(value >= low && value <= high)) {
    fail(STW_ERROR_ARGUMENT, argument, argument, " is ", value, ", outside [", low, ", ", high,
         "]");
  }
}

void require_among(int64_t value, int64_t first, int64_t last, const char* argument) {
  if (value < first || value > last) {
    fail(STW_ERROR_ARGUMENT, argument, argument, " is ", value, ", outside [", first, ", ", last,
         "]");
  }
}

void require_optional(const Tensor& tensor, stw_dtype dtype, const Shape& shape,
                      const char* argument) {
  if (!tensor) return;
  require_type(tensor, dtype, argument);
  require_shape(tensor, shape, argument);
}

void require_representable(stw_dtype dtype, double value, const char* argument) {
  if (is_floating(dtype)) return;
  const bool is_signed = dtype == STW_I8 || dtype == STW_I32 || dtype == STW_I64;
  const int bits = dtype == STW_BOOL ? 1 : static_cast<int>(8 * size_of(dtype)) - is_signed;
  const double end = std::ldexp(1.0, bits);
  if (!(value == std::trunc(value) && value >= (is_signed ? -end : 0) && value < end)) {
    fail(STW_ERROR_ARGUMENT, argument, argument, " is ", value, ", which ", name_of(dtype),
         " cannot hold");
  }
}

void require_reduce(stw_reduce reduce, std::initializer_list<stw_reduce> allowed) {
  if (std::ranges::find(allowed, reduce) != allowed.end()) return;
  static constexpr const char* kNames[] = {"none", "sum", "mean", "prod", "min", "max"};
  std::string names;
  for (const stw_reduce other : allowed) names += join({names.empty() ? "" : ", ", kNames[other]});
  const bool known = reduce >= STW_REDUCE_NONE && reduce <= STW_REDUCE_MAX;
  fail(STW_ERROR_ARGUMENT, "reduce", "reduce is ", known ? Piece(kNames[reduce]) : Piece(reduce),
       ", and must be one of: ", names);
}

}  // namespace stw::ops
