# What both models do to fit: first the effects, then the network on what those leave, and then the
# effects again beside the network. The network is the factors, or the embeddings with their layers.
# The fitted model is plain R data.

require_counts <- function(value, operation, argument, several = FALSE) {
  usable <- is.numeric(value) && isTRUE(all(value >= 1 & value < 2^31 & value %% 1 == 0))
  if (!(several && is.null(value)) && (!usable || (!several && length(value) != 1))) {
    refuse(operation, argument, "is ", described(value), ", not a whole number of 1 or more")
  }
}

# A setting that is NULL is chosen from the data.
training_settings <- function(operation, epochs, batch_size, learning_rate, penalty) {
  require_counts(epochs %||% 1, operation, "epochs")
  require_counts(batch_size %||% 1, operation, "batch_size")
  rates <- list(learning_rate = learning_rate, penalty = penalty)
  for (name in names(rates)) {
    rate <- rates[[name]] %||% 0
    if (!is.numeric(rate) || !isTRUE(is.finite(rate) & rate >= 0)) {
      refuse(operation, name, "is ", described(rate), ", not a number of 0 or more")
    }
  }
  c(list(operation = operation, epochs = epochs, batch_size = batch_size), rates)
}

new_model <- function(class, call, frame, family, variables, operation) {
  family <- family_name(family, frame$response, operation)
  model <- list(
    call = call,
    formula = frame$formula,
    terms = frame$terms,
    na.action = frame$na.action,
    columns = frame$needs,
    family = family,
    classes = response_classes(frame$response, family),
    variables = variables
  )
  structure(model, class = c(class, "stw_model"))
}

# The `cases`, their `targets`, `offset` and `weights`, and how many `observations` they stand for.
training_data <- function(model, frame, operation) {
  if (!all(is.finite(frame$offset)) || (model$family == "multinomial" && any(frame$offset != 0))) {
    refuse(operation, "offset", "must be finite, and a multinomial model takes none")
  }
  response <- response_targets(model, frame, operation)
  weights <- response$weights %||% rep(1, length(frame$labels))
  is_counted <- are_counts(weights, response$targets, model$family)
  # Weights that add up to 1, say, do not mean that there is one observation.
  weights <- weights / min(mean(weights[weights > 0]), 1)
  list(
    cases = encoded_cases(model$variables, frame$columns),
    targets = response$targets,
    offset = array(frame$offset, dim(response$targets)),
    weights = weights,
    observations = if (is_counted) sum(weights) else sum(weights > 0),
    given_weights = response$weights,
    labels = frame$labels
  )
}

# A binomial weight is a number of trials. Other whole weights count repeated rows, unless they look
# like the precisions of means, which all differ.
are_counts <- function(weights, targets, family) {
  are_precisions <- family == "gaussian" && !any(weights == 1) && length(unique(c(targets))) > length(targets) / 2
  family == "binomial" || (all(weights %% 1 == 0) && !are_precisions)
}

# Gives the model its coefficients. `network` is NULL, or as `fit_network` takes it.
fit_model <- function(model, data, network, settings) {
  family <- model_family(model)
  is_penalised <- !isTRUE(settings$penalty == 0)
  stw_scope(stw_no_grad({
    fits <- lapply(poolings(model, data$cases), function(pooling) {
      model$effects <- lapply(model$effects, replace, "pooling", pooling)
      design <- effects_design(model, data)
      start <- stw_scope(first_effects(design, family, data, is_penalised))
      fit <- with_free_slopes(fit_effects(design, family, data, start, is_penalised), design, family, data)
      list(model = model, design = design, fit = fit)
    })
    best <- fits[[which.min(vapply(fits, function(one) information_criterion(one$fit, family, data), 0))]]
    model <- best$model
    fit <- best$fit
    refit <- function(changes, estimate) {
      fit_effects(best$design, family, replace(data, names(changes), changes), best$fit, estimate)
    }
    if (!is.null(network)) {
      link_without <- function(weights) refit(list(weights = weights), FALSE)$link
      model <- fit_network(model, data, network, settings, fit$link, link_without)
      if (model$epochs > 0) fit <- refit(list(offset = data$offset + network_link(model, data$cases)), is_penalised)
    }
    model$coefficients <- c(effect_coefficients(model, best$design, fit$coefficients), model$coefficients)
    model$loss <- model$loss %||% fit$loss
    if (!fit$converged) model <- not_converged(model, settings, "the effects moved for ", max_newton_steps, " steps")
    model$converged <- model$converged %||% TRUE
    with_fitted_values(model, data, fit$link)
  }))
}

# The values of a list add their effects up or average them, whichever fits better.
poolings <- function(model, cases) {
  lengths <- cases$lengths[unlist(lapply(model$effects, `[[`, "ids"))]
  c("sum", if (any(unlist(lengths) > 1)) "mean")
}

information_criterion <- function(fit, family, data) {
  2 * fit$freedom + if (family$has_dispersion) data$observations * log(fit$deviance) else fit$deviance
}

not_converged <- function(model, settings, ...) {
  message <- paste0(settings$operation, ": the fit has not converged: ", ...)
  warning(warningCondition(message, class = "stw_convergence_warning"))
  model$converged <- FALSE
  model
}

with_fitted_values <- function(model, data, link) {
  means <- model_family(model)$mean(link)
  model$weights <- data$given_weights
  model$linear.predictors <- labelled(model, link, data$labels)
  model$fitted.values <- labelled(model, means, data$labels)
  model$residuals <- labelled(model, data$targets - means, data$labels)
  model$error <- fit_error(model)
  model
}

# A vector, or a matrix with a column for each class, whose rows have these names.
labelled <- function(model, values, labels) {
  if (ncol(values) == 1) stats::setNames(values[, 1], labels) else `dimnames<-`(values, list(labels, model$classes))
}
