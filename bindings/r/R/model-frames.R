# The columns that a formula asks of a data frame. `model.frame` cannot hold a list as a column.

# Gives what `read_formula` does, and for the rows that take part: the `response`, the variables as
# `columns`, the `weights`, the `offset` and the `labels` of the rows.
training_frame <- function(call, formula, data, na.action, operation) {
  if (!is.data.frame(data)) refuse(operation, "data", "is ", described(data), ", not a data frame")
  frame <- read_formula(formula, data, operation)
  value_of <- function(expression) eval(expression, data, environment(formula))
  calls <- term_variables(frame$terms)
  # `addNA` would make a number a factor, so it is left to `new_variables`.
  frame$optional <- names(Filter(function(call) is_call_to(call, c("addNA", "base::addNA")), calls[-1]))
  calls[frame$optional] <- lapply(calls[frame$optional], function(call) match.call(addNA, call)$x)
  columns <- lapply(calls, value_of)
  attr(frame$terms, "predvars") <- as.call(c(quote(list), unname(Map(stats::makepredictcall, columns, calls))))
  columns[["(weights)"]] <- value_of(call$weights)

  table <- column_table(columns, attr(data, "row.names"), operation)
  if (!is.null(call$subset)) table <- table[chosen_rows(value_of(call$subset)), , drop = FALSE]
  table <- complete_rows(table, frame$optional, na.action, operation)
  if (nrow(table) == 0) refuse(operation, "data", "has no rows")
  c(frame, list(
    response = table[[1]],
    columns = as.list(table)[unique(unlist(term_members(frame$terms)))],
    weights = case_weights(table[["(weights)"]], operation),
    offset = total_offset(frame$terms, table),
    labels = rownames(table),
    na.action = attr(table, "na.action"),
    needs = intersect(all.vars(frame$terms[[3]]), names(data))
  ))
}

# The variables and offsets of a model in new data, as a data frame.
new_frame <- function(model, newdata) {
  if (!is.list(newdata)) refuse("predict", "newdata", "is ", described(newdata), ", not a data frame")
  # A column that is missing would be taken from the formula's environment.
  for (name in setdiff(model$columns, names(newdata))) {
    refuse("predict", "newdata", "has no column ", described(name), kind = "not_found")
  }
  terms <- stats::delete.response(model$terms)
  columns <- eval(attr(terms, "predvars"), newdata, environment(terms))
  names(columns) <- names(term_variables(terms))
  table <- column_table(columns, attr(newdata, "row.names") %||% seq_len(NROW(columns[[1]])), "predict")
  list(columns = as.list(table), offset = total_offset(terms, table), labels = rownames(table))
}

column_table <- function(columns, row_names, operation) {
  columns <- lapply(columns, function(column) if (inherits(column, "POSIXlt")) as.POSIXct(column) else column)
  for (name in names(columns)) {
    column <- columns[[name]]
    if (!is_usable(column)) {
      refuse(operation, name, "must be a vector, a matrix of numbers or a list of vectors", kind = "shape")
    }
    if (NROW(column) != length(row_names)) {
      problem <- paste("has", counted(NROW(column), "value"), "for", counted(length(row_names), "row"))
      refuse(operation, name, problem, kind = "shape")
    }
  }
  structure(columns, row.names = row_names, class = "data.frame")
}

is_usable <- function(column) {
  is_flat <- function(values) is.null(values) || is.atomic(values)
  if (is.list(column)) return(is.null(dim(column)) && all(vapply(column, is_flat, NA)))
  is_flat(column) && (NCOL(column) == 1 || is.numeric(column))
}

chosen_rows <- function(subset) if (is.logical(subset)) subset & !is.na(subset) else subset

is_missing <- function(column) {
  if (is.list(column)) return(vapply(column, anyNA, NA, USE.NAMES = FALSE))
  if (is.matrix(column)) rowSums(is.na(column)) > 0 else is.na(column)
}

# Applies `na.action`, and refuses an NA that it leaves. `optional` columns may have them.
complete_rows <- function(table, optional, na.action, operation) {
  marks <- table[setdiff(names(table), optional)]
  marks[] <- lapply(marks, function(column) if (is.list(column)) ifelse(is_missing(column), NA, 0) else column)
  left <- if (is.null(na.action)) marks else match.fun(na.action)(marks)
  if (nrow(left) < nrow(table)) table <- table[match(rownames(left), rownames(table)), , drop = FALSE]
  for (name in names(Filter(anyNA, left))) {
    refuse(
      operation, name, "is NA in row ", rownames(left)[which.max(is_missing(left[[name]]))],
      ": drop such rows with na.action = na.omit, or learn from a variable's NA with addNA()"
    )
  }
  plain <- names(Filter(Negate(is.list), table[names(left)]))
  table[plain] <- left[plain]
  structure(table, na.action = attr(left, "na.action"))
}

case_weights <- function(weights, operation) {
  if (is.null(weights)) return(NULL)
  if (!is.numeric(weights) || !all(is.finite(weights) & weights >= 0) || all(weights == 0)) {
    refuse(operation, "weights", "must be finite numbers of 0 or more, and not all 0")
  }
  as.double(weights)
}

total_offset <- function(terms, table) {
  offsets <- Filter(function(call) is_call_to(call, "offset"), term_variables(terms))
  Reduce(`+`, lapply(table[names(offsets)], as.double), numeric(nrow(table)))
}
