# What differs with the kind of response.

family_links <- c(gaussian = "identity", binomial = "logit", poisson = "log", multinomial = "softmax")

# `family` is a name, or as for `glm`. NULL goes by the response.
family_name <- function(family, response, operation) {
  if (is.null(family)) {
    if (is.numeric(response)) return("gaussian")
    return(if (length(unique(response)) > 2) "multinomial" else "binomial")
  }
  if (is.function(family)) family <- family()
  if (inherits(family, "family") && family$link %in% family_links[family$family]) {
    return(family$family)
  }
  if (!is.character(family) || !isTRUE(family %in% names(family_links))) {
    refuse(operation, "family", "must be one of ", toString(names(family_links)), ", with its usual link")
  }
  family
}

response_classes <- function(response, family) {
  if (family %in% c("gaussian", "poisson")) return(NULL)
  if (is.logical(response)) return(c("FALSE", "TRUE"))
  if (family == "binomial" && is.numeric(response)) c("0", "1") else levels(factor(response))
}

# The response as numbers. For a multinomial one, these are the numbers of the classes.
response_values <- function(model, frame, operation) {
  response <- drop(frame[[1]])
  if (model$family == "multinomial" || (model$family == "binomial" && !is.numeric(response))) {
    require_classes(model, names(frame)[1], operation)
    classes <- match(as.character(response), model$classes)
    return(if (model$family == "binomial") as.double(classes == 2) else classes)
  }
  range <- switch(model$family, gaussian = c(-Inf, Inf), binomial = c(0, 1), poisson = c(0, Inf))
  if (!is.numeric(response)) refuse(operation, names(frame)[1], "must be numeric", kind = "dtype")
  for (row in which(!is.finite(response) | response < range[1] | response > range[2])) {
    refuse(
      operation, names(frame)[1], "is ", response[row], " in row ", rownames(frame)[row],
      ", which a ", model$family, " response cannot be"
    )
  }
  as.double(response)
}

require_classes <- function(model, name, operation) {
  count <- length(model$classes)
  if (count < 2) refuse(operation, name, "has only one class")
  if (count > 2 && model$family == "binomial") {
    refuse(operation, name, "has ", count, " classes, and a binomial response has two")
  }
}

# The link of a model that knows no variable.
null_link <- function(family, y, offset, weights) {
  average <- function(values) stats::weighted.mean(values, weights %||% rep(1, length(y)))
  # Half an observation keeps it finite when all responses are alike.
  least <- 0.5 / length(y)
  switch(family,
    gaussian = average(y - offset),
    binomial = stats::qlogis(min(max(average(y), least), 1 - least)) - average(offset),
    poisson = log(max(average(y), least) / average(exp(offset))),
    multinomial = 0
  )
}

family_losses <- function(family, link, targets) {
  loss <- switch(family,
    gaussian = stw_squared_loss, binomial = stw_logistic_loss, poisson = stw_poisson_loss,
    multinomial = stw_cross_entropy
  )
  loss(link, targets, reduce = "none")
}

inverse_link <- function(family, link) {
  if (family == "multinomial") {
    shares <- exp(link - link[cbind(seq_len(nrow(link)), max.col(link, "first"))])
    return(shares / rowSums(shares))
  }
  switch(family, gaussian = link, binomial = stats::plogis(link), poisson = exp(link))
}

likeliest_class <- function(means) if (is.matrix(means)) max.col(means, "first") else 1L + (means > 0.5)

response_residuals <- function(y, means) {
  if (is.matrix(means)) (col(means) == y) - means else y - means
}

# One figure for how well `means` fit, under its name.
fit_error <- function(family, y, means, weights) {
  average <- function(values) stats::weighted.mean(values, weights %||% rep(1, length(y)))
  switch(family,
    gaussian = c(RMSE = sqrt(average((y - means)^2))),
    poisson = c(`mean deviance` = average(stats::poisson()$dev.resids(y, means, 1))),
    binomial = c(`error rate` = average(ifelse(means > 0.5, 1 - y, y))),
    multinomial = c(`error rate` = average(likeliest_class(means) != y))
  )
}
