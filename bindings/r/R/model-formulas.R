# The terms of a formula, with lme4's bars written out.

# Gives the `formula` with its dot expanded, its `terms` without bars, the members of each term that
# came from a bar as `random`, and the variables right of a bar as `groups`.
read_formula <- function(formula, data, operation) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    refuse(operation, "formula", "must be a formula with a response, such as y ~ user + item")
  }
  given <- stats::terms(formula, data = data)
  calls <- term_calls(given)
  if (length(calls) == 0) refuse(operation, "formula", "has no variable to look up")
  crossed <- unlist(Filter(function(term) length(term) > 1, term_members(given)))
  for (bar in names(Filter(is_bar, term_variables(given)[crossed]))) {
    refuse(operation, "formula", "has (", bar, ") in an interaction: write + (1 | group)")
  }
  # Built from its terms, `y ~ . - id` asks nothing of `id`, now or in new data.
  formula_of <- function(calls) {
    calls <- c(if (attr(given, "intercept") == 0) 0, calls, term_variables(given)[attr(given, "offset")])
    stats::as.formula(call("~", formula[[2]], joined(calls, "+")), environment(formula))
  }
  bars <- Filter(is_bar, calls)
  random <- unlist(lapply(bars, bar_calls))
  list(
    formula = formula_of(lapply(calls, function(term) if (is_bar(term)) call("(", term) else term)),
    terms = stats::terms(formula_of(c(Filter(Negate(is_bar), calls), random))),
    random = if (length(bars) > 0) term_members(side_terms(joined(random, "+"))),
    groups = unlist(lapply(bars, function(bar) term_members(side_terms(bar[[3]]))))
  )
}

joined <- function(calls, operator) Reduce(function(left, right) call(operator, left, right), calls)

term_calls <- function(terms) {
  variables <- term_variables(terms)
  lapply(unname(term_members(terms)), function(names) joined(variables[names], ":"))
}

is_call_to <- function(expression, names) is.call(expression) && deparse1(expression[[1]]) %in% names

is_bar <- function(expression) is_call_to(expression, c("|", "||"))

side_terms <- function(side) stats::terms(stats::as.formula(call("~", side)))

# `(x | a/b)` stands for a, a:b, x:a and x:a:b.
bar_calls <- function(bar) {
  varying <- side_terms(bar[[2]])
  groups <- term_calls(side_terms(bar[[3]]))
  slopes <- lapply(term_calls(varying), function(term) lapply(groups, function(group) call(":", term, group)))
  c(if (attr(varying, "intercept") == 1) groups, unlist(slopes))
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
  members <- lapply(seq_along(attr(terms, "term.labels")), function(term) names[factors[, term] > 0])
  stats::setNames(members, vapply(members, paste, "", collapse = ":"))
}

# The members of the interactions that stand outside bars.
written_interactions <- function(frame) {
  is_written <- function(term) length(term) > 1 && !any(vapply(frame$random, setequal, NA, term))
  Filter(is_written, term_members(frame$terms))
}
