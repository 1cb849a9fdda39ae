# R's operators and group generics on tensors. They give what R gives on the same arrays.

Ops.stw_tensor <- function(e1, e2) {
  if (missing(e2)) return(as_condition(unary(.Generic, e1)))
  operands <- if (.Generic %in% c("&", "|")) {
    list(truths(e1, .Generic, "e1"), truths(e2, .Generic, "e2"))
  } else {
    dtype <- common_dtype(e1, e2, .Generic %in% c("/", "^"))
    list(numbers(e1, dtype, .Generic, "e1"), numbers(e2, dtype, .Generic, "e2"))
  }
  operands <- aligned(operands[[1]], operands[[2]], .Generic)
  as_condition(binary_operator(.Generic)(operands[[1]], operands[[2]]))
}

# A truth value with no axes becomes R's own, since `if` and `isTRUE` take no other.
as_condition <- function(x) {
  if (axis_count(x) == 0 && stw_dtype(x) == "bool" && !stw_is_capturing()) as.logical(x) else x
}

`%*%.stw_tensor` <- function(x, y) stw_matmul(x, y) # nolint: object_name_linter.

unary <- function(operation, x) {
  if (operation == "!") return(stw_logical_not(truths(x, operation, "x")))
  if (operation == "-") stw_negate(counts_or_numbers(x)) else stw_copy(counts_or_numbers(x))
}

counts_or_numbers <- function(x) numbers(x, common_dtype(x, x, FALSE))

binary_operator <- function(operation) {
  switch(operation,
    "+" = stw_add, "-" = stw_subtract, "*" = stw_multiply, "/" = stw_divide, "^" = stw_power,
    "%/%" = quotient, "%%" = modulus, "==" = stw_equal, "!=" = stw_not_equal,
    "<" = stw_less, "<=" = stw_less_equal, ">" = stw_greater, ">=" = stw_greater_equal,
    "&" = stw_logical_and, "|" = stw_logical_or
  )
}

quotient <- function(a, b) {
  if (is_floating(stw_dtype(a))) stw_floor(stw_divide(a, b)) else stw_floor_divide(a, b)
}

modulus <- function(a, b) {
  if (!is_floating(stw_dtype(a))) return(stw_remainder(a, b))
  stw_subtract(a, stw_multiply(quotient(a, b), b))
}

# The type in which two operands meet. As in R, truth values count as integers, and integers become
# doubles beside fractions.
common_dtype <- function(a, b, floating) {
  dtypes <- c(if (is_tensor(a)) stw_dtype(a), if (is_tensor(b)) stw_dtype(b))
  if (any(is_floating(dtypes))) return(dtypes[is_floating(dtypes)][1])
  if (floating || has_fractions(a) || has_fractions(b)) return("f64")
  dtypes <- unique(dtypes[dtypes != "bool"])
  if (length(dtypes) == 0) "i32" else if (length(dtypes) == 1) dtypes else "i64"
}

has_fractions <- function(x) is_plain_double(x) && !all(is.finite(x) & x == trunc(x))

# A floating-point tensor keeps its type: one stray f64 should not slow a whole model in silence.
numbers <- function(x, dtype, operation, argument) {
  if (!is_tensor(x)) return(as_tensor(x, dtype, operation, argument, scalar = TRUE))
  own <- stw_dtype(x)
  if (own == dtype || is_floating(own)) x else stw_cast(x, dtype)
}

floats <- function(x) numbers(x, "f64")

truths <- function(x, operation, argument) {
  x <- as_tensor(x, NULL, operation, argument, scalar = TRUE)
  if (stw_dtype(x) == "bool") x else stw_not_equal(x, 0L)
}

# A vector runs down the columns of an array that it meets, or repeats along a longer vector.
aligned <- function(a, b, operation) {
  fills <- function(vector, other) {
    if (axis_count(vector) != 1) return(FALSE)
    count <- peeked_length(vector)
    axis_count(other) > 1 || (count > 1 && peeked_length(other) > count)
  }
  if (fills(a, b)) a <- recycled(a, dim(b), operation, "e1", peeked_shape(b))
  if (fills(b, a)) b <- recycled(b, dim(a), operation, "e2", peeked_shape(a))
  list(a, b)
}

Math.stw_tensor <- function(x, ...) {
  switch(.Generic,
    abs = stw_abs(counts_or_numbers(x)),
    sign = stw_sign(counts_or_numbers(x)),
    cumsum = stw_cumsum(flattened(x)),
    floating_function(.Generic)(floats(x), ...)
  )
}

# Most functions have an operator of their name. The rest are listed.
floating_function <- function(name) {
  operator <- get0(paste0("stw_", name), topenv(), mode = "function", inherits = FALSE)
  switch(name,
    ceiling = stw_ceil,
    log = function(x, base) if (missing(base)) stw_log(x) else stw_log(x) / log(base),
    log2 = function(x) log(x, 2),
    log10 = function(x) log(x, 10),
    trunc = function(x) sign(x) * floor(abs(x)),
    round = function(x, digits = 0) stw_round(x * 10^digits) / 10^digits,
    if (is.null(operator)) {
      refuse(name, "x", "is a tensor, which this function does not take: use as.array()")
    } else {
      operator
    }
  )
}

Summary.stw_tensor <- function(..., na.rm = FALSE) {
  x <- if (...length() == 1) ..1 else c(...)
  if (na.rm) x <- x[!is.nan(x)]
  switch(.Generic,
    sum = stw_sum(x),
    prod = stw_prod(x),
    min = stw_min(counts_or_numbers(x)),
    max = stw_max(counts_or_numbers(x)),
    range = c(min(x), max(x)),
    any = stw_sum(truths(x, .Generic, "x")) > 0,
    all = stw_sum(stw_logical_not(truths(x, .Generic, "x"))) == 0
  )
}

mean.stw_tensor <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (trim != 0) refuse("mean", "trim", "must be 0 for a tensor")
  stw_mean(floats(if (na.rm) x[!is.nan(x)] else x))
}

is.nan.stw_tensor <- function(x) as_condition(stw_is_nan(x))

is.na.stw_tensor <- is.nan.stw_tensor
