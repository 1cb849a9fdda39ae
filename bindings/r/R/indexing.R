# `[` and `[<-`, which pick what R picks, but for zero, negative and NA subscripts: those are errors.

`[.stw_tensor` <- function(x, ..., drop = TRUE) {
  indices <- subscripts(...)
  if (length(indices) < 2) return(elements(x, if (length(indices) == 1) indices[[1]]))
  indices <- positions_by_axis(x, indices, "[")
  if (all(vapply(indices, is.null, NA))) x <- stw_copy(x)
  if (drop && stw_is_capturing()) return(picked_in_capture(x, indices))
  for (axis in seq_along(indices)) {
    if (!is.null(indices[[axis]])) x <- stw_take(x, indices[[axis]], axis)
  }
  if (drop) dropped(x) else x
}

dropped <- function(x) {
  shape <- shape_of(x)
  if (any(shape == 1)) stw_reshape(x, shape[shape != 1]) else x
}

`[<-.stw_tensor` <- function(x, ..., value) {
  indices <- subscripts(...)
  value <- numbers(value, stw_dtype(x), "[<-", "value")
  if (length(indices) < 2) {
    return(with_elements(x, if (length(indices) == 1) indices[[1]], value))
  }
  indices <- positions_by_axis(x, indices, "[<-")
  whole_axis <- vapply(indices, is.null, NA)
  indices[whole_axis] <- lapply(dim(x)[whole_axis], seq_len)
  value <- fitted_to(value, lengths(indices))
  if (sum(!whole_axis) <= 1) {
    axis <- which.min(whole_axis)
    return(stw_index_copy(x, indices[[axis]], value, axis))
  }
  grid <- expand.grid(lapply(indices, function(at) if (is_tensor(at)) as.vector(at) else c(unclass(at))))
  stw_scatter_nd(x, array(unlist(grid, use.names = FALSE), c(lengths(indices), ncol(grid))), value)
}

stw_slice <- function(data, from = 1L, to = -1L, by = 1L, axis = 1L) {
  require_bound(from, "from")
  require_bound(to, "to")
  from_zero <- function(place) place - (place > 0)
  backward <- is.numeric(by) && isTRUE(by < 0)
  end <- from_zero(to) + if (backward) -1 else 1
  # One step past the first or the last would be taken to count from the other end.
  if (to == if (backward) 1 else -1) end <- if (backward) -2^62 else 2^62
  .Call(C_slice, data, from_zero(from), end, axis, by)
}

require_bound <- function(bound, argument) {
  if (!is.numeric(bound) || !isTRUE(bound != 0 & bound %% 1 == 0)) {
    refuse("slice", argument, "is ", described(bound), ": the first is 1, and the last -1")
  }
}

# The subscripts as a list, with NULL for an empty one.
subscripts <- function(...) {
  frame <- environment()
  lapply(seq_len(...length()), function(at) {
    if (!eval(call("missing", as.name(paste0("..", at))), frame)) ...elt(at) %||% integer()
  })
}

positions_by_axis <- function(x, indices, operation) {
  shape <- peeked_shape(x)
  if (length(indices) != length(shape)) {
    refuse(
      operation, "x", "has ", length(shape), " axes, and ", length(indices), " subscripts",
      kind = "shape"
    )
  }
  for (axis in seq_along(indices)) {
    index <- indices[[axis]]
    if (is.null(index)) next
    indices[[axis]] <- positions(index, extent_of(x, axis), operation, shape[axis])
  }
  indices
}

# A subscript as a vector of positions. `peeked` is `extent` too, which is evaluated only if the
# result depends on it.
positions <- function(index, extent, operation, peeked = extent) {
  index <- flattened(index)
  if (!is_mask(index)) return(index)
  if (peeked_length(index) > peeked || (is_tensor(index) && peeked_length(index) < peeked)) {
    refuse(
      operation, "indices", "has ", counted(length(index), "truth value"), " for ", whole(extent),
      kind = "shape"
    )
  }
  if (is_tensor(index)) return(stw_reshape(stw_nonzero(index), -1L))
  if (anyNA(index)) {
    place <- list(index, which.max(is.na(index)))
    raise_bad_element("index", operation, "indices", "which is neither TRUE nor FALSE", place)
  }
  seq_len(extent)[index]
}

is_mask <- function(index) if (is_tensor(index)) stw_dtype(index) == "bool" else is.logical(index)

is_coordinates <- function(index, x) {
  length(peeked_shape(index)) == 2 && !is_mask(index) && extent_of(index, 2L) == axis_count(x)
}

# A graph's extents vary from run to run, so only an axis that is picked by one number is dropped.
picked_in_capture <- function(x, indices) {
  axis <- 1L
  for (index in indices) {
    single <- is.numeric(index) && length(index) == 1
    if (single) index <- as_tensor(index, "i64", "[", "indices", scalar = TRUE)
    if (!is.null(index)) x <- stw_take(x, index, axis)
    axis <- axis + !single
  }
  x
}

elements <- function(x, index) {
  if (is.null(index)) return(stw_copy(x))
  if (is_coordinates(index, x)) return(stw_gather_nd(x, index))
  stw_take(flattened(x), positions(index, length(x), "[", peeked_length(x)))
}

with_elements <- function(x, index, value) {
  if (is_coordinates(index, x)) return(stw_scatter_nd(x, index, fitted_to(value, nrow(index))))
  index <- positions(index %||% seq_len(length(x)), length(x), "[<-")
  changed <- stw_index_copy(flattened(x), index, fitted_to(value, length(index)))
  reshaped(changed, shape_of(x))
}

# The value of an assignment, ready to broadcast to `shape`.
fitted_to <- function(value, shape) {
  if (identical(as.double(dim(value)), as.double(shape))) return(value)
  recycled(flattened(value), shape, "[<-", "value")
}
