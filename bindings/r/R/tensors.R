# Tensors: making them, their properties, and turning them into R's values.

stw_tensor <- function(data, dtype = NULL, requires_grad = FALSE) {
  tensor <- if (!is_tensor(data)) {
    as_tensor(data, dtype %||% if (is_plain_double(data)) "f32", "tensor", "data")
  } else if (is.null(dtype)) {
    stw_copy(stw_detach(data))
  } else {
    stw_cast(stw_detach(data), dtype)
  }
  if (!isFALSE(requires_grad)) stw_requires_grad(tensor) <- requires_grad
  tensor
}

`%||%` <- function(value, otherwise) if (is.null(value)) otherwise else value

is_tensor <- function(x) inherits(x, "stw_tensor")

is_plain_double <- function(x) is.double(x) && !inherits(x, "integer64")

is_floating <- function(dtype) dtype %in% c("f32", "f64", "f16", "bf16")

# R's values as `dtype`, or as their own type for NULL. A tensor stays as it is. With `scalar`, one
# number has no axes.
as_tensor <- function(value, dtype, operation, argument, scalar = FALSE) {
  .Call(C_as_tensor, value, dtype, scalar, operation, argument)
}

shape_of <- function(x) .Call(C_tensor_shape, x)

# For checks and messages. Unlike dim() and length(), these fix no size in a capture.
peeked_shape <- function(x) if (is_tensor(x)) .Call(C_tensor_peek_shape, x) else dim(x)

peeked_length <- function(x) if (is_tensor(x)) prod(peeked_shape(x)) else length(x)

# A capture fixes this size alone.
extent_of <- function(x, axis) if (is_tensor(x)) .Call(C_tensor_extent, x, axis - 1L) else dim(x)[axis]

axis_count <- function(x) .Call(C_tensor_ndim, x)

stw_dtype <- function(x) .Call(C_tensor_dtype, x)

stw_strides <- function(x) .Call(C_tensor_strides, x)

stw_is_read_only <- function(x) .Call(C_tensor_is_read_only, x)

stw_quantization <- function(x) {
  bits <- .Call(C_tensor_quantized_bits, x)
  if (bits > 0) c(bits = bits, width = .Call(C_tensor_quantized_width, x))
}

decoded_dtype <- function(x) if (is.null(stw_quantization(x))) stw_dtype(x) else "f32"

stw_to_dlpack <- function(x, legacy = FALSE) .Call(C_tensor_to_dlpack, x, legacy)

stw_from_dlpack <- function(pointer) .Call(C_tensor_from_dlpack, pointer)

dim.stw_tensor <- function(x) if (axis_count(x) > 0) shape_of(x)

length.stw_tensor <- function(x) .Call(C_tensor_size, x)

as.vector.stw_tensor <- function(x, mode = "any") as.vector(.Call(C_read_values, x), mode)

as.double.stw_tensor <- function(x, ...) as.double(.Call(C_read_values, x))

as.integer.stw_tensor <- function(x, ...) as.integer(.Call(C_read_values, x))

as.logical.stw_tensor <- function(x, ...) as.logical(.Call(C_read_values, x))

as.raw.stw_tensor <- function(x) {
  if (stw_dtype(x) == "u8") .Call(C_read_bytes, x) else as.raw(.Call(C_read_values, x))
}

as.character.stw_tensor <- function(x, ...) {
  if (stw_dtype(x) == "i64") .Call(C_read_digits, x) else as.character(.Call(C_read_values, x))
}

as.array.stw_tensor <- function(x, ...) {
  values <- .Call(C_read_values, x)
  dim(values) <- dim(x) %||% 1L
  values
}

as.matrix.stw_tensor <- function(x, ...) as.matrix(as.array(x))

all.equal.stw_tensor <- function(target, current, ...) {
  all.equal(as.array(target), as.array(current), ...)
}
