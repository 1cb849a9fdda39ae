# Contexts, and the settings of the one in use.

stw_context <- function(device = "cpu", stream = NULL) {
  context <- .Call(C_context_create)
  stw_with_context(context, stw_set_device(device, stream))
  context
}

stw_with_context <- function(context, code) {
  outer <- .Call(C_enter_context, context)
  on.exit(.Call(C_leave_context, outer))
  code
}

stw_with_seed <- function(seed, code) {
  outer_seed <- .Call(C_context_seed)
  .Call(C_context_set_seed, seed)
  was_pinned <- .Call(C_pin_seed, TRUE)
  on.exit({
    .Call(C_pin_seed, was_pinned)
    .Call(C_context_set_seed, outer_seed)
  })
  code
}

stw_device <- function(x = NULL) {
  if (is.null(x)) .Call(C_context_device) else .Call(C_tensor_device, x)
}

stw_set_device <- function(device, stream = NULL) {
  changed(stw_device(), .Call(C_context_set_device, device, stream))
}

stw_stream <- function() .Call(C_context_stream)

stw_synchronize <- function() invisible(.Call(C_context_synchronize))

stw_deterministic <- function() .Call(C_context_deterministic)

stw_set_deterministic <- function(deterministic) {
  changed(stw_deterministic(), .Call(C_context_set_deterministic, deterministic))
}

stw_set_provider <- function(provider) invisible(.Call(C_context_set_provider, provider))

stw_last_provider <- function() .Call(C_context_last_provider)

# Like `options`, a setter gives the setting as it was.
changed <- function(before, change) {
  force(before)
  force(change)
  invisible(before)
}
