# Conditions. The shim calls the three `raise_` functions and `described`.

raise <- function(kind, operation, argument, message, value = NULL, position = NULL, limit = NULL) {
  stop(errorCondition(
    message,
    operation = operation, argument = argument, value = value, position = position, limit = limit,
    class = c(paste0("stw_", kind, "_error"), "stw_error")
  ))
}

# Raises "OPERATION: ARGUMENT PROBLEM", with the problem pasted from `...`.
refuse <- function(operation, argument, ..., kind = "argument") {
  raise(kind, operation, argument, paste0(operation, ": ", argument, " ", ...))
}

raise_refusal <- function(kind, operation, argument, problem, details) {
  refuse(operation, argument, problem, kind = kind)
}

raise_failure <- function(kind, operation, argument, message, details) {
  is_located <- kind == "index" || (kind == "argument" && details[2] > 0)
  if (!is_located) details <- NULL
  raise(kind, operation, argument, counted_from_one(message), details[1], details[2], details[3])
}

raise_bad_element <- function(kind, operation, argument, problem, place) {
  values <- place[[1]]
  shape <- if (is.array(values)) dim(values) else length(values)
  coordinates <- drop(arrayInd(place[[2]], shape))
  value <- as.vector(values[[place[[2]]]])
  # Without its class, bit64's NA would read as 0.
  if (inherits(values, "integer64")) value <- utils::type.convert(format(values[place[[2]]]), as.is = TRUE)
  message <- sprintf(
    "%s: %s[%s] is %s, %s", operation, argument, toString(coordinates), described(value), problem
  )
  row_major_strides <- rev(cumprod(c(1, rev(shape[-1]))))
  raise(kind, operation, argument, message, value, sum((coordinates - 1) * row_major_strides) + 1)
}

# The library's messages count indices from 1 for R, but axes and the entries of lists from 0.
counted_from_one <- function(message) {
  message <- sub("is outside \\[-\\d+, (\\d+)\\) for", "is not among the \\1 axes of", message)
  from_zero <- c(
    "(?<=axis )\\d+(?= of shape| is not among)",
    "(?: axes \\[|\\G(?!^), )(?:-\\d+, )*\\K\\d+",
    "\\b(?:tables|parameters|inputs|sizes)\\[\\K\\d+(?=\\] )"
  )
  for (pattern in from_zero) {
    found <- gregexpr(pattern, message, perl = TRUE)
    numbers <- as.numeric(regmatches(message, found)[[1]])
    regmatches(message, found) <- list(sprintf("%.0f", numbers + 1))
  }
  message
}

described <- function(value) {
  if (is.null(value)) return("NULL")
  if (is.object(value) || !is.atomic(value)) return(paste("an object of class", class(value)[1]))
  if (length(value) != 1) return(sprintf("%.0f %s values", length(value), typeof(value)))
  if (!is.character(value) || is.na(value)) return(format(as.vector(value), digits = 15))
  strtrim(encodeString(value, quote = "\""), 80)
}

require_flag <- function(value, operation, argument) {
  if (!isTRUE(value) && !isFALSE(value)) {
    refuse(operation, argument, "is ", described(value), ", not TRUE or FALSE")
  }
}

require_named <- function(entries, operation, argument) {
  if (!is.null(entries) && !is.list(entries) && !is.character(entries)) {
    refuse(operation, argument, "is ", described(entries), ", not a named list")
  }
  labels <- names(entries)
  if (sum(nzchar(labels) & !is.na(labels)) < length(entries)) {
    refuse(operation, argument, "has an entry with no name")
  }
  if (anyDuplicated(labels)) {
    refuse(operation, argument, "has ", described(labels[anyDuplicated(labels)]), " twice")
  }
}
