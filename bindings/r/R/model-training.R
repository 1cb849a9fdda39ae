# Training, which both models share. A step is one call of a captured graph, and the fitted model
# is plain R data.

# The groups of parameters that have a row for each level of a variable.
table_groups <- c("biases", "factors", "embeddings")

require_counts <- function(value, operation, argument, several = FALSE) {
  usable <- is.numeric(value) && isTRUE(all(value >= 1 & value < 2^31 & value %% 1 == 0))
  if (!(several && is.null(value)) && (!usable || (!several && length(value) != 1))) {
    refuse(operation, argument, "is ", described(value), ", not a whole number of 1 or more")
  }
}

training_settings <- function(operation, epochs, batch_size, learning_rate, penalty) {
  require_counts(epochs, operation, "epochs")
  require_counts(batch_size, operation, "batch_size")
  rates <- list(learning_rate = learning_rate, penalty = penalty)
  for (name in names(rates)) {
    rate <- rates[[name]]
    if (!is.numeric(rate) || !isTRUE(is.finite(rate) & rate >= 0)) {
      refuse(operation, name, "is ", described(rate), ", not a number of 0 or more")
    }
  }
  c(list(operation = operation, epochs = epochs, batch_size = batch_size), rates)
}

random_table <- function(rows, width, deviation) {
  matrix(stats::rnorm(rows * as.double(width), sd = deviation), rows)
}

map_leaves <- function(tree, f, ...) if (is.list(tree)) lapply(tree, map_leaves, f, ...) else f(tree, ...)

# Calls `f(table, variable)` on each table, and keeps the groups.
map_tables <- function(parameters, f) {
  lapply(parameters[names(parameters) %in% table_groups], function(tables) Map(f, tables, names(tables)))
}

looked_up <- function(parameters, ids) {
  map_tables(parameters, function(table, variable) stw_take(table, ids[[variable]]))
}

model_link <- function(model, rows, parameters) {
  if (inherits(model, "stw_factorization")) return(factorization_link(model, rows))
  embeddings_link(model, rows, parameters$layers)
}

# `...` is the algorithm and its settings.
fit_model <- function(model, frame, parameters, settings, ...) {
  y <- response_values(model, frame, settings$operation)
  offset <- frame_offset(frame)
  if (!all(is.finite(offset)) || (model$family == "multinomial" && any(offset != 0))) {
    refuse(settings$operation, "offset", "must be finite, and a multinomial model takes none")
  }
  model$weights <- case_weights(frame, settings$operation)
  intercept <- attr(model$terms, "intercept") * null_link(model$family, y, offset, model$weights)
  ids <- Map(level_rows, model$variables, frame[names(model$variables)])
  columns <- training_columns(model, ids, y, intercept + offset)

  trained <- stw_scope(train(model, parameters, columns, settings, ...))
  model$loss <- trained$loss * columns$scale^2
  model$coefficients <- c(
    list(intercept = intercept), labelled(model, trained$parameters, columns$scale)
  )
  model$linear.predictors <- predicted_link(model, ids, offset, frame)
  model$fitted.values <- inverse_link(model$family, model$linear.predictors)
  model$residuals <- response_residuals(y, model$fitted.values)
  model$error <- fit_error(model$family, y, model$fitted.values, model$weights)
  model
}

# A gaussian response is brought to unit size, so that the default rates suit it in any unit.
training_columns <- function(model, ids, y, base) {
  weights <- if (!is.null(model$weights)) model$weights / mean(model$weights)
  columns <- list(ids = ids, targets = y, weights = weights, scale = 1)
  if (model$family == "gaussian") {
    spread <- sqrt(mean((y - base)^2 * (weights %||% 1)))
    if (spread > 0) columns$scale <- spread
    columns$targets <- (y - base) / columns$scale
  } else if (model$family != "multinomial") {
    columns$base <- base
  }
  columns
}

train <- function(model, parameters, columns, settings, algorithm, ...) {
  parameters <- map_leaves(parameters, stw_tensor, requires_grad = TRUE)
  graph <- step_graph(model, parameters, columns, settings$penalty)
  optimizer <- stw_optimizer(unlist(parameters), algorithm, settings$learning_rate, ...)
  count <- length(columns$targets)
  loss <- numeric()
  for (epoch in seq_len(settings$epochs)) {
    is_last <- epoch == settings$epochs
    # The graph is the package's own, so a step is refused only for its numbers.
    loss[epoch] <- tryCatch(
      run_epoch(graph, optimizer, sample.int(count), settings, is_last) / count,
      stw_autograd_error = function(refusal) Inf
    )
    if (!is.finite(loss[epoch])) {
      refuse(settings$operation, "learning_rate", "is too high: the loss is no longer finite")
    }
  }
  read <- function(tensor) if (axis_count(tensor) == 1) as.vector(tensor) else as.array(tensor)
  list(parameters = map_leaves(parameters, read), loss = loss)
}

# The graph holds the data, and takes the numbers of the cases in a batch.
step_graph <- function(model, parameters, columns, penalty) {
  objective <- function(cases) {
    batch <- function(column) stw_take(stw_tensor(column), cases)
    rows <- looked_up(parameters, lapply(columns$ids, batch))
    link <- model_link(model, rows, parameters)
    if (!is.null(columns$base)) link <- link + batch(columns$base)
    losses <- family_losses(model$family, link, batch(columns$targets))
    loss <- sum(if (is.null(columns$weights)) losses else losses * batch(columns$weights))
    if (penalty == 0) return(list(objective = loss, loss = stw_detach(loss)))
    size <- Reduce(`+`, lapply(unlist(rows), function(picked) sum(stw_square(picked))))
    list(objective = loss + penalty * size, loss = loss)
  }
  stw_capture(objective, list(cases = 1L), unlist(parameters))
}

# The rate falls towards 0 in the last epoch, so that the fit does not end on the noise of a batch.
run_epoch <- function(graph, optimizer, cases, settings, is_last) {
  count <- length(cases)
  total <- 0
  for (done in seq(0, count - 1, by = settings$batch_size)) {
    if (is_last) stw_learning_rate(optimizer) <- settings$learning_rate * (1 - done / count)
    batch <- cases[(done + 1):min(done + settings$batch_size, count)]
    outputs <- stw_graph_step(graph, optimizer, list(cases = batch))
    total <- total + as.double(outputs$loss)
    stw_release(outputs)
  }
  total
}

# The parameters in the unit of the response, with each row named by its level.
labelled <- function(model, parameters, scale) {
  rescale <- if (inherits(model, "stw_factorization")) scaled_factorization else scaled_embeddings
  parameters <- rescale(parameters, scale)
  tables <- map_tables(parameters, function(table, variable) {
    levels <- model$variables[[variable]]$levels
    if (is.matrix(table)) `rownames<-`(table, levels) else stats::setNames(table, levels)
  })
  replace(parameters, names(tables), tables)
}
