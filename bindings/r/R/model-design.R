# The sparse model matrix of the effects. A product by it is an embedding bag.

# The model matrix, as the products by it (`times`), by its transpose (`sums`) and by the squares of
# that (`squares`). Each column has the name of its `effect`, "" for the intercept; the mean square of
# its values as `size`; as `pool` the number of the penalty that it shares, NA if it is fixed; and
# whether it `is_slope`. The fixed columns of plain numbers are `mixed`: they are multiplied by `basis`.
effects_design <- function(model, data) {
  effects <- c(if (attr(model$terms, "intercept") == 1) list(list(is_random = FALSE)), model$effects)
  parts <- lapply(effects, effect_entries, model = model, cases = data$cases)
  widths <- vapply(effects, function(effect) length(effect_labels(model, effect)), 0)
  by_column <- function(values) rep.int(unname(values), widths)
  design <- list(
    effect = by_column(names(effects)),
    size = unlist(Map(column_sizes, parts, effects, widths), use.names = FALSE),
    pool = by_column(penalty_pools(effects, widths, data$observations)),
    is_slope = by_column(lengths(lapply(effects, `[[`, "numbers")) > 0)
  )
  field <- function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  rows <- field("case")
  columns <- field("column") + rep.int(starts_of(widths) - 1, lengths(lapply(parts, `[[`, "case")))
  values <- field("value")

  design$mixed <- which(is.na(design$pool) & by_column(lengths(lapply(effects, `[[`, "ids")) == 0))
  at <- which(columns %in% design$mixed)
  places <- cbind(rows[at], match(columns[at], design$mixed))
  numbers <- replace(matrix(0, data$cases$count, length(design$mixed)), places, values[at])
  design$basis <- orthonormal_basis(numbers, data$weights)
  values[at] <- (numbers %*% design$basis)[places]
  design$size[design$mixed] <- 1
  c(design, list(
    times = sparse_product(rows, columns, values, data$cases$count),
    sums = sparse_product(columns, rows, values, sum(widths)),
    squares = sparse_product(columns, rows, values^2, sum(widths))
  ))
}

# Powers of a year, say, are too nearly collinear for conjugate gradients. As in `lm`, a column that the
# earlier ones make up gets no weight. A first column of ones stays as it is.
orthonormal_basis <- function(numbers, weights) {
  basis <- diag(0, ncol(numbers))
  parts <- qr(numbers * sqrt(weights / sum(weights)))
  if (parts$rank == 0) return(basis)
  kept <- seq_len(parts$rank)
  upper <- qr.R(parts)[kept, kept, drop = FALSE]
  basis[parts$pivot[kept], parts$pivot[kept]] <- backsolve(upper * sign(diag(upper)), diag(parts$rank))
  basis
}

column_sizes <- function(entries, effect, width) {
  squares <- entries$value^2
  sizes <- if (length(effect$ids) > 0) rep(mean(squares), width) else rowMeans(matrix(squares, width))
  replace(sizes, !is.finite(sizes) | sizes == 0, 1)
}

# Each random effect has a penalty of its own. The others share one if they are many for the data.
penalty_pools <- function(effects, widths, observations) {
  is_random <- vapply(effects, `[[`, NA, "is_random")
  is_fixed <- !is_random & names(effects) != ""
  is_crowded <- sum(pmax(widths[is_fixed] - 1, 1)) > max(observations / 4, 8)
  ifelse(is_random, seq_along(effects), ifelse(is_fixed & is_crowded, 0, NA))
}

# A function that multiplies a tensor by the sparse matrix of `count` rows with these entries.
sparse_product <- function(rows, columns, values, count) {
  order <- order(rows, method = "radix")
  offsets <- stw_tensor(starts_of(tabulate(rows, count)))
  columns <- stw_tensor(as.integer(columns)[order])
  values <- in_doubles(values[order])
  function(table) stw_embedding_bag(table, columns, offsets, values)
}

in_doubles <- function(values) stw_tensor(values, "f64")
