bag_model <- function() {
  table <- stw_tensor(four_rows, requires_grad = TRUE)
  pool <- function(ids, offsets) stw_embedding_bag(table, ids, offsets)
  stw_capture(pool, list(ids = 1:2, offsets = 1L), list(table = table))
}

two_bags <- list(offsets = c(1, 3), ids = c(1, 2, 4))
two_sums <- rbind(c(4, 6), c(7, 8))

test_that("a graph takes other sizes, with its inputs by name", {
  graph <- stw_graph_set_schedule(bag_model(), "in_order")
  expect_values(stw_graph_run(graph, two_bags)$output, two_sums)
  expect_identical(stw_graph_index_base(graph), 1L)
  expect_refusal(stw_graph_run(graph, list(ids = 1)), "argument", "lacks \"offsets\"")
  expect_refusal(stw_graph_run(graph, list(ids = NA, offsets = 1)), "argument", "ids[1] is NA")
  expect_refusal(stw_graph_run(graph, list(ids = 5, offsets = 1)), "index", "is 5")
})

test_that("operators and subscripts do not fix the size of the example", {
  f <- function(x, ids) (x[ids, ] * x[ids, 2] - 1)[, 1]
  graph <- stw_capture(f, list(x = four_rows, ids = 2L))
  expect_values(stw_graph_run(graph, list(x = four_rows, ids = 3:1))$output, f(four_rows, 3:1))
})

test_that("a capture fixes the extents that it is given", {
  graph <- stw_capture(function(x) list(y = -x), list(x = four_rows), shapes = list(x = c(NA, 2)))
  expect_identical(unname(stw_graph_inputs(graph)$shape[[1]]), c(NA, 2))
  expect_identical(stw_graph_outputs(graph)$name, "y")
  expect_refusal(stw_graph_run(graph, list(x = diag(3))), "shape")
  expect_output(print(graph), "1 node, indices from 1>\n  input  x: f32 [?, 2]", fixed = TRUE)
})

test_that("a capture that fails is over", {
  expect_error(stw_capture(function(x) as.vector(x), list(x = 1)), class = "stw_error")
  expect_false(stw_is_capturing())
  expect_refusal(stw_capture(identity, list(1)), "argument", "no name")
})

test_that("a step trains a copy, and the original stays", {
  served <- bag_model()
  tuned <- stw_graph_copy(served)
  loss <- stw_capture(function(...) sum(stw_graph_run(tuned, list(...))$output), two_bags[2:1] |>
    lapply(as.integer))
  optimizer <- stw_optimizer(stw_graph_parameters(loss), "sgd", 1)
  expect_values(stw_graph_step(loss, optimizer, two_bags)$output, 25)
  expect_values(stw_graph_initializers(tuned)$table, four_rows - c(1, 1, 0, 1))
  expect_values(stw_graph_run(served, two_bags)$output, two_sums)
  expect_length(stw_graph_parameters(stw_graph_set_trainable(served, "table", FALSE)), 0)
})

test_that("an ONNX file keeps the weights, the metadata and the key maps", {
  graph <- bag_model() |>
    stw_graph_set_initializer("table", four_rows * 2) |>
    stw_graph_set_metadata("version", "3") |>
    stw_graph_set_key_map("words", stw_key_map(c("a", "b")))
  path <- stw_graph_save(graph, tempfile(fileext = ".onnx"))
  sources <- list(list(path), list(path, mapped = TRUE), list(stw_graph_save_bytes(graph)))
  for (source in sources) {
    loaded <- do.call(stw_graph_load, source)
    expect_values(stw_graph_run(loaded, two_bags)$output, two_sums * 2)
    expect_identical(stw_graph_metadata(loaded), c(version = "3"))
    expect_identical(stw_key_map_keys(stw_graph_key_maps(loaded)$words), c("a", "b"))
  }
})

test_that("a model from PyTorch counts from 0, and says so", {
  graph <- stw_graph_load(outside_file("STREWN_TEST_DATA", "onnx-models/pytorch-embedding/model.onnx"))
  expect_identical(stw_graph_index_base(graph), 0L)
  inputs <- stats::setNames(list(rbind(c(3, 0, 1, 0))), stw_graph_inputs(graph)$name)
  table <- as.array(stw_graph_initializers(graph)[[1]])
  expect_values(stw_graph_run(graph, inputs)[[1]][1, , ], table[c(4, 1, 2, 1), ])
})

test_that("nodes are listed as captured, as planned and as timed", {
  table <- stw_tensor(four_rows)
  inputs <- list(ids = rbind(1:2))
  graph <- stw_capture(function(ids) stw_sum(stw_embedding(table, ids), 2), inputs)
  nodes <- stw_graph_nodes(graph)
  expect_identical(nodes$operator, c("embedding", "sum"))
  expect_identical(nodes$inputs[[2]], nodes$outputs[[1]])
  profile <- stw_graph_profile(graph, inputs)
  expect_identical(nrow(profile), 1L)
  expect_gt(profile$seconds, 0)
})

test_that("a loaded graph serves until its parameters are asked for", {
  weight <- stw_full(100, 1, requires_grad = TRUE)
  graph <- stw_capture(function(x) stw_dropout(x * weight), list(x = rep(1, 100)), list(weight = weight))
  loaded <- stw_graph_load(stw_graph_save_bytes(graph))
  run <- function() stw_graph_run(loaded, list(x = rep(1, 100)))$output
  expect_values(run(), rep(1, 100))
  expect_false(stw_requires_grad(run()))
  expect_named(stw_graph_parameters(loaded), "weight")
  expect_setequal(as.vector(run()), c(0, 2))
  expect_values(stw_no_grad(run()), rep(1, 100))
})

test_that("an export's padding row is not trained", {
  graph <- stw_graph_load(outside_file("STREWN_TEST_DATA", "onnx-models/pytorch-embedding/model.onnx"))
  name <- names(stw_graph_initializers(graph))[1]
  padded <- stw_graph_with_padding_row(graph, name, 1)
  table <- stw_graph_parameters(stw_graph_set_trainable(padded, name))[[name]]
  output <- stw_graph_run(padded, stats::setNames(list(rbind(c(3, 0, 1, 0))), stw_graph_inputs(graph)$name))[[1]]
  expect_identical(as.array(stw_grad(output, table))[1:4, 1], c(2, 0, 0, 1))
})

test_that("only an export takes another choice for fine-tuning", {
  expect_refusal(stw_graph_with_padding_row(bag_model(), "table", 0), "argument", "Gather")
  expect_refusal(stw_graph_with_tied(bag_model(), "table", "table"), "argument", "graph_with_tied")
  expect_refusal(stw_graph_with_untied(bag_model(), "absent"), "not_found", "absent")
})
