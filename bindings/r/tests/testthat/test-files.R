test_that("a list comes back from each format, read or mapped", {
  entries <- list(a = four_rows, b = stw_tensor(1:3))
  for (ending in c(".safetensors", ".npz")) {
    path <- stw_save(entries, tempfile(fileext = ending))
    for (mapped in c(FALSE, TRUE)) {
      loaded <- stw_load(path, mapped)
      expect_identical(lapply(loaded, as.array), lapply(entries, as.array))
      expect_identical(stw_is_read_only(loaded$a), mapped)
    }
  }
  expect_values(stw_load(stw_save(four_rows, tempfile(fileext = ".NPY"))), four_rows)
  expect_values(stw_load(stw_save_bytes(four_rows, "npy")), four_rows)
})

test_that("a file holds a matrix row by row, as other languages read it", {
  bytes <- stw_save_bytes(matrix(1:6, 2), "npy")
  expect_identical(readBin(tail(bytes, 24), "integer", 6), c(1L, 3L, 5L, 2L, 4L, 6L))
})

test_that("metadata stays with the list", {
  loaded <- stw_load(stw_save_bytes(list(a = 1), metadata = c(author = "Zo\u00eb")))
  expect_identical(attr(stw_load(stw_save_bytes(loaded)), "metadata"), c(author = "Zo\u00eb"))
})

test_that("training goes on from a checkpoint bit for bit", {
  step <- function(table, optimizer) {
    stw_backward(table[2:3, ]^2)
    stw_optimizer_step(optimizer)
    as.array(table)
  }
  table <- stw_tensor(four_rows, requires_grad = TRUE)
  optimizer <- stw_optimizer(table, "adam", 0.1)
  step(table, optimizer)
  saved <- stw_load(stw_save_bytes(list(table = table, adam = optimizer, users = stw_key_map(7:9))))
  stw_requires_grad(saved$table) <- TRUE
  resumed <- stw_optimizer_load_state(stw_optimizer(saved$table, "adam"), saved, "adam")
  expect_identical(step(saved$table, resumed), step(table, optimizer))
  expect_identical(stw_key_map_keys(stw_key_map_load(saved, "users")), 7:9)
})

test_that("a bad list or file is an error, and the old file stays", {
  path <- stw_save(list(a = 1), tempfile())
  expect_refusal(stw_save(list(a = 1, 2), path), "argument", "an entry with no name")
  expect_refusal(stw_save(list(a = 1, a = 2), path), "argument", "has \"a\" twice")
  expect_refusal(stw_save(list(b = c(1, NA)), path), "argument", "b[2] is NA")
  expect_refusal(stw_save(four_rows, path), "argument", "not a named list")
  expect_values(stw_load(path)$a, 1)
  expect_refusal(stw_load(tempfile()), "io")
  expect_refusal(stw_load(charToRaw("a,b\n1,2\n")), "format")
})

test_that("a member of an npz file that cannot be read is left out with a warning, and no save drops it", {
  bytes <- stw_save_bytes(list(bad = stw_tensor(1.5), good = 2), "npz")
  bytes[grepRaw("<f4", bytes) + 1] <- charToRaw("U")
  path <- tempfile(fileext = ".npz")
  writeBin(bytes, path)
  expect_warning(loaded <- stw_load(path), "\"bad\" is left out, since")
  expect_named(loaded, "good")
  expect_refusal(stw_save(loaded, path), "argument", "\"bad\", which was not loaded")
})
