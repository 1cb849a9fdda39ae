# The part of a model that is made of rows: the factors, or the embeddings with their layers.

# The groups of parameters that have a row for each level of a variable.
table_groups <- c("factors", "embeddings")

# The fields of cases that a network reads.
input_groups <- c("ids", "starts", "numbers")

# It bounds the memory that the hidden layers take.
prediction_batch_size <- 16384L

random_table <- function(rows, width, deviation) {
  matrix(stats::rnorm(rows * as.double(width), sd = deviation), rows, width)
}

map_leaves <- function(tree, f, ...) if (is.list(tree)) lapply(tree, map_leaves, f, ...) else f(tree, ...)

network_tables <- function(parameters) parameters$factors %||% parameters$embeddings

# Replaces each table by `f(table, variable)`.
map_tables <- function(parameters, f) {
  groups <- intersect(names(parameters), table_groups)
  parameters[groups] <- lapply(parameters[groups], function(tables) Map(f, tables, names(tables)))
  parameters
}

# The cases with only what these tables need, and with all numbers in one matrix if there are layers.
network_cases <- function(model, cases, parameters) {
  names <- names(network_tables(parameters))
  measured <- if (!is.null(parameters$layers)) names(cases$numbers)
  numbers <- Map(perceptron_numbers, model$variables[measured], cases$numbers[measured])
  with_starts(list(
    count = cases$count,
    ids = cases$ids[names],
    lengths = cases$lengths[intersect(names, names(cases$lengths))],
    numbers = if (length(numbers) > 0) list(all = do.call(cbind, numbers)) else list()
  ))
}

# The network's output, from cases whose fields may be tensors, and the `rows` that they looked up.
network_output <- function(model, parameters, cases) {
  tables <- network_tables(parameters)
  rows <- by_name(names(tables), function(name) {
    starts <- cases$starts[[name]]
    if (is.null(starts)) return(stw_take(tables[[name]], cases$ids[[name]]))
    stw_embedding_bag(tables[[name]], cases$ids[[name]], starts, reduce = "mean")
  })
  output <- if (is.null(parameters$layers)) {
    factorization_output(model$pairs, rows)
  } else {
    perceptron_output(parameters$layers, c(rows, lapply(cases$numbers, as_tensor, "f32", "predict", "numbers")))
  }
  list(output = output, rows = rows)
}

# The fitted network's part of the link, with a column for each output.
network_link <- function(model, cases) {
  link <- matrix(0, cases$count, output_count(model))
  parameters <- model$coefficients[intersect(names(model$coefficients), c(table_groups, "layers"))]
  if (length(unlist(parameters, recursive = FALSE)) == 0) return(link)
  cases <- network_cases(model, cases, parameters)
  used <- lapply(cases$ids, unique)
  cases$ids <- Map(match, cases$ids, used)
  stw_scope({
    parameters <- map_leaves(map_tables(parameters, function(table, name) rows_of(table, used[[name]])), stw_tensor)
    for (batch in batches(seq_len(cases$count), prediction_batch_size)) {
      link[batch, ] <- stw_scope(as.vector(network_output(model, parameters, cases_at(cases, batch))$output))
    }
  })
  link
}

batches <- function(cases, size) {
  lapply(seq_len(ceiling(length(cases) / size)) - 1, function(done) {
    cases[(done * size + 1):min((done + 1) * size, length(cases))]
  })
}
