# From a formula and a data frame to a model that is ready for training.

training_frame <- function(call, formula, data, na.action, operation) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    refuse(operation, "formula", "must be a formula with a response, such as y ~ user + item")
  }
  if (!is.data.frame(data)) refuse(operation, "data", "is ", described(data), ", not a data frame")
  # Simplified, `y ~ . - id` asks nothing of `id`, now or in new data.
  formula <- stats::formula(stats::terms(formula, data = data, simplify = TRUE))
  framing <- quote(stats::model.frame(formula, data, na.action = na.action, drop.unused.levels = TRUE))
  framing$weights <- call$weights
  framing$subset <- call$subset
  frame <- eval(framing)
  if (nrow(frame) == 0) refuse(operation, "data", "has no rows")
  if (length(term_members(frame)) == 0) refuse(operation, "formula", "has no variable to look up")
  for (name in names(frame)) require_complete(frame, name, operation)
  structure(frame, columns = intersect(all.vars(formula[[3]]), names(data)))
}

require_complete <- function(frame, name, operation) {
  column <- frame[[name]]
  if (NCOL(column) != 1 || !is.atomic(column)) {
    refuse(operation, name, "must have one value in each row", kind = "shape")
  }
  if (anyNA(column)) {
    refuse(
      operation, name, "is NA in row ", rownames(frame)[which.max(is.na(column))],
      ": drop such rows with na.action = na.omit, or make NA a level with addNA()"
    )
  }
}

# For each term, the names of its columns in the frame.
term_members <- function(frame) {
  factors <- attr(attr(frame, "terms"), "factors")
  by_name(colnames(factors), function(term) names(frame)[which(factors[, term] > 0)])
}

# Numbers fall into `bins`, or are labels like any other if that is NULL.
new_model <- function(class, call, frame, family, bins, operation) {
  response <- frame[[1]]
  family <- family_name(family, response, operation)
  model <- list(
    call = call,
    terms = attr(frame, "terms"),
    na.action = attr(frame, "na.action"),
    columns = attr(frame, "columns"),
    family = family,
    classes = response_classes(response, family),
    variables = lapply(frame[unique(unlist(term_members(frame)))], new_variable, bins)
  )
  structure(model, class = c(class, "stw_model"))
}

level_counts <- function(model) lapply(model$variables, function(variable) length(variable$levels))

case_weights <- function(frame, operation) {
  weights <- stats::model.weights(frame)
  if (is.null(weights)) return(NULL)
  if (!is.numeric(weights) || !all(is.finite(weights) & weights >= 0) || sum(weights) == 0) {
    refuse(operation, "weights", "must be finite numbers of 0 or more, and not all 0")
  }
  as.vector(weights)
}

frame_offset <- function(frame) as.vector(stats::model.offset(frame)) %||% numeric(nrow(frame))
