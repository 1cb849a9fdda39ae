# How the values of a variable find their rows: by label, or for numbers by bin.

new_variable <- function(column, bins) {
  variable <- if (!is.null(bins) && is_measure(column)) {
    binned_variable(as.double(column), bins)
  } else if (is_number(column)) {
    list(levels = number_labels(sort(unique(as.vector(column)))), is_number = TRUE)
  } else {
    list(levels = sorted_labels(column), is_number = FALSE)
  }
  variable$counts <- tabulate(level_rows(variable, column), length(variable$levels))
  variable
}

is_number <- function(column) is.numeric(column) && !inherits(column, "integer64")

is_measure <- function(column) {
  is_number(column) || inherits(column, c("Date", "POSIXct", "difftime"))
}

# `as.character` would give "1e+05" for the id 100000.
number_labels <- function(numbers) {
  labels <- sprintf(ifelse(numbers == trunc(numbers), "%.0f", "%.15g"), numbers)
  ifelse(as.double(labels) == numbers, labels, sprintf("%.17g", numbers))
}

# In an order that no locale changes, so that a seed gives one model everywhere.
sorted_labels <- function(column) {
  if (is.factor(column)) return(levels(column))
  sort(enc2utf8(unique(as.character(column))), method = "radix")
}

# The bins hold equally many distinct values, so that one common value cannot take most of them.
binned_variable <- function(numbers, bins) {
  seen <- sort(unique(numbers))
  bins <- min(bins, length(seen))
  breaks <- seen[(seq_len(bins - 1) * as.double(length(seen))) %/% bins + 1]
  ends <- sprintf("%.7g", c(-Inf, breaks, Inf))
  list(levels = make.unique(sprintf("[%s,%s)", ends[-(bins + 1)], ends[-1])), breaks = breaks)
}

# NA for a level that training never saw. An id is the same as a number, as text and as a factor.
level_rows <- function(variable, column) {
  if (!is.null(variable$breaks)) return(findInterval(as.double(column), variable$breaks) + 1L)
  if (is.factor(column)) return(level_rows(variable, levels(column))[column])
  if (variable$is_number || is_number(column)) {
    as_numbers <- function(labels) suppressWarnings(as.double(labels))
    return(match(as_numbers(column), as_numbers(variable$levels), incomparables = NA))
  }
  match(as.character(column), variable$levels)
}

# The rows for new data: NA where there is no prediction, and one past the last for the average.
new_level_rows <- function(variable, column, name, unseen) {
  if (!is.null(variable$breaks) && !is_measure(column) && !all(is.na(column))) {
    refuse("predict", name, "was numeric in training, and is now ", class(column)[1], kind = "dtype")
  }
  rows <- level_rows(variable, column)
  is_unseen <- is.na(rows) & !is.na(column)
  if (unseen == "error" && any(is_unseen)) {
    labels <- unique(as.character(column[is_unseen]))
    shown <- c(vapply(utils::head(labels, 3), described, ""), if (length(labels) > 3) "...")
    refuse(
      "predict", name, "has ", counted(length(labels), "level"), " that training never saw (",
      toString(shown), "): choose unseen = \"average\" or \"NA\"",
      kind = "not_found"
    )
  }
  if (unseen == "average") rows[is_unseen] <- length(variable$levels) + 1L
  rows
}
