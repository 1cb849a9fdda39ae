# Variables whose values are labels, each of which finds its row.

level_variable <- function(column, is_optional) {
  values <- if (is.list(column)) distinct_values(column)$values else column
  variable <- if (is_time(values)) {
    times <- sort(unique(time_keys(values)))
    list(levels = make.unique(format(values[match(times, time_keys(values))])), times = times, kind = values[0])
  } else if (is_number(values)) {
    list(levels = number_labels(sort(unique(as.vector(values)))), is_number = TRUE)
  } else {
    list(levels = sorted_labels(values))
  }
  if (is_optional && anyNA(values)) variable$levels <- union(variable$levels, NA)
  variable$is_optional <- is_optional
  variable$is_list <- is.list(column)
  variable$counts <- tabulate(level_rows(variable, values), length(variable$levels))
  variable
}

# The `values` of a list in a row, each once for an element, and the `lengths` that they then have.
distinct_values <- function(column) {
  if (!is.list(column)) return(list(values = column, lengths = rep(1L, length(column))))
  values <- do.call(c, lapply(unname(column), function(values) if (is.object(values)) as.character(values) else values))
  owners <- rep.int(seq_along(column), lengths(column))
  is_first <- !duplicated(owners + as.double(length(column)) * match(values, values))
  list(values = unname(values[is_first]) %||% character(), lengths = tabulate(owners[is_first], length(column)))
}

# `as.character` would give "1e+05" for the id 100000.
number_labels <- function(numbers) {
  labels <- sprintf(c("%.15g", "%.0f")[1 + (numbers == trunc(numbers))], numbers)
  ifelse(as.double(labels) == numbers, labels, sprintf("%.17g", numbers))
}

# In an order that no locale changes, so that a seed gives one model everywhere.
sorted_labels <- function(column) {
  if (is.factor(column)) return(levels(column)[tabulate(column, nlevels(column)) > 0])
  sort(enc2utf8(unique(as.character(column))), method = "radix")
}

time_keys <- function(times) if (inherits(times, "Date")) floor(as.double(times)) else as.double(times)

# NA for a level that training never saw. An id is the same as a number, as text and as a factor.
level_rows <- function(variable, column) {
  as_numbers <- function(labels) suppressWarnings(as.double(labels))
  rows <- if (is.factor(column)) {
    level_rows(variable, levels(column))[column]
  } else if (is_time(column) && !is.null(variable$times)) {
    match(time_keys(column), variable$times)
  } else if (isTRUE(variable$is_number) || is_number(column)) {
    match(as_numbers(column), as_numbers(variable$levels), incomparables = NA)
  } else {
    match(as.character(column), variable$levels)
  }
  replace(rows, is.na(column), match(NA, variable$levels))
}

# The rows for new data: NA where there is no prediction, and one past the last for the average.
new_level_rows <- function(variable, column, name, unseen) {
  if (!is.null(variable$times) && is_measure(column)) column <- in_kind(column, variable$kind, name)
  rows <- level_rows(variable, column)
  is_unseen <- is.na(rows) & (!is.na(column) | isTRUE(variable$is_optional))
  if (unseen == "error" && any(is_unseen)) {
    labels <- unique(as.character(column[is_unseen]))
    shown <- c(vapply(utils::head(labels, 3), described, ""), if (length(labels) > 3) "...")
    refuse(
      "predict", name, "has ", counted(length(labels), "level"), " that training never saw (",
      toString(shown), "): choose unseen = \"average\" or \"NA\"",
      if (is_measure(column)) paste0(". If it is a measurement and no id, fit the model with I(", name, ")"),
      kind = "not_found"
    )
  }
  if (unseen == "average") rows[is_unseen] <- length(variable$levels) + 1L
  rows
}
