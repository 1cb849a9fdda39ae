# The R side of the exchange of models, as bindings/vectors/README.md describes it.
library(strewn)

read_texts <- function(path) {
  fields <- strsplit(readLines(path, encoding = "UTF-8"), " ", fixed = TRUE)
  words <- lapply(fields, `[`, -1)
  list(
    classes = as.integer(vapply(fields, `[`, "", 1)) + 1L,
    words = as.character(unlist(words)),
    offsets = cumsum(c(1L, lengths(words)))[seq_along(words)]
  )
}

scores <- function(weights, ids, offsets) {
  bags <- stw_embedding_bag(weights$table, ids, offsets, reduce = "mean")
  stw_linear(bags, weights$weight, weights$bias)
}

from_training <- function(texts, folder) {
  words <- stw_key_map(texts$words)
  ids <- stw_key_map_find(words, texts$words)
  shapes <- list(table = c(stw_key_map_row_count(words), 8), weight = c(3, 8), bias = 3)
  weights <- lapply(shapes, stw_random_normal, deviation = 0.1, requires_grad = TRUE)
  optimizer <- stw_optimizer(weights, "adagrad", 0.5)
  for (step in 1:50) {
    stw_backward(stw_cross_entropy(scores(weights, ids, texts$offsets), texts$classes))
    stw_optimizer_step(optimizer)
  }
  model <- function(ids, offsets) list(probabilities = stw_softmax(scores(weights, ids, offsets)))
  stw_save(c(weights, list(words = words)), file.path(folder, "model.safetensors"))
  stw_capture(model, list(ids = ids, offsets = texts$offsets), weights) |>
    stw_graph_set_key_map("words", words) |>
    stw_graph_save(file.path(folder, "model.onnx"))
  model(ids, texts$offsets)$probabilities
}

from_weights <- function(texts, folder) {
  weights <- stw_load(file.path(folder, "model.safetensors"))
  ids <- stw_key_map_find(stw_key_map_load(weights, "words"), texts$words)
  stw_softmax(scores(weights, ids, texts$offsets))
}

from_graph <- function(texts, folder) {
  graph <- stw_graph_load(file.path(folder, "model.onnx"))
  ids <- stw_key_map_find(stw_graph_key_maps(graph)$words, texts$words)
  shift <- stw_graph_index_base(graph) - 1L
  stw_graph_run(graph, list(ids = ids + shift, offsets = texts$offsets + shift))$probabilities
}

commands <- list(train = from_training, weights = from_weights, graph = from_graph)
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 3 || !arguments[1] %in% names(commands)) {
  stop("usage: exchange train|weights|graph TEXTS FOLDER", call. = FALSE)
}
probabilities <- commands[[arguments[1]]](read_texts(arguments[2]), arguments[3])
utils::write.table(as.matrix(probabilities), row.names = FALSE, col.names = FALSE)
