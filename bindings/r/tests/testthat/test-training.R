test_that("gradients add up until they are cleared", {
  table <- stw_tensor(four_rows, requires_grad = TRUE)
  expect_null(stw_pending_grad(table))
  stw_backward(table[c(1, 3), ])
  stw_backward(stw_embedding(table, 3), matrix(c(10, 20), 1))
  expect_values(stw_pending_grad(table), rbind(1, 0, c(11, 21), 0))
  stw_clear_grad(table)
  expect_null(stw_pending_grad(table))
})

test_that("gradients come under the names of their inputs, and have gradients", {
  x <- stw_tensor(c(1, 2), requires_grad = TRUE)
  first <- stw_grad(sum(x^3), list(x = x), differentiable = TRUE)$x
  expect_values(first, c(3, 12))
  expect_values(stw_grad(sum(first), x), c(6, 12))
})

test_that("recording comes back after stw_no_grad, even on an error", {
  x <- stw_tensor(1, requires_grad = TRUE)
  expect_false(stw_requires_grad(stw_no_grad(x * 2)))
  expect_error(stw_no_grad(stop("failed")), "failed")
  expect_true(stw_requires_grad(x * 2))
})

test_that("indices may change between a lookup and its backward pass", {
  table <- stw_tensor(four_rows, requires_grad = TRUE)
  ids <- c(1L, 2L)
  rows <- stw_embedding(table, ids)
  ids[1] <- 4L
  expect_values(stw_grad(rows, table), matrix(c(1, 1, 0, 0), 4, 2))
})

test_that("each group has its own rate", {
  a <- stw_tensor(0, requires_grad = TRUE)
  b <- stw_tensor(0, requires_grad = TRUE)
  optimizer <- stw_optimizer(a, "sgd", 0.5)
  stw_optimizer_add_group(optimizer, list(b), "adam")
  expect_identical(stw_learning_rate(optimizer), c(0.5, 0.001))
  stw_learning_rate(optimizer)[2] <- 0.25
  expect_refusal(stw_learning_rate(optimizer) <- c(1, -1), "argument")
  stw_backward(4 * a + 4 * b)
  stw_optimizer_step(optimizer)
  expect_values(c(a, b), c(-2, -0.25))
  expect_output(print(optimizer), "learning rate 0.50, learning rate 0.25")
})

test_that("each setting reaches its field", {
  two_steps <- function(algorithm, ...) {
    x <- stw_tensor(1, "f64", requires_grad = TRUE)
    optimizer <- stw_optimizer(x, algorithm, 1, ...)
    for (gradient in c(2, 4)) {
      stw_backward(x, gradient)
      stw_optimizer_step(optimizer)
    }
    as.vector(x)
  }
  expect_equal(two_steps("sgd", momentum = 0.5), -6)
  expect_equal(two_steps("sgd", momentum = 0.5, nesterov = TRUE), -8.5)
  expect_equal(two_steps("sgd", weight_decay = 0.5), -4.75)
  expect_equal(two_steps("sgd", clip_value = 3), -4)
  expect_equal(two_steps("sgd", clip_norm = 1), -1, tolerance = 1e-5)
  expect_equal(two_steps("adagrad", initial_accumulator = 5), 1 - 2 / 3 - 4 / 5)
  expect_equal(two_steps("adam", beta1 = 0.5, beta2 = 0, epsilon = 2), 1 - 2 / 4 - (2.5 / 0.75) / 6)
  expect_refusal(two_steps("sgd", moment = 1), "argument", "moment is not one of the settings")
})

test_that("pending gradients belong to a context", {
  x <- stw_tensor(1, requires_grad = TRUE)
  context <- stw_context()
  stw_with_context(context, stw_backward(x[1] * 3))
  expect_null(stw_pending_grad(x))
  expect_values(stw_with_context(context, stw_pending_grad(x)), 3)
  expect_output(print(context), "<stw_context: on cpu>")
})

test_that("a step with a gradient that is not finite changes nothing, and the next one works", {
  x <- stw_tensor(c(1, 2), requires_grad = TRUE)
  optimizer <- stw_optimizer(x, "sgd", 1)
  stw_backward(sum(x * NaN))
  expect_refusal(stw_optimizer_step(optimizer), "autograd", "parameter 1 of group 1")
  stw_with_context(stw_context(), stw_backward(sum(x)))
  stw_optimizer_step(optimizer)
  expect_values(x, c(0, 1))
})
