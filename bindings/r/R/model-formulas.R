# The terms of a formula, with lme4's bars written out.

# Gives the `formula` with its dot expanded, its `terms` without bars, the members of each term that
# came from a bar as `random`, and the variables right of a bar as `groups`.
read_formula <- function(formula, data, operation) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    refuse(operation, "formula", "must be a formula with a response, such as y ~ user + item")
  }
  given <- stats::terms(formula, data = data)
  labels <- attr(given, "term.labels")
  if (length(labels) == 0) refuse(operation, "formula", "has no variable to look up")
  crossed <- unlist(Filter(function(term) length(term) > 1, term_members(given)))
  for (bar in names(Filter(is_bar, term_variables(given)[crossed]))) {
    refuse(operation, "formula", "has (", bar, ") in an interaction: write + (1 | group)")
  }
  offsets <- vapply(term_variables(given)[attr(given, "offset")], deparse1, "")
  # Built from the labels, `y ~ . - id` asks nothing of `id`, now or in new data.
  formula_of <- function(labels) {
    stats::reformulate(c(labels, offsets), formula[[2]], attr(given, "intercept") == 1, environment(formula))
  }
  calls <- lapply(labels, str2lang)
  has_bar <- vapply(calls, is_bar, NA)
  random <- unlist(lapply(calls[has_bar], bar_labels))
  terms <- stats::terms(formula_of(c(labels[!has_bar], random)))
  list(
    formula = formula_of(ifelse(has_bar, paste0("(", labels, ")"), labels)),
    terms = terms,
    random = if (any(has_bar)) term_members(stats::terms(stats::reformulate(random))),
    groups = unlist(lapply(calls[has_bar], function(bar) term_members(side_terms(bar[[3]]))))
  )
}

is_call_to <- function(expression, names) is.call(expression) && deparse1(expression[[1]]) %in% names

is_bar <- function(expression) is_call_to(expression, c("|", "||"))

side_terms <- function(side) stats::terms(stats::as.formula(call("~", side)))

# `(x | a/b)` stands for a, a:b, x:a and x:a:b.
bar_labels <- function(bar) {
  varying <- side_terms(bar[[2]])
  groups <- attr(side_terms(bar[[3]]), "term.labels")
  c(if (attr(varying, "intercept") == 1) groups, outer(attr(varying, "term.labels"), groups, paste, sep = ":"))
}

# The variables' expressions, under the names that `model.frame` would give them.
term_variables <- function(terms) {
  calls <- as.list(attr(terms, "variables"))[-1]
  stats::setNames(calls, vapply(calls, function(call) deparse1(call, backtick = !is.symbol(call)), ""))
}

# For each term, the names of its variables.
term_members <- function(terms) {
  factors <- attr(terms, "factors")
  names <- names(term_variables(terms))
  members <- lapply(seq_len(ncol(factors)), function(term) names[factors[, term] > 0])
  stats::setNames(members, vapply(members, paste, "", collapse = ":"))
}

# The members of the interactions that stand outside bars.
written_interactions <- function(frame) {
  is_written <- function(term) length(term) > 1 && !any(vapply(frame$random, setequal, NA, term))
  Filter(is_written, term_members(frame$terms))
}
