# Predictions from a fitted model.

# It bounds the memory that the hidden layers take.
prediction_batch_size <- 16384L

predict.stw_model <- function(object, newdata = NULL, type = c("response", "link", "class"),
                              unseen = c("error", "average", "NA"), ...) {
  type <- match.arg(type)
  unseen <- if (identical(unseen, NA)) "NA" else match.arg(unseen)
  chkDots(...)
  if (type == "class" && is.null(object$classes)) {
    refuse("predict", "type", "is \"class\", and a ", object$family, " model has no classes")
  }
  link <- if (is.null(newdata)) {
    stats::napredict(object$na.action, object$linear.predictors)
  } else {
    link_for_new_data(object, newdata, unseen)
  }
  if (type == "link") return(link)
  means <- inverse_link(object$family, link)
  if (type == "response") return(means)
  classes <- factor(object$classes[likeliest_class(means)], object$classes)
  stats::setNames(classes, if (is.matrix(means)) rownames(means) else names(means))
}

link_for_new_data <- function(model, newdata, unseen) {
  if (!is.list(newdata)) refuse("predict", "newdata", "is ", described(newdata), ", not a data frame")
  # `model.frame` would take a column that is missing from the formula's environment.
  for (name in setdiff(model$columns, names(newdata))) {
    refuse("predict", "newdata", "has no column ", described(name), kind = "not_found")
  }
  frame <- stats::model.frame(stats::delete.response(model$terms), newdata, na.action = NULL)
  variables <- names(model$variables)
  ids <- Map(new_level_rows, model$variables, frame[variables], variables, unseen)
  predicted_link(model, ids, frame_offset(frame), frame)
}

# A vector, or a matrix with a column for each class, named by the rows of `frame`.
predicted_link <- function(model, ids, offset, frame) {
  is_multinomial <- model$family == "multinomial"
  labels <- list(rownames(frame), if (is_multinomial) model$classes else "")
  link <- matrix(NA_real_, nrow(frame), length(labels[[2]]), dimnames = labels)
  cases <- which(do.call(stats::complete.cases, unname(ids)))
  ids <- lapply(ids, `[`, cases)
  used <- lapply(ids, unique)
  ids <- Map(match, ids, used)
  stw_scope({
    tables <- map_tables(model$coefficients, function(table, name) rows_of(table, used[[name]]))
    parameters <- map_leaves(c(tables, list(layers = as.list(model$coefficients$layers))), stw_tensor)
    for (batch in split(seq_along(cases), (seq_along(cases) - 1L) %/% prediction_batch_size)) {
      rows <- looked_up(parameters, lapply(ids, `[`, batch))
      link[cases[batch], ] <- as.vector(model_link(model, rows, parameters))
      stw_release(rows)
    }
  })
  link <- link + model$coefficients$intercept + offset
  if (is_multinomial) link else stats::setNames(link[, 1], labels[[1]])
}

# These rows of a table, where the one past the last is the average of them all.
rows_of <- function(table, rows) {
  is_unseen <- rows > NROW(table)
  rows[is_unseen] <- 1L
  if (!is.matrix(table)) return(replace(table[rows], is_unseen, mean(table)))
  picked <- table[rows, , drop = FALSE]
  if (any(is_unseen)) picked[is_unseen, ] <- colMeans(table)
  picked
}
