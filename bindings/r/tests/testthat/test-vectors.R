# The cases that every binding shares. They are written in C's terms: row-major, and from 0.

written_array <- function(written, shift = 0) {
  values <- vapply(written$values, as.double, 0) + shift
  shape <- unlist(written$shape)
  if (length(shape) > 1) aperm(array(values, rev(shape))) else values
}

written_tensor <- function(written, shift = 0) {
  tensor <- stw_tensor(written_array(written, shift), written$dtype)
  if (length(written$shape) == 0) stw_reshape(tensor, NULL) else tensor
}

value_of <- function(item) {
  shift <- item$kind %in% c("indices", "index", "positions")
  if (!is.null(names(item$value))) return(written_tensor(item$value, shift))
  value <- unlist(item$value)
  if (item$kind %in% c("axis", "axes")) return(value + (value >= 0))
  if (item$kind == "bool") as.logical(value) else if (shift) value + 1 else value
}

by_item <- function(items) stats::setNames(lapply(items, value_of), lapply(items, `[[`, "name"))

expect_same_tensors <- function(actual, expected) {
  for (name in names(expected)) {
    expect_identical(stw_dtype(actual[[name]]), stw_dtype(expected[[name]]))
    expect_identical(dim(actual[[name]]), dim(expected[[name]]))
    got <- as.double(actual[[name]])
    wanted <- as.double(expected[[name]])
    expect_identical(is.nan(got), is.nan(wanted))
    expect_true(all(got == wanted | abs(got - wanted) <= 1e-4, na.rm = TRUE), label = name)
  }
}

# The outputs by name.
run_case <- function(case, given) {
  operator <- getExportedValue("strewn", paste0("stw_", case$operator))
  names <- vapply(case$outputs, `[[`, "", "name")
  given[setdiff(intersect(names, names(formals(operator))), names(given))] <- TRUE
  result <- do.call(operator, given)
  if (is.list(result)) result else stats::setNames(list(result), c(names, "out")[1])
}

expect_case_fails <- function(case, given) {
  expected <- if (is.null(case$error)) list(status = "index") else case$error
  error <- expect_refusal(run_case(case, given), expected$status)
  for (field in setdiff(names(expected), "status")) {
    is_counted <- field %in% c("value", "position")
    expect_equal(error[[field]], if (is_counted) expected[[field]] + 1 else expected[[field]])
  }
  expect_same_tensors(given, Filter(is.object, by_item(case$arguments)))
  expect_values(stw_take(four_rows, 2), matrix(c(3, 4), 1))
}

expect_case_passes <- function(case, given) {
  gradients <- by_item(case$gradients)
  for (name in names(gradients)) stw_requires_grad(given[[name]]) <- TRUE
  outputs <- run_case(case, given)
  expect_same_tensors(outputs, by_item(case$outputs))
  if (length(gradients) > 0) {
    incoming <- if (!is.null(case$output_grad)) written_tensor(case$output_grad)
    expect_same_tensors(stw_grad(outputs[[1]], given[names(gradients)], incoming), gradients)
  }
}

cases <- jsonlite::read_json(outside_file("STREWN_TEST_VECTORS", "cases.json"))

for (case in cases$operators) {
  test_that(case$name, {
    given <- by_item(c(case$arguments, case$options))
    fails <- any(c("error", "counts_from_end") %in% names(case))
    if (fails) expect_case_fails(case, given) else expect_case_passes(case, given)
  })
}

for (case in cases$optimizers) {
  test_that(case$name, {
    table <- stw_tensor(written_tensor(case$table), requires_grad = TRUE)
    optimizer <- do.call(stw_optimizer, c(list(table, case$algorithm), case$options))
    for (step in case$steps) {
      for (lookup in step) {
        rows <- stw_embedding(table, written_array(lookup$indices, 1))
        stw_backward(rows, written_array(lookup$gradient))
      }
      stw_optimizer_step(optimizer)
    }
    expect_same_tensors(list(table = table), list(table = written_tensor(case$expected)))
  })
}
