# A model's response as numbers, and how far the fit is from it.

response_classes <- function(response, family) {
  if (family %in% c("gaussian", "poisson")) return(NULL)
  if (is.logical(response)) return(c("FALSE", "TRUE"))
  if (family == "binomial" && is.numeric(response)) c("0", "1") else levels(factor(response))
}

# Gives the `targets` as a matrix, and the `weights`, which for counts of successes and failures
# include their sum.
response_targets <- function(model, frame, operation) {
  name <- names(term_variables(frame$terms))[1]
  response <- frame$response
  if (is.list(response) || NCOL(response) > 1 + (model$family == "binomial")) {
    refuse(operation, name, "must have one value in each row", kind = "shape")
  }
  if (model$family == "multinomial" || (model$family == "binomial" && !is.numeric(response))) {
    return(list(targets = class_targets(model, response, name, operation), weights = frame$weights))
  }
  values <- response_numbers(model, frame, name, operation)
  if (ncol(values) == 1) return(list(targets = values, weights = frame$weights))
  trials <- rowSums(values)
  list(
    targets = values[, 1, drop = FALSE] / (trials + (trials == 0)),
    weights = case_weights(trials * (frame$weights %||% 1), operation)
  )
}

response_numbers <- function(model, frame, name, operation) {
  response <- frame$response
  if (!is_measure(response)) refuse(operation, name, "must be numeric", kind = "dtype")
  values <- matrix(as.double(response), NROW(response))
  lowest <- if (model$family == "gaussian") -Inf else 0
  highest <- if (model$family == "binomial" && ncol(values) == 1) 1 else Inf
  for (at in which(!is.finite(values) | values < lowest | values > highest)) {
    refuse(
      operation, name, "is ", values[at], " in row ", frame$labels[row(values)[at]],
      ", which a ", model$family, " response cannot be"
    )
  }
  values
}

class_targets <- function(model, response, name, operation) {
  count <- length(model$classes)
  if (count < 2) refuse(operation, name, "has only one class")
  if (count > 2 && model$family == "binomial") {
    refuse(operation, name, "has ", count, " classes, and a binomial response has two")
  }
  classes <- match(as.character(response), model$classes)
  if (anyNA(classes)) refuse(operation, name, "has NA as a class: give it a name, or drop such rows")
  1 * outer(classes, if (model$family == "binomial") 2L else seq_len(count), `==`)
}

# What a fitted model has of its training data, with matrices for `targets`, `means` and `link`.
fitted_parts <- function(model) {
  means <- as.matrix(model$fitted.values)
  targets <- means + model$residuals
  if (model$family != "gaussian") targets <- round(targets, 10)
  list(
    targets = targets, means = means, link = as.matrix(model$linear.predictors),
    weights = model$weights %||% rep(1, nrow(means))
  )
}

case_deviances <- function(model, parts) {
  parts$weights * pmax(model_family(model)$deviance(parts$targets, parts$link), 0)
}

deviance.stw_model <- function(object, ...) sum(case_deviances(object, fitted_parts(object)))

residuals.stw_model <- function(object, type = c("deviance", "pearson", "working", "response"), ...) {
  type <- if (missing(type) && object$family == "multinomial") "response" else match.arg(type)
  chkDots(...)
  parts <- fitted_parts(object)
  variances <- pmax(drop(model_family(object)$variance(parts$means)), .Machine$double.eps)
  signs <- if (object$family == "multinomial") 1 else sign(object$residuals)
  residuals <- switch(type,
    deviance = signs * sqrt(case_deviances(object, parts)),
    pearson = object$residuals * sqrt(parts$weights / variances),
    working = object$residuals / variances,
    response = object$residuals
  )
  stats::naresid(object$na.action, residuals)
}

# One figure for how well the model fits, under its name.
fit_error <- function(model) {
  parts <- fitted_parts(model)
  average <- function(values) stats::weighted.mean(values, parts$weights)
  classes <- likeliest_class(parts$means)
  switch(model$family,
    gaussian = c(RMSE = sqrt(average(model$residuals^2))),
    poisson = c(`mean deviance` = deviance.stw_model(model) / sum(parts$weights)),
    binomial = c(`error rate` = average(abs(parts$targets - (classes - 1)))),
    multinomial = c(`error rate` = average(1 - parts$targets[cbind(seq_along(classes), classes)]))
  )
}
