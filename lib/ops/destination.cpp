#include "ops/destination.hpp"

#include "autograd/node.hpp"
#include "core/overlap.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"
#include "ops/snapshot.hpp"

namespace stw::ops {

Destination::Destination(const Context& context, const Tensor& out,
                         std::initializer_list<Tensor> inputs)
    : out_(out), direct_(out.is_contiguous()) {
  require_writable(out, "out");
  if (autograd::wants_gradient(context, out)) {
    fail(STW_ERROR_AUTOGRAD, "out", "out requires gradients: turn recording off to write into it");
  }
  for (const Tensor& input : inputs) admit(context, input);
  before_change(out);
}

void Destination::admit(const Context& context, const Tensor& input) {
  if (autograd::wants_gradient(context, input)) {
    fail(STW_ERROR_AUTOGRAD, "out",
         "an input requires gradients, and writing into out is not recorded: turn recording off, "
         "or use the form that returns a new tensor");
  }
  direct_ = direct_ && !overlaps(input, out_);
}

void Destination::require_fit(stw_dtype dtype, const Shape& shape) const {
  require_type(out_, dtype, "out");
  require_shape(out_, shape, "out");
}

void Destination::deliver(Context& context, const Tensor& result) const {
  require_fit(result.dtype(), result.shape());
  if (&result.storage() != &out_.storage()) copy_elements(context, result, out_);
  out_.storage().mark_changed();
}

}  // namespace stw::ops
