# R's ways with shapes, in which elements run down the columns. The library's run along the rows.
# R's functions give values, so they copy where the library gives a view.

flattened <- function(x) {
  if (!is_tensor(x)) return(if (is.array(x)) `dim<-`(x, NULL) else x)
  if (axis_count(x) == 1) x else stw_reshape(stw_transpose(x), -1L)
}

`dim<-.stw_tensor` <- function(x, value) {
  if (is.null(value)) return(stw_copy(flattened(x)))
  if (!is.numeric(value) || !isTRUE(all(value >= 0) && prod(value) == length(x))) {
    refuse("dim<-", "value", "must be extents whose product is ", whole(length(x)), kind = "shape")
  }
  stw_copy(reshaped(x, value))
}

reshaped <- function(x, shape) stw_transpose(stw_reshape(stw_transpose(x), rev(shape)))

# A tensor of one axis, repeated as R would to fill `shape`, or else ready to broadcast to that.
# `peeked` is that shape too. `shape` is evaluated only if the result depends on its sizes.
recycled <- function(x, shape, operation, argument, peeked = shape) {
  if (peeked_length(x) == peeked[1]) {
    return(if (length(peeked) == 1) x else stw_reshape(x, c(-1L, rep(1L, length(peeked) - 1))))
  }
  count <- length(x)
  if (count == 1) return(x)
  if (prod(shape) > 0 && (count == 0 || prod(shape) %% count != 0)) {
    refuse(
      operation, argument, "has ", counted(count, "element"), ", which cannot be recycled to fill ",
      paste(whole(shape), collapse = " x "),
      kind = "shape"
    )
  }
  stw_take(x, array(seq_len(count), shape))
}

t.stw_tensor <- function(x) {
  if (axis_count(x) > 2) refuse("t", "x", "has more than two axes: use aperm()", kind = "shape")
  stw_copy(if (axis_count(x) == 2) stw_transpose(x) else stw_reshape(x, c(1L, -1L)))
}

aperm.stw_tensor <- function(a, perm = NULL, ...) stw_copy(stw_transpose(a, perm))

c.stw_tensor <- function(...) stw_concat(lapply(given(...), flattened))

cbind.stw_tensor <- function(..., deparse.level = 1) bound(given(...), 2L, "cbind")

rbind.stw_tensor <- function(..., deparse.level = 1) bound(given(...), 1L, "rbind")

given <- function(...) Filter(Negate(is.null), list(...))

# Joins matrices along `axis`, where a vector is one column or row.
bound <- function(parts, axis, operation) {
  dtype <- stw_dtype(Find(is_tensor, parts))
  parts <- lapply(parts, as_tensor, dtype, operation, "...")
  is_matrix <- vapply(parts, axis_count, 0L) > 1
  matrix <- Find(function(part) axis_count(part) > 1, parts)
  extent_by <- function(shape, count) {
    if (is.null(matrix)) max(vapply(parts, count, 0)) else shape(matrix)[-axis]
  }
  parts[!is_matrix] <- lapply(parts[!is_matrix], function(part) {
    line <- flattened(part)
    if (any(peeked_length(line) != extent_by(peeked_shape, peeked_length))) {
      extent <- extent_by(dim, length)
      line <- recycled(line, extent, operation, "...")
      if (length(line) != extent) line <- stw_expand(line, extent)
    }
    stw_reshape(line, replace(c(-1L, -1L), axis, 1L))
  })
  stw_concat(parts, axis)
}
