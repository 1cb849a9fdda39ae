# The sparse model matrix of the effects. A product by it is an embedding bag.

# The model matrix, as the products by it (`times`), by its transpose (`sums`) and by the squares of
# that (`squares`). Each column has the name of its `effect`, "" for the intercept; the mean square of
# its values as `size`; and as `pool` the number of the penalty that it shares, NA if it is fixed.
effects_design <- function(model, cases, weights) {
  parts <- lapply(model$effects, effect_entries, model = model, cases = cases)
  widths <- vapply(model$effects, function(effect) length(effect_labels(model, effect)), 0)
  sizes <- Map(column_sizes, parts, model$effects, widths)
  pools <- penalty_pools(model$effects, widths, sum(weights))
  if (attr(model$terms, "intercept") == 1) {
    parts <- c(parts, list(crossed_entries(model, list(), cases)))
    widths <- c(widths, 1)
  }
  field <- function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  rows <- field("case")
  values <- field("value")
  columns <- field("column") + rep.int(cumsum(widths) - widths, vapply(parts, function(part) length(part$case), 0))
  effect <- rep.int(c(names(model$effects), "")[seq_along(widths)], widths)
  list(
    times = sparse_product(rows, columns, values, cases$count),
    sums = sparse_product(columns, rows, values, sum(widths)),
    squares = sparse_product(columns, rows, values^2, sum(widths)),
    effect = effect,
    size = c(unlist(sizes, use.names = FALSE), 1e-6)[seq_along(effect)],
    pool = unname(pools[match(effect, names(pools))])
  )
}

column_sizes <- function(entries, effect, width) {
  squares <- entries$value^2
  sizes <- if (length(effect$ids) > 0) rep(mean(squares), width) else rowMeans(matrix(squares, width))
  replace(sizes, !is.finite(sizes) | sizes == 0, 1)
}

# Each random effect has a penalty of its own. The others share one if they are many for the data.
penalty_pools <- function(effects, widths, observations) {
  is_random <- vapply(effects, `[[`, NA, "is_random")
  is_crowded <- sum(pmax(widths[!is_random] - 1, 1)) > max(observations / 4, 8)
  ifelse(is_random, seq_along(effects), if (is_crowded) 0 else NA)
}

# A function that multiplies a tensor by the sparse matrix of `count` rows with these entries.
sparse_product <- function(rows, columns, values, count) {
  order <- order(rows, method = "radix")
  lengths <- tabulate(rows, count)
  offsets <- stw_tensor(cumsum(lengths) - lengths + 1L)
  columns <- stw_tensor(as.integer(columns)[order])
  values <- in_doubles(values[order])
  function(table) stw_embedding_bag(table, columns, offsets, values)
}

in_doubles <- function(values) stw_tensor(values, "f64")
