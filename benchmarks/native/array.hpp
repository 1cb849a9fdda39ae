// A NumPy array as harness/jobs.py passes it. Handles would not do: each library has its own.
#pragma once

#include <span>
#include <strewn/strewn.hpp>
#include <vector>

// Contiguous.
struct Array {
  void* data;
  stw_dtype dtype;
  int64_t ndim;
  const int64_t* shape;
};

inline std::vector<strewn::Tensor> copied(const strewn::Context& context,
                                          std::span<const Array> arrays) {
  std::vector<strewn::Tensor> tensors;
  for (const Array& array : arrays) {
    tensors.push_back(
        strewn::tensor(context, array.dtype, {array.shape, array.shape + array.ndim}, array.data));
  }
  return tensors;
}

// Into an array of the tensor's size.
inline void read_into(const strewn::Context& context, const strewn::Tensor& tensor,
                      const Array& array) {
  context.check(
      stw_tensor_read(context.get(), tensor.get(), array.dtype, array.data, tensor.size()));
}
