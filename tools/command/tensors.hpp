// Small facts about tensors.
#pragma once

#include <strewn/strewn.hpp>

namespace command {

inline bool is_floating(stw_dtype dtype) {
  return dtype == STW_F32 || dtype == STW_F64 || dtype == STW_F16 || dtype == STW_BF16;
}

inline int64_t bytes_of(const strewn::Tensor& tensor) {
  return tensor.size() * stw_dtype_size(tensor.dtype());
}

}  // namespace command
