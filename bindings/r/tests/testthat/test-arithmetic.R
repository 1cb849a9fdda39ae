# R's own result on the same arrays is the oracle.

expect_as_in_r <- function(f, ...) {
  arrays <- list(...)
  tensors <- lapply(arrays, function(x) stw_tensor(x, if (is.double(x)) "f64"))
  expect_values(do.call(f, tensors), f(...), info = deparse(f))
  expect_values(do.call(f, c(tensors[1], arrays[-1])), f(...), info = deparse(f))
}

test_that("binary operators recycle and promote as R's do", {
  set.seed(1)
  square <- matrix(runif(9, 1, 5), 3)
  pairs <- list(
    list(square, t(square)), list(square, c(1, 2, 3)), list(c(1, 2, 3), square),
    list(square, 2), list(four_rows, c(2, 3)), list(four_rows, 8:1), list(1:6, 1:2),
    list(array(1:12, c(2, 3, 2)), 1:6), list(-3:3, 2L), list(1:3, 0.5),
    list(c(TRUE, FALSE), c(1.5, 2.5)), list(c(TRUE, FALSE), TRUE), list(numeric(), 1)
  )
  for (name in c("+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|")) {
    for (pair in pairs) expect_as_in_r(get(name), pair[[1]], pair[[2]])
  }
  expect_values(10 - stw_tensor(1:3), c(9, 8, 7))
})

test_that("what R would recycle with a warning is an error", {
  expect_refusal(stw_tensor(four_rows) + 1:3, "shape", "e2 has 3 elements, which cannot be recycled")
})

test_that("numbers take a tensor's floating-point type, and two such types do not mix", {
  expect_identical(stw_dtype(stw_tensor(1, "f16") * 0.1), "f16")
  expect_refusal(stw_tensor(1) + stw_tensor(1, "f64"), "dtype")
})

test_that("functions and summaries are R's", {
  functions <- list(
    abs, sign, sqrt, exp, expm1, log, log1p, log2, log10, sin, cos, tan, tanh, floor, ceiling, round,
    cumsum, sum, prod, min, max, range, mean, t, rev, aperm, c, `-`, `!`,
    function(x) log(x, 3), function(x) round(x, 1), function(x) trunc(-x),
    function(x) mean(x > 2), function(x) max(x, 99)
  )
  for (f in functions) {
    expect_as_in_r(f, four_rows / 3)
    expect_as_in_r(f, matrix(1:6, 2))
  }
  expect_values(mean(stw_tensor(c(1, NaN, 3)), na.rm = TRUE), 2)
  expect_values(sum(stw_tensor(c(1, NaN, 3)), na.rm = TRUE), 4)
  expect_refusal(gamma(stw_tensor(1)), "argument", "gamma: x is a tensor")
})

test_that("joining and reshaping follow R's order", {
  expect_as_in_r(function(a, b) unname(cbind(a, b, 9)), four_rows, c(1, 2, 3, 4))
  expect_as_in_r(function(a, b) unname(rbind(b, NULL, a)), four_rows, c(1, 2))
  expect_as_in_r(function(a, b) unname(cbind(a, b)), c(1, 2), c(3, 4))
  expect_as_in_r(c, four_rows, t(four_rows))
  expect_as_in_r(function(x) `dim<-`(x, c(2, 2, 2)), four_rows)
  expect_as_in_r(function(x) aperm(x, c(2, 3, 1)), array(1:24, 2:4))
  expect_as_in_r(t, 1:3)
  expect_refusal(`dim<-`(stw_tensor(1:3), 2), "shape", "whose product is 3")
})

test_that("a product is R's", {
  x <- stw_tensor(four_rows)
  product <- if (getRversion() >= "4.3.0") x %*% t(four_rows) else stw_matmul(x, t(four_rows))
  expect_values(product, tcrossprod(four_rows))
  expect_true(all.equal(product, tcrossprod(four_rows)))
  expect_type(all.equal(product, product + 1), "character")
})

test_that("a comparison of single numbers is R's own truth value", {
  loss <- sum(stw_tensor(1:4, "f32"))
  x <- stw_tensor(four_rows)
  expect_identical(c(any(x > 7), any(x > 8), all(x > 0), all(x > 1)), c(TRUE, FALSE, TRUE, FALSE))
  expect_identical(c(loss < 100, loss > 100, !loss, is.nan(loss), any(loss == 10), all(loss)), 1:6 %in% c(1, 5, 6))
})

test_that("what R's syntax gives shares no memory with its argument", {
  functions <- list(
    t, aperm, c, cbind, rbind, `+`, function(x) x[], function(x) x[, ], function(x) x[, , drop = FALSE],
    function(x) `dim<-`(x, c(4, 1)), function(x) `dim<-`(x, NULL), function(x) `[<-`(x, 1, value = 1)
  )
  for (f in functions) {
    x <- stw_tensor(matrix(c(1, 2, 3, 4), 1))
    stw_fill(f(x), 0)
    expect_values(x, matrix(c(1, 2, 3, 4), 1))
  }
})
