// A tensor saved for the backward pass. It detects a later in-place change.
#pragma once

#include "core/tensor.hpp"

namespace stw::autograd {

class Saved {
 public:
  Saved() = default;
  // Keeps the tensor's history as it is now. It may be null.
  Saved(Tensor tensor);

  explicit operator bool() const { return static_cast<bool>(tensor_); }
  // Throws an Error if the tensor has changed.
  const Tensor& get() const;

 private:
  Tensor tensor_;
  int64_t version_ = 0;
};

}  // namespace stw::autograd
