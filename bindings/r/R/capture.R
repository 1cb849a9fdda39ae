# Turns the operator calls of a function into a graph.

stw_capture <- function(f, inputs, parameters = list(), shapes = list()) {
  f <- match.fun(f)
  require_named(inputs, "capture", "inputs")
  require_named(parameters, "capture", "parameters")
  require_named(shapes, "capture", "shapes")
  for (name in setdiff(names(shapes), names(inputs))) {
    refuse("capture", "shapes", "names ", described(name), ", which is no input")
  }
  examples <- Map(example_tensor, inputs, names(inputs))
  shapes <- lapply(shapes, function(shape) replace(shape, is.na(shape), -1L))

  .Call(C_capture_begin)
  on.exit(.Call(C_capture_cancel))
  for (name in names(examples)) .Call(C_capture_input, name, examples[[name]], shapes[[name]])
  for (name in names(parameters)) .Call(C_capture_parameter, name, parameters[[name]])
  outputs <- do.call(f, examples)
  if (is_tensor(outputs)) outputs <- list(output = outputs)
  require_named(outputs, "capture", "the result of f")
  for (name in names(outputs)) .Call(C_capture_output, name, outputs[[name]])
  .Call(C_capture_end)
}

stw_is_capturing <- function() .Call(C_context_capturing)

# An input that is declared as i64 takes the other index types too, in any language.
example_tensor <- function(example, name) {
  dtype <- if (is.integer(example)) "i64" else if (is_plain_double(example)) "f32"
  as_tensor(example, dtype, "capture", name)
}
