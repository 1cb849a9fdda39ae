# Entity embeddings: effects as in `glm`, and a perceptron over the numbers and a row for each level.

stw_embed <- function(formula, data, dimensions = 8L, hidden = 64L, bins = NULL, penalty = NULL,
                      family = NULL, epochs = NULL, batch_size = NULL, learning_rate = NULL,
                      weights, subset, na.action = stats::na.pass) {
  require_counts(hidden, "embed", "hidden", several = TRUE)
  require_counts(bins %||% 1, "embed", "bins")
  settings <- training_settings("embed", epochs, batch_size, learning_rate, penalty)
  call <- match.call()
  frame <- training_frame(call, formula, data, na.action, "embed")
  for (term in names(written_interactions(frame))) {
    refuse("embed", "formula", "has ", term, ", but the hidden layers learn interactions: use +")
  }
  # A table for each of very many numbers costs far more than it tells.
  has_few_numbers <- sum(vapply(frame$columns, is_measure, NA)) <= 32
  bins <- bins %||% if (has_few_numbers) min(ceiling(sqrt(length(frame$labels))), 64)
  variables <- new_variables(frame, function(name) name %in% frame$groups, bins, "embed")
  model <- new_model("stw_embeddings", call, frame, family, variables, "embed")
  data <- training_data(model, frame, "embed")
  model$effects <- new_effects(model, term_members(frame$terms), frame$random, data$cases)
  widths <- table_widths(dimensions, names(variables))[names(level_counts(model))]
  has_bias <- names(widths) %in% names(Filter(function(effect) length(effect$ids) > 0, model$effects))
  model <- fit_model(model, data, perceptron_network(model, widths - (has_bias & widths > 1), hidden), settings)
  with_biases_in_rows(model, widths[has_bias])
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
  stats::setNames(widths, variables)
}

perceptron_network <- function(model, widths, hidden) {
  sizes <- level_counts(model)
  inputs <- sum(widths) + 2 * sum(lengths(lapply(model$variables, `[[`, "center")))
  layers <- Map(random_layer, c(inputs, hidden), c(hidden, output_count(model)))
  names(layers) <- c(sprintf("hidden%d", seq_along(hidden)), "output")
  rescaled <- function(parameters, scale) {
    parameters$layers$output <- lapply(parameters$layers$output, `*`, scale)
    parameters
  }
  list(
    # A small output leaves the fit of the effects nearly as it is.
    parameters = rescaled(list(embeddings = Map(random_table, sizes, widths, 0.1), layers = layers), 0.1),
    optimizer = list(algorithm = "adam"),
    learning_rate = 0.005,
    steps = 64,
    penalties = if (any(sizes > 1)) c(0.1, 0.01, 0.001, 0) else 0,
    rescaled = rescaled,
    # The biases already tell all that one variable's levels can.
    is_needless = length(model$variables) == 1 && identical(model$variables[[1]]$is_list, FALSE)
  )
}

# The layers learn only what the effects leave. So that a level's row tells all that is known of it,
# its bias becomes the first column, to which the layers give no weight. A lone column that they use stays.
with_biases_in_rows <- function(model, widths) {
  coefficients <- model$coefficients
  unit <- stats::sd(c(model$linear.predictors))
  if (!isTRUE(unit > 0)) unit <- 1
  weight <- coefficients$layers[[1]]$weight
  for (name in names(widths)[widths > 1 | model$epochs == 0]) {
    biases <- coefficients$biases[[name]]
    if (is.matrix(biases)) biases <- stats::prcomp(biases, rank. = 1)$x
    if (widths[[name]] > 1) {
      earlier <- coefficients$embeddings[seq_len(match(name, names(coefficients$embeddings)) - 1)]
      columns <- append(seq_len(ncol(weight)), ncol(weight) + 1, sum(vapply(earlier, ncol, 0)))
      weight <- cbind(weight, 0)[, columns, drop = FALSE]
      coefficients$embeddings[[name]] <- cbind(0, coefficients$embeddings[[name]])
    }
    coefficients$embeddings[[name]][, 1] <- biases / unit
  }
  coefficients$layers[[1]]$weight <- weight
  model$coefficients <- coefficients
  model
}

random_layer <- function(inputs, outputs) {
  draw <- function(count) stats::runif(count, -1, 1) / sqrt(inputs)
  list(weight = matrix(draw(outputs * inputs), outputs), bias = draw(outputs))
}

perceptron_output <- function(layers, inputs) {
  values <- stw_concat(unname(inputs), axis = 2L)
  for (depth in seq_along(layers)) {
    activation <- if (depth < length(layers)) "relu" else "none"
    values <- stw_linear(values, layers[[depth]]$weight, layers[[depth]]$bias, activation)
  }
  if (peeked_shape(values)[2] > 1) values else stw_reshape(values, -1L)
}
