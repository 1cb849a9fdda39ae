# Variables that are measurements: numbers, dates, times and durations.

is_number <- function(column) is.numeric(column) && !inherits(column, "integer64")

is_time <- function(column) inherits(column, c("Date", "POSIXct", "difftime"))

is_measure <- function(column) is_number(column) || is_time(column)

# `kind` is a column of no rows, with the class, unit and time zone. The other fields have an entry
# for each column of `number_values`.
number_variable <- function(column, is_optional, is_centred, bins) {
  values <- matrix(as.double(column), NROW(column), dimnames = list(NULL, colnames(column)))
  finite <- lapply(asplit(values, 2), function(numbers) if (any(is.finite(numbers))) numbers[is.finite(numbers)] else 0)
  variable <- list(
    kind = if (is_time(column)) column[0] else numeric(),
    range = vapply(finite, range, c(0, 0)),
    filler = if (is_optional) vapply(finite, mean, 0)
  )
  given <- number_values(variable, column)
  variable$center <- apply(given, 2, mean) * is_centred
  values <- centred_numbers(variable, given)
  quartiles <- apply(values, 2, stats::quantile, 1:3 / 4, names = FALSE)
  variable$median <- quartiles[2, ]
  # The first that is not 0, since most values may be alike.
  spreads <- rbind(quartiles[3, ] - quartiles[1, ], colMeans(abs(sweep(values, 2, quartiles[2, ]))), 1)
  variable$spread <- apply(spreads, 2, function(spread) spread[spread > 0][1])
  variable$deviation <- pmax(apply(values, 2, stats::sd), variable$spread / 2, na.rm = TRUE)
  if (is.null(bins) || NCOL(column) > 1) return(variable)
  variable <- c(variable, bins_of(given[, 1], bins))
  variable$counts <- tabulate(bin_rows(variable, given), length(variable$levels))
  variable
}

# A matrix, in the unit of training. An infinity counts as the end of the training range. Where NA is
# allowed it counts as the mean, and a last column marks it.
number_values <- function(variable, column, name = "") {
  if (!all(is.na(column))) column <- in_kind(column, variable$kind, name)
  values <- matrix(as.double(column), NROW(column), NCOL(column), dimnames = list(NULL, colnames(column)))
  if (is.null(variable$range)) return(values)
  if (ncol(values) != ncol(variable$range)) {
    refuse("predict", name, "had ", counted(ncol(variable$range), "column"), " in training", kind = "shape")
  }
  infinite <- which(is.infinite(values))
  values[infinite] <- variable$range[cbind(1 + (values[infinite] > 0), arrayInd(infinite, dim(values))[, 2])]
  if (is.null(variable$filler)) return(values)
  marks <- is_missing(values)
  values[marks, ] <- rep(variable$filler, each = sum(marks))
  cbind(`colnames<-`(values, colnames(values) %||% rep("value", ncol(values))), `NA` = marks)
}

# A difference of mere rounding is 0, so that a constant gets no slope.
centred_numbers <- function(variable, values) {
  centers <- rep(variable$center, each = nrow(values))
  (values - centers) * (abs(values - centers) > 1e-13 * abs(centers))
}

# Each column twice, about its median: in standard deviations, and with long tails pulled in.
perceptron_numbers <- function(variable, numbers) {
  numbers <- t(numbers) - variable$median
  t(rbind(numbers / variable$deviation, asinh(2 * numbers / variable$spread)))
}

kind_name <- function(column) {
  if (inherits(column, "difftime")) return("a duration")
  if (is_time(column)) "a date or time" else if (is_number(column)) "numeric" else class(column)[1]
}

# `column` in the class and unit of `kind`. A date is its midnight, and a time has the date of its clock.
in_kind <- function(column, kind, name) {
  # Version 0.1 did not save the kind.
  if (is.null(kind)) kind <- if (is_measure(column)) column else numeric()
  if (kind_name(column) != kind_name(kind)) {
    refuse("predict", name, "was ", kind_name(kind), " in training, and is now ", kind_name(column), kind = "dtype")
  }
  if (inherits(kind, "difftime")) return(`units<-`(column, units(kind)))
  if (inherits(kind, "Date") && inherits(column, "POSIXct")) {
    clock <- as.POSIXlt(column)
    return(as.Date(clock) + (clock$hour + (clock$min + clock$sec / 60) / 60) / 24)
  }
  if (inherits(kind, "POSIXct") && inherits(column, "Date")) {
    return(as.POSIXct(format(column), tz = attr(kind, "tzone")[1] %||% ""))
  }
  column
}

# The bins hold equally many distinct values, so that one common value cannot take most of them.
bins_of <- function(numbers, bins) {
  seen <- sort(unique(numbers))
  bins <- min(bins, length(seen))
  breaks <- seen[(seq_len(bins - 1) * as.double(length(seen))) %/% bins + 1]
  ends <- sprintf("%.7g", c(-Inf, breaks, Inf))
  list(levels = make.unique(sprintf("[%s,%s)", ends[-(bins + 1)], ends[-1])), breaks = breaks)
}

bin_rows <- function(variable, values) findInterval(values[, 1], variable$breaks) + 1L
