test_that("an array keeps its shape and the places of its elements", {
  values <- array(1:24, 2:4)
  x <- stw_tensor(values)
  expect_identical(dim(x), 2:4)
  expect_identical(length(x), 24L)
  expect_identical(as.array(x), values)
  expect_identical(as.integer(x), 1:24)
  expect_identical(stw_strides(x), c(12L, 4L, 1L))
  expect_identical(as.array(stw_tensor(matrix(0, 0, 3))), matrix(0, 0, 3))
  expect_identical(as.matrix(stw_tensor(1:2)), matrix(1:2))
})

test_that("each of R's types has a type of its own", {
  values <- list(f32 = 0.5, i32 = 1L, bool = TRUE, u8 = as.raw(255))
  expect_identical(unname(sapply(lapply(values, stw_tensor), stw_dtype)), names(values))
  expect_identical(as.raw(stw_tensor(as.raw(255))), as.raw(255))
  expect_identical(as.vector(stw_tensor(pi, "f64")), pi)
  expect_identical(as.vector(stw_tensor(pi, "bf16")), 3.140625)
  expect_identical(stw_dtype(stw_relu(pi)), "f64")
})

test_that("integers that R cannot hold are never rounded, and never become NA", {
  expect_identical(as.vector(stw_tensor(-2^31, "i32")), -2^31)
  expect_identical(as.vector(stw_tensor(2^32 - 1, "u32")), 2^32 - 1)
  large <- stw_tensor("9007199254740993", "i64")
  expect_identical(as.character(large), "9007199254740993")
  expect_refusal(as.vector(large), "dtype", "use as.character()")
  expect_output(print(large), "9007199254740993")
  expect_refusal(stw_tensor(c(1, 2.5), "i32"), "dtype", "data[2] is 2.5, which i32 cannot hold")
  expect_refusal(stw_tensor(256L, "u8"), "dtype", "data[1] is 256")
})

test_that("a tensor is a copy", {
  values <- c(1, 2)
  x <- stw_tensor(values, "f64")
  copy <- stw_tensor(x)
  stw_fill(x, 0)
  expect_identical(values, c(1, 2))
  expect_values(copy, c(1, 2))
})

test_that("NA is refused by name and place, and NaN is a number", {
  expect_refusal(stw_tensor(matrix(c(1, NA, 3, 4), 2)), "argument", "tensor: data[2, 1] is NA")
  expect_refusal(stw_tensor(c(1:99, NA)), "argument", "data[100] is NA")
  expect_refusal(stw_tensor(c(TRUE, NA)), "argument", "data[2] is NA")
  expect_refusal(stw_tensor(1) + NA, "argument", "+: e2[1] is NA")
  expect_refusal(stw_full(2, NA_real_), "argument", "full: value is NA")
  expect_refusal(stw_full(c(2, NA), 1), "argument", "shape[2] is NA")
  expect_refusal(stw_sum(1, keep_axes = NA), "argument", "keep_axes is NA")
  expect_values(is.nan(stw_tensor(c(NaN, 1))), c(TRUE, FALSE))
})

test_that("an index that is NA is never wrapped, clipped or filled", {
  for (mode in c("raise", "clip", "wrap", "fill")) {
    for (indices in list(c(1L, NA), c(1, NA), factor(c("a", NA)))) {
      error <- expect_refusal(stw_take(four_rows, indices, mode = mode), "index", "indices[2] is NA")
      expect_equal(error$position, 2)
    }
  }
})

test_that("what is no array of numbers is refused", {
  expect_refusal(stw_tensor(letters), "dtype", "data is 26 character values")
  expect_refusal(stw_tensor(factor("a")), "dtype", "class factor")
  expect_refusal(stw_tensor(iris), "dtype", "class data.frame")
  expect_refusal(stw_tensor(NULL), "dtype", "data is NULL")
  expect_refusal(stw_tensor(array(0, rep(1, 9))), "shape", "over 8 axes")
  expect_refusal(stw_tensor(1, "float"), "argument", "not one of \"f32\"")
  expect_refusal(stw_relu(stw_key_map()), "argument", "not a stw_tensor")
})

test_that("messages count axes and the entries of lists from 1", {
  x <- stw_tensor(four_rows)
  expect_refusal(x[, 3], "index", "is 3, outside [1, 3) for axis 2 of shape [4, 2]")
  expect_refusal(stw_sum(x, 3), "shape", "axis 3 is not among the 2 axes of shape [4, 2]")
  expect_refusal(stw_sum(x, -3), "shape", "axis -3 is not among the 2 axes")
  expect_refusal(stw_sum(x, 0), "shape", "cannot be 0")
  expect_refusal(stw_sum(x, c(2, -1, 1)), "shape", "axes [2, -1, 1] name an axis twice")
  expect_refusal(stw_optimizer(list(x), "sgd"), "autograd", "parameters[1] ")
})

test_that("positions come back from 1, and optional results on request", {
  expect_values(stw_argsort(c(30, 10, 20)), order(c(30, 10, 20)))
  expect_values(stw_top_k(c(30, 10, 20), 2)$positions, c(1, 3))
  expect_values(stw_search(rbind(c(1, 0), c(0, 1), c(2, 2)), c(0, 1), 2, excluded = 3)$positions, 2:1)
  expect_values(stw_nonzero(diag(2)), cbind(1:2, 1:2))
  expect_values(stw_unique(c(5, 3, 5)), c(3, 5))
  expect_named(stw_unique(c(5, 3, 5), counts = TRUE), c("values", "counts"))
  expect_values(stw_split(four_rows, c(1, 3))[[2]], four_rows[2:4, ])
  groups <- factor(c("b", "a", "b", "a"))
  sums <- stw_unsorted_segment_reduce(four_rows, groups, 2)
  expect_values(sums, unname(rowsum(four_rows, groups)))
})

test_that("the forms that write give their destination, and never change R's values", {
  out <- stw_full(c(1, 2), 0)
  expect_invisible(stw_take_into(four_rows, 4, out))
  expect_values(stw_index_add_inplace(out, 1, 10), matrix(c(17, 18), 1))
  expect_refusal(stw_fill(four_rows, 0), "argument", "not a stw_tensor")
})

test_that("a quantised table is looked up like any other", {
  table <- stw_quantize_rows(rbind(c(0, 51, 255), 4))
  expect_identical(stw_quantization(table), c(bits = 8L, width = 3L))
  expect_null(stw_quantization(stw_tensor(1)))
  expect_values(stw_embedding_bag(table, 1:2, 1, weights = c(1, 2)), rbind(c(8, 59, 263)))
})

test_that("DLPack shares memory, and a pointer is taken once", {
  for (legacy in c(FALSE, TRUE)) {
    x <- stw_tensor(c(1, 2))
    pointer <- stw_to_dlpack(x, legacy)
    stw_fill(stw_from_dlpack(pointer), 7)
    expect_values(x, c(7, 7))
    expect_refusal(stw_from_dlpack(pointer), "argument", "used up")
  }
})

test_that("a tensor prints its type, its shape and a corner", {
  x <- stw_full(c(2000, 2), 1, requires_grad = TRUE)
  lines <- capture.output(print(x, n = 3))
  expect_identical(lines[1], "<stw_tensor: f32 2,000 x 2, requires gradients>")
  expect_identical(lines[2:5], capture.output(matrix(1, 3, 2)))
  expect_identical(capture.output(sum(stw_tensor(1:3))), c("<stw_tensor: i64 scalar>", "[1] 6"))
  expect_output(str(list(x = x)), "$ x: <stw_tensor: f32 2,000 x 2", fixed = TRUE)
})
