// Where a result goes: into a new tensor, or into the caller's for an `_into` form.
#pragma once

#include "core/context.hpp"

namespace stw::ops {

class Destination {
 public:
  Destination() = default;
  Destination(const Context& context, const Tensor& out, std::initializer_list<Tensor> inputs);

  // Throws for an input that needs a gradient, and notes whether it overlaps the caller's tensor.
  void admit(const Context& context, const Tensor& input);

  // A contiguous tensor for a kernel to write.
  Tensor open(Context& context, stw_dtype dtype, const Shape& shape) const {
    if (out_) require_fit(dtype, shape);
    return direct_ ? out_ : context.allocate(dtype, shape);
  }

  // Whether `open` gives the caller's own tensor. A kernel must then check all indices before it
  // writes.
  bool is_direct() const { return direct_; }

  // Makes the caller's tensor hold `result`.
  void deliver(Context& context, const Tensor& result) const;

 private:
  void require_fit(stw_dtype dtype, const Shape& shape) const;

  Tensor out_;
  bool direct_ = false;
};

}  // namespace stw::ops
