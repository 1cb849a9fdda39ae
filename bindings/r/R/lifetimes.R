# Releasing handles ahead of R's collector.

stw_release <- function(...) invisible(.Call(C_release, list(...)))

stw_is_released <- function(x) .Call(C_is_released, x)

stw_scope <- function(code) {
  result <- NULL
  .Call(C_begin_scope)
  on.exit(.Call(C_end_scope, result))
  result <- withVisible(code)
  if (result$visible) result$value else invisible(result$value)
}

stw_keep <- function(x) {
  .Call(C_keep, x)
  invisible(x)
}
