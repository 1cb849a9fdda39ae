test_that("no export masks a function of R's own packages", {
  own <- c("base", "stats", "utils", "graphics", "grDevices", "methods", "parallel", "tools")
  taken <- unlist(lapply(own, getNamespaceExports))
  expect_identical(intersect(getNamespaceExports("strewn"), taken), character())
})

test_that("R reaches every routine of the shim, and so the whole C API", {
  objects <- as.list(asNamespace("strewn"), all.names = TRUE)
  used <- unlist(lapply(Filter(is.function, objects), function(f) all.names(body(f))))
  routines <- grep("^C_", names(objects), value = TRUE)
  expect_gt(length(routines), 200)
  expect_identical(setdiff(routines, used), character())
})

test_that("loading the package leaves R's random numbers alone", {
  expect_identical(in_new_process(quote({
    library(strewn)
    cat(exists(".Random.seed"))
  })), "FALSE")
})
