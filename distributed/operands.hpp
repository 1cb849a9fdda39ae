// Small conversions between the module's numbers and the library's tensors.
#pragma once

#include "failure.hpp"
#include "job.hpp"

namespace stw::mpi {

// A new reference to a caller's tensor, which may be null.
inline Tensor held(const stw_tensor* tensor) {
  stw_tensor_retain(const_cast<stw_tensor*>(tensor));
  return Tensor::adopt(const_cast<stw_tensor*>(tensor));
}

inline Tensor required(const stw_tensor* tensor, const char* argument) {
  if (stw_tensor_dtype(tensor) == 0)
    fail(STW_ERROR_ARGUMENT, argument, argument, " is null, or no tensor");
  return held(tensor);
}

inline bool is_floating(stw_dtype dtype) { return dtype >= STW_F32 && dtype <= STW_BF16; }

// The type in which values are summed across ranks.
inline stw_dtype sum_type(stw_dtype dtype) {
  return dtype == STW_F16 || dtype == STW_BF16 ? stw_dtype{STW_F32} : dtype;
}

// Positions from 0, as a tensor of indices in the context's index base.
inline Tensor as_indices(const Context& context, std::vector<int64_t> places) {
  const int64_t base = context.index_base();
  for (int64_t& place : places) place += base;
  return strewn::tensor(context, {std::ssize(places)}, places);
}

inline Tensor divided(const Context& context, const Tensor& data, int64_t divisor) {
  if (divisor == 1) return data;
  return strewn::divide(context, data,
                        strewn::full(context, data.dtype(), {}, static_cast<double>(divisor)));
}

// Turns recording on until the end of the scope.
class Recording : strewn::NoGrad {
 public:
  explicit Recording(const Context& context) : NoGrad(context) { context.set_recording(true); }
};

}  // namespace stw::mpi
