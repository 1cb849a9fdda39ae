#include "autograd/saved.hpp"

#include "core/error.hpp"

namespace stw::autograd {

Saved::Saved(Tensor tensor) {
  if (!tensor) return;
  version_ = tensor.storage().version();
  if (tensor.is_sole_handle()) {
    tensor_ = std::move(tensor);
    return;
  }
  // Use a separate handle: the caller's may later get a history that leads back here, forming a
  // cycle.
  tensor_ = tensor.detached();
  tensor_.set_history(Ref<History>::share(tensor.history()));
}

const Tensor& Saved::get() const {
  if (tensor_ && tensor_.storage().version() != version_) {
    fail(STW_ERROR_AUTOGRAD, "", "a tensor of type ", name_of(tensor_.dtype()), " and shape ",
         tensor_.shape(), " was changed in place after it was saved for a gradient");
  }
  if (tensor_ && tensor_.storage().is_deferred()) tensor_.storage().fill();
  return tensor_;
}

}  // namespace stw::autograd
