# Looking at a fitted model.

coef.stw_model <- function(object, ...) object$coefficients

nobs.stw_model <- function(object, ...) {
  if (is.null(object$weights)) NROW(object$residuals) else sum(object$weights > 0)
}

print.stw_model <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  facts <- summary(x)
  print_opening(facts)
  is_number <- vapply(x$variables, is_number_variable, NA)
  levels <- paste0(rownames(facts$variables), " (", whole(facts$variables$levels), ")")
  if (!all(is_number)) cat(strwrap(paste("Levels:", toString(levels[!is_number])), exdent = 2), sep = "\n")
  if (any(is_number)) cat(strwrap(paste("Numbers:", toString(names(which(is_number)))), exdent = 2), sep = "\n")
  print_closing(facts, digits)
  invisible(x)
}

summary.stw_model <- function(object, ...) {
  is_factorization <- inherits(object, "stw_factorization")
  facts <- list(
    title = if (is_factorization) "Matrix factorisation" else "Entity embeddings",
    call = object$call,
    family = object$family,
    observations = nobs(object),
    na.action = object$na.action,
    parameters = sum(rapply(object$coefficients, length)),
    variables = do.call(rbind, by_name(names(object$variables), function(name) variable_summary(object, name))),
    residuals = if (is.null(object$classes)) stats::quantile(object$residuals, names = FALSE),
    epochs = length(object$loss),
    network = if (!is.null(object$epochs)) {
      list(name = if (is_factorization) "factors" else "layers", is_used = object$epochs > 0, penalty = object$penalty)
    },
    converged = object$converged %||% TRUE,
    error = object$error
  )
  structure(facts, class = "summary.stw_model")
}

variable_summary <- function(model, name) {
  counts <- model$variables[[name]]$counts
  vectors <- level_vectors(model, name)
  slopes <- model$coefficients$slopes[[name]]
  data.frame(
    levels = length(counts),
    median_count = stats::median(counts %||% NA),
    dimensions = ncol(vectors) %||% 0L,
    mean_norm = if (is.null(vectors)) NA else mean(sqrt(rowSums(vectors^2))),
    bias_sd = stats::sd(c(model$coefficients$biases[[name]]) %||% NA),
    slope = if (length(slopes) == 1) slopes else NA
  )
}

level_vectors <- function(model, name) {
  network_tables(model$coefficients)[[name]]
}

print.summary.stw_model <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  print_opening(x)
  if (!is.null(x$residuals)) {
    cat("\nResiduals:\n")
    print(stats::setNames(x$residuals, c("Min", "1Q", "Median", "3Q", "Max")), digits = digits)
  }
  cat("\nVariables:\n")
  print(x$variables, digits = digits)
  cat("\n")
  print_closing(x, digits)
  invisible(x)
}

print_opening <- function(facts) {
  cat(facts$title, ", ", facts$family, "\nCall: ", sep = "")
  print(facts$call)
}

print_closing <- function(facts, digits) {
  cat(counted(facts$observations, "observation"), ", ", counted(facts$parameters, "parameter"), "\n", sep = "")
  if (!is.null(facts$na.action)) cat("(", stats::naprint(facts$na.action), ")\n", sep = "")
  network <- facts$network
  if (isTRUE(network$is_used)) cat("Penalty ", format(network$penalty, digits = digits), "\n", sep = "")
  if (isFALSE(network$is_used)) cat("The", network$name, "are 0: on held-out rows they add nothing to the effects\n")
  if (!facts$converged) cat("The fit has not converged\n")
  error <- format(unname(facts$error), digits = digits)
  schedule <- if (isTRUE(network$is_used)) paste(" after", counted(facts$epochs, "epoch"))
  cat("Training ", names(facts$error), schedule, ": ", error, "\n", sep = "")
}

plot.stw_model <- function(x, variable = NULL, labels = 30L, ...) {
  if (is.null(variable)) {
    curve <- cbind(epoch = seq_along(x$loss), `training loss` = x$loss)
    return(plot_with(curve, list(type = "b"), ...))
  }
  vectors <- if (is.character(variable) && length(variable) == 1) level_vectors(x, variable)
  if (is.null(vectors)) {
    choices <- names(network_tables(x$coefficients))
    problem <- if (length(choices) > 0) paste("not one of:", toString(choices)) else "and the model has no tables"
    refuse("plot", "variable", "is ", described(variable), ", ", problem)
  }
  components <- cbind(stats::prcomp(vectors, rank. = 2)$x, 0)[, 1:2, drop = FALSE]
  colnames(components) <- c("PC1", "PC2")
  plot_with(components, list(main = variable, pch = 20, col = "grey60"), ...)
  common <- utils::head(order(-x$variables[[variable]]$counts), labels)
  if (length(common) > 0) {
    graphics::text(components[common, , drop = FALSE], rownames(vectors)[common], xpd = TRUE, cex = 0.8)
  }
  invisible(components)
}

# The caller's graphical parameters take the place of these defaults.
plot_with <- function(points, defaults, ...) {
  do.call(plot, c(list(quote(points)), utils::modifyList(defaults, list(...))))
  invisible(points)
}
