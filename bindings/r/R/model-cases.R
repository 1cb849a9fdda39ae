# A model's variables, and the rows of a data frame as the model sees them. Such `cases` hold their
# `count`, the `ids` of each variable that has levels or bins, how many of those belong to each case
# if the variable is a list (`lengths`, from `starts` on), and the centred `numbers`.

# `is_id` tells which columns of numbers or times are labels. `bins` is NULL where numbers get none.
new_variables <- function(frame, is_id, bins, operation) {
  members <- term_members(frame$terms)
  by_name(names(frame$columns), function(name) {
    column <- frame$columns[[name]]
    is_optional <- name %in% frame$optional
    if (!is_measure(column) || (NCOL(column) == 1 && is_id(name))) return(level_variable(column, is_optional))
    # Moving a number's origin leaves the model as it is only beside the terms that take up the move.
    others <- lapply(Filter(function(term) name %in% term, members), setdiff, name)
    is_taken_up <- function(term) {
      if (length(term) == 0) attr(frame$terms, "intercept") == 1 else list(term) %in% members
    }
    variable <- number_variable(column, is_optional, all(vapply(others, is_taken_up, NA)), bins)
    if (length(variable$center) > 1 && any(lengths(others) > 0)) {
      refuse(operation, name, "makes several columns, which cannot be in an interaction", kind = "shape")
    }
    variable
  })
}

is_number_variable <- function(variable) !is.null(variable$center)

level_counts <- function(model) Filter(function(count) count > 0, lapply(model$variables, function(v) length(v$levels)))

# A case that has an NA, or an unseen level if `unseen` is "NA", has NA among its ids or numbers.
encoded_cases <- function(variables, columns, unseen = "error") {
  cases <- list(count = NROW(columns[[1]]), ids = list(), lengths = list(), numbers = list())
  for (name in names(variables)) {
    variable <- variables[[name]]
    column <- columns[[variable$measurement %||% name]]
    if (isTRUE(variable$is_list)) {
      bags <- distinct_values(column)
      cases$lengths[[name]] <- bags$lengths
      column <- bags$values
    } else if (is.list(column)) {
      refuse("predict", name, "had one value in each row in training, and is now a list", kind = "shape")
    }
    if (is_number_variable(variable) || !is.null(variable$breaks)) {
      values <- number_values(variable, column, name)
      if (is_number_variable(variable)) cases$numbers[[name]] <- centred_numbers(variable, values)
      if (!is.null(variable$breaks)) cases$ids[[name]] <- bin_rows(variable, values)
    } else {
      cases$ids[[name]] <- new_level_rows(variable, column, name, variable$unseen %||% unseen)
    }
  }
  with_starts(cases)
}

with_starts <- function(cases) {
  cases$starts <- lapply(cases$lengths, starts_of)
  cases
}

# Where each run begins, if runs of these lengths follow one another.
starts_of <- function(lengths) cumsum(lengths) - lengths + 1L

cases_at <- function(cases, at) {
  picked <- list(
    count = length(at),
    ids = lapply(cases$ids, `[`, at),
    lengths = lapply(cases$lengths, `[`, at),
    numbers = lapply(cases$numbers, function(numbers) numbers[at, , drop = FALSE])
  )
  for (name in names(cases$lengths)) {
    picked$ids[[name]] <- cases$ids[[name]][sequence(picked$lengths[[name]], cases$starts[[name]][at])]
  }
  with_starts(picked)
}

complete_cases <- function(cases) {
  missing <- lapply(names(cases$ids), function(name) {
    at <- which(is.na(cases$ids[[name]]))
    if (is.null(cases$starts[[name]])) at else findInterval(at, cases$starts[[name]])
  })
  missing <- c(missing, lapply(cases$numbers, function(numbers) which(is_missing(numbers))))
  setdiff(seq_len(cases$count), unlist(missing))
}
