random_subscript <- function(extent) {
  switch(sample(5, 1),
    quote(expr = ), # nolint: spaces_inside_linter.
    sample(extent, 1),
    sample(extent, sample(0:4, 1), replace = TRUE),
    as.double(rev(seq_len(extent))),
    runif(extent) < 0.6
  )
}

test_that("random subscripts pick and replace what they do in R", {
  set.seed(1)
  for (trial in 1:150) {
    shape <- sample(4, sample(2:3, 1), replace = TRUE)
    values <- array(as.double(seq_len(prod(shape))), shape)
    x <- stw_tensor(values)
    subscripts <- lapply(shape, random_subscript)
    pick <- function(from, ...) do.call(`[`, c(list(from), subscripts, ...))
    expect_values(pick(x), pick(values))
    expect_values(pick(x, drop = FALSE), pick(values, drop = FALSE))
    new <- -seq_len(if (trial %% 2 == 0) 1 else length(pick(values)))
    put <- function(into) do.call(`[<-`, c(list(into), subscripts, list(value = new)))
    expect_values(put(x), put(values))
    expect_values(x, values)
  }
})

test_that("one subscript runs down the columns, or is a mask, or is coordinates", {
  x <- stw_tensor(four_rows)
  for (index in list(c(5, 2), four_rows > 4, c(TRUE, FALSE), cbind(c(4, 1), c(1, 2)), NULL)) {
    expect_values(x[index], four_rows[index])
    expect_values(`[<-`(x, index, value = 0), `[<-`(four_rows, index, value = 0))
  }
  expect_values(x[], four_rows)
  x[] <- 8:1
  expect_values(x, matrix(8:1, 4))
})

test_that("tensors and factors are subscripts too", {
  x <- stw_tensor(four_rows)
  expect_values(x[x > 4], four_rows[four_rows > 4])
  expect_values(x[x[, 1] > 4, ], four_rows[3:4, ])
  expect_values(x[stw_tensor(c(4L, 1L)), ], four_rows[c(4, 1), ])
  expect_values(x[factor(c("b", "a")), ], four_rows[2:1, ])
  x[stw_tensor(1:2), factor("a")] <- stw_tensor(c(0, -1))
  expect_values(x[, 1], c(0, -1, 5, 7))
})

test_that("a subscript may be missing in the caller", {
  pick <- function(x, i, j) x[i, j]
  expect_values(pick(stw_tensor(four_rows), j = 2), four_rows[, 2])
  expect_values(head(stw_tensor(four_rows), 2), four_rows[1:2, ])
})

test_that("subscripts that R would leave out or round are errors", {
  x <- stw_tensor(four_rows)
  expect_refusal(x[-1, ], "index", "indices[1] is -1")
  expect_refusal(x[c(1, 0), ], "index", "indices[2] is 0")
  expect_refusal(x[1.5, ], "index", "indices[1] is 1.5")
  expect_refusal(x[c(TRUE, NA), ], "index", "indices[2] is NA")
  expect_refusal(x[c(1, NA), 1] <- 0, "index", "is NA")
  expect_refusal(x[9] <- 0, "index", "is 9")
  expect_refusal(x["a", ], "dtype", "indices is \"a\"")
  expect_refusal(x[rep(TRUE, 5), ], "shape", "5 truth values for 4")
  expect_refusal(x[1, 1, 1], "shape", "has 2 axes, and 3 subscripts")
  expect_refusal(x[1:2, ] <- 1:3, "shape", "cannot be recycled to fill 2 x 2")
  expect_values(x, four_rows)
})

test_that("picking and replacing have gradients", {
  x <- stw_tensor(four_rows, requires_grad = TRUE)
  expect_values(stw_grad(sum(x[c(2, 2, 4), 2]), x), cbind(0, c(0, 2, 0, 1)))
  y <- x
  y[1, ] <- 0
  expect_values(stw_grad(sum(y), x), matrix(c(0, 1, 1, 1), 4, 2))
})

test_that("a slice is a view with both of its ends", {
  x <- stw_tensor(1:5)
  expect_values(stw_slice(x, 2, 4), 2:4)
  expect_values(stw_slice(x, -2), 4:5)
  expect_values(stw_slice(x, to = -2, by = 2), c(1, 3))
  expect_values(stw_slice(x, -1, 1, -1), 5:1)
  expect_values(stw_slice(x, 4, -4, -1), 4:2)
  expect_values(stw_slice(four_rows, 2, axis = 2), four_rows[, 2, drop = FALSE])
  stw_fill(stw_slice(x, 1, 2), 0)
  expect_values(x, c(0, 0, 3:5))
  expect_refusal(stw_slice(x, 0), "argument", "from is 0")
})
