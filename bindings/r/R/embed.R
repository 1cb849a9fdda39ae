# Entity embeddings: a row for each level of each variable, side by side under a perceptron.

stw_embed <- function(formula, data, dimensions = 8L, hidden = 64L, bins = 64L, penalty = 0,
                      family = NULL, epochs = 6L, batch_size = 256L, learning_rate = 0.002,
                      weights, subset, na.action = stats::na.pass) {
  require_counts(hidden, "embed", "hidden", several = TRUE)
  require_counts(bins, "embed", "bins")
  settings <- training_settings("embed", epochs, batch_size, learning_rate, penalty)
  call <- match.call()
  frame <- training_frame(call, formula, data, na.action, "embed")
  members <- term_members(frame)
  for (term in names(members)[lengths(members) > 1]) {
    refuse("embed", "formula", "has ", term, ", but the hidden layers learn interactions: use +")
  }
  model <- new_model("stw_embeddings", call, frame, family, bins, "embed")

  sizes <- level_counts(model)
  dimensions <- table_widths(dimensions, names(sizes))
  outputs <- if (model$family == "multinomial") length(model$classes) else 1L
  parameters <- list(
    embeddings = Map(random_table, sizes, dimensions, 0.1),
    layers = Map(random_layer, c(sum(dimensions), hidden), c(hidden, outputs))
  )
  names(parameters$layers) <- c(sprintf("hidden%d", seq_along(hidden)), "output")
  fit_model(model, frame, parameters, settings, "adam")
}

# One number for all variables, or one for each by name. An entry with no name is for the rest.
table_widths <- function(dimensions, variables) {
  require_counts(dimensions, "embed", "dimensions", several = TRUE)
  labels <- names(dimensions) %||% character(length(dimensions))
  for (label in setdiff(labels, c(variables, ""))) {
    refuse("embed", "dimensions", "names ", described(label), ", which is not in the formula")
  }
  widths <- unname(dimensions)[match(variables, labels, nomatch = match("", labels))]
  if (anyNA(widths) || anyDuplicated(labels)) {
    refuse("embed", "dimensions", "must give each variable one number, as in c(8, user = 32)")
  }
  widths
}

random_layer <- function(inputs, outputs) {
  draw <- function(count) stats::runif(count, -1, 1) / sqrt(inputs)
  list(weight = matrix(draw(outputs * inputs), outputs), bias = draw(outputs))
}

embeddings_link <- function(model, rows, layers) {
  values <- stw_concat(rows$embeddings, axis = 2L)
  for (depth in seq_along(layers)) {
    activation <- if (depth < length(layers)) "relu" else "none"
    values <- stw_linear(values, layers[[depth]]$weight, layers[[depth]]$bias, activation)
  }
  if (model$family == "multinomial") values else stw_reshape(values, -1L)
}

scaled_embeddings <- function(parameters, scale) {
  parameters$layers$output <- lapply(parameters$layers$output, `*`, scale)
  parameters
}
