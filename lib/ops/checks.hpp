// Checks that many operators make. Each names the argument at fault.
#pragma once

#include <strewn/operators/common.h>

#include "core/error.hpp"
#include "core/tensor.hpp"

namespace stw::ops {

void require_dtype(stw_dtype dtype);
void require_floating(stw_dtype dtype, const char* argument);
void require_numeric(stw_dtype dtype, const char* argument);
void require_index_type(stw_dtype dtype, const char* argument);
void require_type(const Tensor& tensor, stw_dtype dtype, const char* argument);
void require_ndim(const Tensor& tensor, int64_t ndim, const char* argument);
void require_shape(const Tensor& tensor, const Shape& shape, const char* argument);
void require_axes(const Tensor& tensor, const char* argument);  // at least one
void require_count(int64_t count, const char* argument);        // not negative
void require_finite(double value, const char* argument);
void require_within(double value, double low, double high, const char* argument);
void require_among(int64_t value, int64_t first, int64_t last, const char* argument);
// Checks the type and shape, unless the tensor is null.
void require_optional(const Tensor& tensor, stw_dtype dtype, const Shape& shape,
                      const char* argument);

// If `dtype` is an integer type, it must hold the value exactly.
void require_representable(stw_dtype dtype, double value, const char* argument);

void require_reduce(stw_reduce reduce, std::initializer_list<stw_reduce> allowed);

}  // namespace stw::ops
