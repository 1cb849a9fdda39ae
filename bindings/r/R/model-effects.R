# Effects: the terms that add up as in `glm`. Each is the product of its `ids` and `numbers`, which
# name variables. It has a coefficient for each level, or for each of the `cells` of several ids.

# With more levels than this, an effect is random: its levels are pulled towards their mean.
max_fixed_levels <- 32

# The effects of the terms with these members.
new_effects <- function(model, members, random, cases) {
  lapply(members, function(names) {
    is_number <- vapply(model$variables[names], is_number_variable, NA)
    effect <- list(ids = names[!is_number], numbers = names[is_number], pooling = "sum")
    if (length(effect$ids) > 1) effect$cells <- sort(unique(crossed_entries(model, effect, cases)$column))
    has_many_levels <- length(effect$ids) > 0 && length(effect_labels(model, effect)) > max_fixed_levels
    effect$is_random <- has_many_levels || any(vapply(random, setequal, NA, names))
    effect
  })
}

effect_labels <- function(model, effect) {
  if (length(effect$ids) == 0) {
    center <- if (length(effect$numbers) == 1) model$variables[[effect$numbers]]$center
    return(names(center) %||% if (length(center) > 1) as.character(seq_along(center)) else "")
  }
  levels <- lapply(model$variables[effect$ids], `[[`, "levels")
  if (is.null(effect$cells)) return(levels[[1]])
  do.call(paste, c(unname(Map(`[`, levels, cell_levels(model, effect))), sep = ":"))
}

# For each id of the effect, its level in each cell.
cell_levels <- function(model, effect) {
  sizes <- unlist(level_counts(model)[effect$ids]) + 1
  strides <- rev(cumprod(c(1, rev(sizes[-1]))))
  Map(function(size, stride) (effect$cells - 1) %/% stride %% size + 1, sizes, strides)
}

# The effect's part of the model matrix, as the `case`, `column` and `value` of each entry. The column
# is NA for a level or a cell that training never saw.
effect_entries <- function(model, effect, cases) {
  entries <- crossed_entries(model, effect, cases)
  entries$column <- match(entries$column, effect$cells %||% seq_along(effect_labels(model, effect)))
  entries
}

crossed_entries <- function(model, effect, cases) {
  ones <- rep(1, cases$count)
  entries <- list(case = seq_len(cases$count), column = ones, value = ones)
  for (name in effect$ids) {
    size <- length(model$variables[[name]]$levels) + 1
    lengths <- cases$lengths[[name]] %||% ones
    values <- rep.int(if (effect$pooling == "mean") 1 / lengths else ones, lengths)
    entries <- crossed(entries, lengths, cases$ids[[name]], values, size)
  }
  for (numbers in cases$numbers[effect$numbers]) {
    size <- ncol(numbers)
    entries <- crossed(entries, ones * size, rep.int(seq_len(size), cases$count), t(numbers), size)
  }
  entries
}

# Multiplies each entry by all of its case in a matrix of `size` columns, which has `lengths` in a row.
crossed <- function(entries, lengths, columns, values, size) {
  counts <- lengths[entries$case]
  left <- rep.int(seq_along(counts), counts)
  right <- sequence(counts, starts_of(lengths)[entries$case])
  list(
    case = entries$case[left],
    column = (entries$column[left] - 1) * size + columns[right],
    value = entries$value[left] * values[right]
  )
}

# The sum of the fitted effects and the intercept, with a column for each output.
effects_link <- function(model, cases) {
  coefficients <- model$coefficients
  link <- matrix(rep(coefficients$intercept, each = cases$count), cases$count, output_count(model))
  tables <- c(coefficients$biases, coefficients$slopes)
  for (name in names(tables)) {
    # Version 0.1 had biases of single variables only, and saved no effects.
    entries <- effect_entries(model, model$effects[[name]] %||% list(ids = name, pooling = "sum"), cases)
    rows <- rows_of(as.matrix(tables[[name]]), entries$column)
    sums <- rowsum(rows * entries$value, entries$case, reorder = FALSE)
    owners <- unique(entries$case)
    link[owners, ] <- link[owners, ] + sums
  }
  link
}

# These rows of a matrix. One that is NA or past the last is the average of them all.
rows_of <- function(table, rows) {
  is_unseen <- is.na(rows) | rows > nrow(table)
  picked <- unname(table[replace(rows, is_unseen, NA), , drop = FALSE])
  if (any(is_unseen)) picked[is_unseen, ] <- rep(colMeans(table), each = sum(is_unseen))
  picked
}

# The `intercept`, `biases` and `slopes`, from a matrix with a row for each column of the design.
effect_coefficients <- function(model, design, values) {
  values[design$mixed, ] <- design$basis %*% values[design$mixed, , drop = FALSE]
  table_of <- function(name) {
    labels <- effect_labels(model, model$effects[[name]])
    labelled(model, values[design$effect == name, , drop = FALSE], if (!identical(labels, "")) labels)
  }
  has_numbers <- vapply(model$effects, function(effect) length(effect$numbers) > 0, NA)
  list(
    intercept = colSums(values[design$effect == "", , drop = FALSE]),
    biases = by_name(names(model$effects)[!has_numbers], table_of),
    slopes = by_name(names(model$effects)[has_numbers], table_of)
  )
}
