test_that("a setter gives the setting as it was", {
  threads <- stw_set_num_threads(3)
  expect_identical(stw_set_num_threads(threads), 3L)
  expect_true(stw_set_deterministic(FALSE))
  expect_false(stw_set_deterministic(TRUE))
  last <- tail(stw_simd_targets(), 1)
  expect_identical(stw_set_simd_target(last), stw_simd_targets()[1])
  expect_identical(stw_set_simd_target(NULL), last)
})

test_that("a device or a backend that is missing is an error, and the CPU stays", {
  expect_refusal(stw_set_device("abacus"), "backend", "abacus")
  expect_refusal(stw_context("abacus"), "backend", "abacus")
  expect_error(stw_backend_load(tempfile()), class = "stw_error")
  expect_refusal(stw_backend_register(1), "argument", "external pointer")
  expect_identical(c(stw_device(), stw_device(stw_tensor(1)), stw_backends()[1]), rep("cpu", 3))
  expect_null(stw_stream())
  expect_null(stw_synchronize())
})

test_that("a provider can be forced", {
  on.exit(stw_set_provider(NULL))
  for (provider in setdiff(stw_backends(), "cuda")) {
    stw_set_provider(provider)
    stw_matmul(stw_full(c(64, 64), 1), stw_full(c(64, 64), 1))
    expect_identical(stw_last_provider(), provider)
  }
})

test_that("garbage is collected before the memory limit fails a call", {
  gc()
  on.exit(stw_set_memory_limit(Inf))
  expect_identical(stw_set_memory_limit(stw_memory()[["live_bytes"]] + 2^23), Inf)
  for (i in 1:12) expect_length(stw_full(2^18, 0), 2^18)
  expect_refusal(stw_full(2^22, 0), "memory", "limit")
  gc()
  stw_memory_trim()
  stw_memory_reset_peak()
  expect_identical(stw_memory()[["cached_bytes"]], 0)
  expect_identical(stw_memory()[["peak_bytes"]], stw_memory()[["live_bytes"]])
})
