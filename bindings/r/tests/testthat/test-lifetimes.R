one_of_each <- function() {
  x <- stw_tensor(1, requires_grad = TRUE)
  list(
    list(x, function(x) x + 1),
    list(stw_optimizer(x, "sgd"), stw_optimizer_step),
    list(stw_key_map("a"), stw_key_map_keys),
    list(stw_capture(function(a) -a, list(a = 1)), stw_graph_nodes),
    list(stw_context(), function(context) stw_with_context(context, 1))
  )
}

test_that("use after release is an error, and releasing twice is harmless", {
  for (pair in one_of_each()) {
    handle <- pair[[1]]
    expect_false(stw_is_released(handle))
    stw_release(handle)
    stw_release(handle, list(handle, NULL))
    expect_true(stw_is_released(handle))
    expect_refusal(pair[[2]](handle), "argument", "was released")
    expect_output(print(handle), ": released>")
  }
})

test_that("a view, an optimizer and a context in use outlive a release", {
  x <- stw_tensor(four_rows, requires_grad = TRUE)
  view <- stw_transpose(x)
  optimizer <- stw_optimizer(x, "sgd", 1)
  context <- stw_context()
  stw_with_context(context, {
    stw_backward(x)
    stw_release(x, context)
    stw_optimizer_step(optimizer)
  })
  expect_values(view, t(four_rows) - 1)
})

test_that("a scope releases all but its result and what is kept", {
  before <- live_tensors()
  result <- stw_scope({
    dropped <- stw_tensor(1)
    kept <- stw_keep(dropped + 1)
    inner <- stw_scope(dropped + 2)
    list(nested = list(stw_scope(inner + 1)))
  })
  expect_identical(stw_memory()[["live_tensors"]], before + 2)
  expect_true(stw_is_released(dropped) && stw_is_released(inner))
  expect_values(c(kept, result$nested[[1]]), c(2, 4))
})

test_that("an error ends a scope", {
  expect_error(stw_scope({
    made <- stw_tensor(1)
    stop("failed")
  }), "failed")
  expect_true(stw_is_released(made))
  later <- stw_tensor(1)
  stw_scope(NULL)
  expect_false(stw_is_released(later))
})

test_that("a failed call and the collector leave no tensor behind", {
  before <- live_tensors()
  expect_refusal(stw_index_add(four_rows, 9, 1), "index")
  expect_refusal(stw_index_add(four_rows, 1, NA), "argument")
  stw_to_dlpack(stw_relu(1))
  gc()
  expect_identical(live_tensors(), before)
})

test_that("5,000 discarded results of 1 MiB keep the process under 500 MB", {
  skip_if_not(file.exists("/proc/self/status"))
  peak <- in_new_process(quote({
    library(strewn)
    table <- stw_full(c(1024, 256), 1)
    for (i in 1:2500) stw_take(table, 1:1024)
    stw_scope(for (i in 1:2500) result <- table + 1)
    cat(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)))
  }))
  expect_lt(as.double(peak) * 1024, 500e6)
})

test_that("a table that gains or loses rows in a scope lives as long as the old one would", {
  stw_scope({
    table <- stw_full(c(2, 1), 0, requires_grad = TRUE)
    optimizer <- stw_optimizer(table, "sgd", 1)
    stw_scope({
      table <- stw_add_rows(table, matrix(5), optimizer)
      table <- stw_drop_rows(list(table), 1, optimizer)[[1]]
      made_here <- stw_add_rows(stw_full(c(2, 1), 0), matrix(5))
      NULL
    })
    stw_backward(table[2, ])
    stw_optimizer_step(optimizer)
    expect_values(table, matrix(c(0, 4)))
    expect_true(stw_is_released(made_here))
    NULL
  })
  expect_true(stw_is_released(table))
})
