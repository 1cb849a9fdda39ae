# Matrix factorisation: effects as in `glm`, and a dot product of factors for each interaction of two ids.

stw_factorize <- function(formula, data, rank = 32L, penalty = NULL, family = NULL, epochs = NULL,
                          batch_size = NULL, learning_rate = NULL, weights, subset,
                          na.action = stats::na.pass) {
  require_counts(rank, "factorize", "rank")
  settings <- training_settings("factorize", epochs, batch_size, learning_rate, penalty)
  call <- match.call()
  frame <- training_frame(call, formula, data, na.action, "factorize")
  interactions <- written_interactions(frame)
  for (term in names(interactions)[lengths(interactions) > 2]) {
    refuse("factorize", "formula", "has ", term, ", and an interaction must be of two variables")
  }
  roles <- vapply(names(frame$columns), column_role, "", frame)
  values <- value_variables(frame, names(which(roles == "both")))
  variables <- c(new_variables(frame, function(name) roles[[name]] == "id", NULL, "factorize"), values)
  model <- new_model("stw_factorization", call, frame, family, variables, "factorize")
  if (model$family == "multinomial") {
    refuse("factorize", deparse1(formula[[2]]), "is a response of several classes: use stw_embed()")
  }
  model$pairs <- Filter(function(pair) !any(vapply(variables[pair], is_number_variable, NA)), interactions)
  data <- training_data(model, frame, "factorize")
  members <- c(term_members(frame$terms), by_name(names(values), identity))
  as_cells <- has_full_cells(model, data, rank, settings)
  if (!as_cells) members[names(model$pairs)] <- NULL
  model$effects <- new_effects(model, members, c(frame$random, names(values)), data$cases)
  if (as_cells) return(cells_as_factors(fit_model(model, data, NULL, settings), rank))
  fit_model(model, data, factor_network(model, rank, data$cases$count), settings)
}

factor_network <- function(model, rank, count) {
  sizes <- level_counts(model)[unique(unlist(model$pairs))]
  list(
    parameters = list(factors = lapply(sizes, random_table, rank, 0.05)),
    optimizer = list(algorithm = "adagrad", initial_accumulator = 0.1),
    # With little data a row gets few updates, which must then go further.
    learning_rate = min(max(1.5 / count^0.25, 0.1), 0.25),
    steps = 16,
    penalties = c(0.28, 0.14, 0.07, 0.035, 0.012, 0.002),
    rescaled = function(parameters, scale) map_leaves(parameters, `*`, sqrt(scale))
  )
}

factorization_output <- function(pairs, rows) {
  Reduce(stw_add, lapply(pairs, function(pair) stw_row_dots(rows[[pair[1]]], rows[[pair[2]]])))
}

# Whether each cell of each pair can be an effect, as in `glm`, and the factors can then hold them all.
has_full_cells <- function(model, data, rank, settings) {
  sizes <- lapply(model$pairs, function(pair) unlist(level_counts(model)[pair]))
  has_lists <- any(vapply(model$variables[unlist(model$pairs)], `[[`, NA, "is_list"))
  is_unpenalised <- length(sizes) == 0 || !isTRUE(settings$penalty > 0)
  evidence <- max(data$observations, if (model$family == "poisson") sum(data$weights * data$targets))
  are_full <- all(vapply(sizes, prod, 0) <= max(max_fixed_levels, evidence / 50))
  are_full && sum(vapply(sizes, min, 0)) <= rank && !has_lists && is_unpenalised
}

# Each pair's cells become some columns of its factors, by their singular values.
cells_as_factors <- function(model, rank) {
  factors <- lapply(model$variables[unique(unlist(model$pairs))], function(variable) {
    matrix(0, length(variable$levels), rank, dimnames = list(variable$levels, NULL))
  })
  used <- 0
  for (term in names(model$pairs)) {
    pair <- model$pairs[[term]]
    cells <- array(NA_real_, unlist(level_counts(model)[pair]))
    cells[do.call(cbind, cell_levels(model, model$effects[[term]]))] <- model$coefficients$biases[[term]]
    parts <- svd(filled_in(cells))
    columns <- used + seq_along(parts$d)
    factors[[pair[1]]][, columns] <- sweep(parts$u, 2, sqrt(parts$d), `*`)
    factors[[pair[2]]][, columns] <- sweep(parts$v, 2, sqrt(parts$d), `*`)
    model$effects[[term]] <- model$coefficients$biases[[term]] <- NULL
    used <- max(columns)
  }
  model$coefficients$factors <- factors
  model
}

# A cell that training never saw gets what its row and its column add up to.
filled_in <- function(cells) {
  unseen <- which(is.na(cells))
  cells[unseen] <- 0
  for (turn in seq_len(if (length(unseen) > 0) 200 else 0)) {
    cells[unseen] <- outer(rowMeans(cells), colMeans(cells), `+`)[unseen] - mean(cells)
  }
  cells
}
