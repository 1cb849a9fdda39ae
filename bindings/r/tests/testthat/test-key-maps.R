test_that("strings get the rows after the reserved ones, whatever their encoding", {
  map <- stw_key_map(c("tea", "caf\u00e9", "", "tea"))
  latin <- iconv("caf\u00e9", "UTF-8", "latin1")
  expect_values(stw_key_map_find(map, c(latin, "", "milk", "tea")), c(3, 4, 1, 2))
  expect_values(stw_key_map_find(map, factor(c("tea", "milk"))), c(2, 1))
  expect_values(stw_key_map_find(map, character()), integer())
  expect_identical(stw_key_map_keys(map), c("tea", "caf\u00e9", ""))
  expect_output(print(map), "<stw_key_map: 3 string keys, 1 reserved row>")
})

test_that("keys keep their shape, and are added in R's order", {
  for (keys in list(matrix(letters[1:6], 2), matrix(11:16, 2))) {
    map <- stw_key_map(keys, reserved_rows = 0)
    expect_values(stw_key_map_find(map, keys), matrix(1:6, 2))
    expect_identical(stw_key_map_keys(map, matrix(1:6, 2)), keys)
    expect_identical(stw_key_map_contains(map, keys), matrix(TRUE, 2, 3))
  }
})

test_that("integer keys have all 64 bits", {
  map <- stw_key_map(c(5, 2^40))
  stw_key_map_add(map, "9007199254740993")
  expect_identical(stw_key_map_contains(map, c("9007199254740992", "5")), c(FALSE, TRUE))
  expect_identical(stw_key_map_keys(map, 2:3), c(5, 2^40))
  expect_identical(stw_key_map_keys(map, 4), "9007199254740993")
  expect_refusal(stw_key_map_find(map, 2^53 + 2), "dtype", "give such keys as strings")
})

test_that("NA and keys of the wrong kind are refused", {
  expect_refusal(stw_key_map(c("a", NA)), "argument", "keys[2] is NA")
  expect_refusal(stw_key_map(c(1, NA)), "argument", "keys[2] is NA")
  expect_refusal(stw_key_map(1.5), "dtype", "keys[1] is 1.5")
  expect_refusal(stw_key_map_find(stw_key_map("1"), 1), "dtype", "the map has strings")
})

test_that("without an unknown row, an unknown key is an error", {
  map <- stw_key_map("a")
  copy <- stw_key_map_copy(map)
  stw_key_map_unknown_row(map) <- NULL
  expect_null(stw_key_map_unknown_row(map))
  expect_refusal(stw_key_map_find(map, "b"), "not_found")
  expect_identical(stw_key_map_unknown_row(copy), 1L)
})

test_that("tables grow and shrink with their map and their optimizer", {
  map <- stw_key_map("a")
  tables <- list(rows = stw_full(c(2, 2), 0, requires_grad = TRUE), counts = stw_tensor(1:2))
  optimizer <- stw_optimizer(tables$rows, "sgd", 1)
  tables <- stw_add_rows(tables, list(5, NULL), optimizer, map, c("b", "a", "c"))
  expect_values(tables$counts, c(1, 2, 0, 0))
  tables <- stw_drop_rows(tables, stw_key_map_find(map, "b"), optimizer, map)
  stw_backward(stw_embedding(tables$rows, stw_key_map_find(map, "c")))
  stw_optimizer_step(optimizer)
  expect_values(tables$rows, matrix(c(0, 0, 4), 3, 2))
  expect_identical(stw_key_map_keys(map), c("a", "c"))
  expect_values(stw_add_rows(stw_tensor(four_rows), rbind(9:10)), rbind(four_rows, 9:10))
})
