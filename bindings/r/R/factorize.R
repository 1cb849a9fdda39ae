# Matrix factorisation: effects as in `glm`, and a dot product of factors for each interaction of two ids.

stw_factorize <- function(formula, data, rank = 32L, penalty = NULL, family = NULL, epochs = NULL,
                          batch_size = NULL, learning_rate = NULL, weights, subset,
                          na.action = stats::na.pass) {
  require_counts(rank, "factorize", "rank")
  settings <- training_settings("factorize", epochs, batch_size, learning_rate, penalty)
  call <- match.call()
  frame <- training_frame(call, formula, data, na.action, "factorize")
  members <- term_members(frame$terms)
  interactions <- written_interactions(frame)
  for (term in names(interactions)[lengths(interactions) > 2]) {
    refuse("factorize", "formula", "has ", term, ", and an interaction must be of two variables")
  }
  variables <- new_variables(frame, function(name) is_id_column(name, frame), NULL, "factorize")
  model <- new_model("stw_factorization", call, frame, family, variables, "factorize")
  if (model$family == "multinomial") {
    refuse("factorize", deparse1(formula[[2]]), "is a response of several classes: use stw_embed()")
  }
  model$pairs <- Filter(function(pair) !any(vapply(variables[pair], is_number_variable, NA)), interactions)
  data <- training_data(model, frame, "factorize")
  if (has_few_cells(model, rank, settings)) {
    model$effects <- new_effects(model, members, frame$random, data$cases)
    return(cells_as_factors(fit_model(model, data, NULL, settings), rank))
  }
  model$effects <- new_effects(model, members[setdiff(names(members), names(model$pairs))], frame$random, data$cases)
  fit_model(model, data, factor_network(model, rank, data$cases$count), settings)
}

# Whole numbers and dates are ids, unless the formula or their values say that they are measurements.
is_id_column <- function(name, frame) {
  may_be_id <- function(name) {
    column <- frame$columns[[name]]
    if (!is_measure(column)) return(TRUE)
    !inherits(column, c("AsIs", "POSIXct", "difftime")) && all(as.double(column) %% 1 == 0, na.rm = TRUE)
  }
  if (name %in% frame$groups) return(TRUE)
  if (!may_be_id(name)) return(FALSE)
  is_paired <- function(pair) name %in% pair && all(vapply(pair, may_be_id, NA))
  if (any(vapply(written_interactions(frame), is_paired, NA))) return(TRUE)
  column <- frame$columns[[name]]
  is.null(frame$groups) && length(unique(column)) <= max(length(column) / 2, 9)
}

factor_network <- function(model, rank, count) {
  sizes <- level_counts(model)[unique(unlist(model$pairs))]
  list(
    parameters = list(factors = lapply(sizes, random_table, rank, 0.05)),
    optimizer = list(algorithm = "adagrad", initial_accumulator = 0.1),
    # With little data a row gets few updates, which must then go further.
    learning_rate = min(max(1.5 / count^0.25, 0.1), 0.25),
    steps = 16,
    penalties = 0.28 / 2^(0:10),
    rescaled = function(parameters, scale) map_leaves(parameters, `*`, sqrt(scale))
  )
}

factorization_output <- function(pairs, rows) {
  Reduce(stw_add, lapply(pairs, function(pair) stw_row_dots(rows[[pair[1]]], rows[[pair[2]]])))
}

# Whether each cell of each pair can be an effect, as in `glm`, and the factors can then hold them all.
has_few_cells <- function(model, rank, settings) {
  sizes <- lapply(model$pairs, function(pair) unlist(level_counts(model)[pair]))
  has_lists <- any(vapply(model$variables[unlist(model$pairs)], `[[`, NA, "is_list"))
  is_unpenalised <- length(sizes) == 0 || !isTRUE(settings$penalty > 0)
  all(vapply(sizes, prod, 0) <= max_fixed_levels) && sum(vapply(sizes, min, 0)) <= rank && !has_lists && is_unpenalised
}

# Each pair's cells become some columns of its factors, by their singular values.
cells_as_factors <- function(model, rank) {
  factors <- lapply(model$variables[unique(unlist(model$pairs))], function(variable) {
    matrix(0, length(variable$levels), rank, dimnames = list(variable$levels, NULL))
  })
  used <- 0
  for (term in names(model$pairs)) {
    pair <- model$pairs[[term]]
    cells <- array(0, unlist(level_counts(model)[pair]))
    cells[do.call(cbind, cell_levels(model, model$effects[[term]]))] <- model$coefficients$biases[[term]]
    parts <- svd(cells)
    columns <- used + seq_along(parts$d)
    factors[[pair[1]]][, columns] <- sweep(parts$u, 2, sqrt(parts$d), `*`)
    factors[[pair[2]]][, columns] <- sweep(parts$v, 2, sqrt(parts$d), `*`)
    model$effects[[term]] <- model$coefficients$biases[[term]] <- NULL
    used <- max(columns)
  }
  model$coefficients$factors <- factors
  model
}
