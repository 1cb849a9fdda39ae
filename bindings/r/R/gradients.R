# Recording, and the backward pass.

stw_requires_grad <- function(x) .Call(C_tensor_requires_grad, x)

`stw_requires_grad<-` <- function(x, value) {
  .Call(C_tensor_set_requires_grad, x, value)
  x
}

stw_backward <- function(output, output_grad = NULL) {
  invisible(.Call(C_backward, output, output_grad))
}

stw_pending_grad <- function(parameter) .Call(C_pending_grad, parameter)

stw_clear_grad <- function(parameter = NULL) invisible(.Call(C_clear_grad, parameter))

stw_grad <- function(output, inputs, output_grad = NULL, differentiable = FALSE) {
  shaped_like(inputs, .Call(C_grad, output, inputs, output_grad, differentiable))
}

# One result for one tensor, and for a list of them a list with the same names.
shaped_like <- function(tensors, results) {
  if (is_tensor(tensors)) results[[1]] else stats::setNames(results, names(tensors))
}

stw_no_grad <- function(code) with_recording(code, FALSE)

with_recording <- function(code, recording = TRUE) {
  before <- stw_is_recording()
  on.exit(.Call(C_context_set_recording, before))
  .Call(C_context_set_recording, recording)
  code
}

stw_is_recording <- function() .Call(C_context_recording)
