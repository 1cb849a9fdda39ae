# Which whole numbers and dates a factorisation takes for ids, and which for measurements.

# Gives "id", "measurement", or "both" for a measurement that gets a bias for each value too.
column_role <- function(name, frame) {
  column <- frame$columns[[name]]
  if (!is_measure(column) || name %in% frame$groups) return("id")
  if (!may_be_id(column)) return("measurement")
  ambiguous_role(name, column, frame)
}

ambiguous_role <- function(name, column, frame) {
  count <- length(unique(column))
  seldom_repeats <- count > max(length(column) / 2, 9)
  is_paired <- function(pair) name %in% pair && all(vapply(frame$columns[pair], may_be_id, NA))
  if (any(vapply(written_interactions(frame), is_paired, NA))) {
    return(if (seldom_repeats && has_trend(column, frame$response)) "measurement" else "id")
  }
  if (!is.null(frame$groups)) return("measurement")
  if (!seldom_repeats && !has_trend(column, frame$response)) return("id")
  if (count < length(column)) "both" else "measurement"
}

may_be_id <- function(column) {
  if (!is_measure(column)) return(TRUE)
  is_plain <- NCOL(column) == 1 && !inherits(column, c("AsIs", "POSIXct", "difftime"))
  is_plain && all(as.double(column) %% 1 == 0, na.rm = TRUE)
}

# Whether a line explains a tenth of how the response's mean differs between the values, beyond doubt.
has_trend <- function(column, response) {
  if (NCOL(response) == 2) response <- response[, 1] / pmax(rowSums(response), 1)
  known <- is.finite(column)
  if (sum(known) < 10 || is.list(response) || NCOL(response) > 1) return(FALSE)
  sums <- rowsum(cbind(1, as.double(column), xtfrm(response))[known, ], as.double(column)[known])
  share <- suppressWarnings(stats::cor(sums[, 2] / sums[, 1], sums[, 3] / sums[, 1]))^2
  nrow(sums) > 9 && isTRUE(share > 0.1 && share * (nrow(sums) - 2) > 3^2 * (1 - share))
}

# The variables `factor(x)` of the values of these measurements. A new value gets their average.
value_variables <- function(frame, names) {
  variables <- lapply(names, function(name) {
    c(level_variable(frame$columns[[name]], name %in% frame$optional), list(measurement = name, unseen = "average"))
  })
  names(variables) <- sprintf("factor(%s)", names)
  variables[!names(variables) %in% names(frame$columns)]
}
