# Matrix factorisation: a bias for each level of a main effect, and a dot product of factors for
# each interaction.

stw_factorize <- function(formula, data, rank = 32L, penalty = 0.1, family = NULL, epochs = 20L,
                          batch_size = 256L, learning_rate = 0.1, weights, subset,
                          na.action = stats::na.pass) {
  require_counts(rank, "factorize", "rank")
  settings <- training_settings("factorize", epochs, batch_size, learning_rate, penalty)
  call <- match.call()
  frame <- training_frame(call, formula, data, na.action, "factorize")
  model <- new_model("stw_factorization", call, frame, family, NULL, "factorize")
  if (model$family == "multinomial") {
    refuse("factorize", names(frame)[1], "is a response of several classes: use stw_embed()")
  }
  members <- term_members(frame)
  for (term in names(members)[lengths(members) > 2]) {
    refuse("factorize", "formula", "has ", term, ", and an interaction must be of two variables")
  }
  model$pairs <- members[lengths(members) == 2]

  sizes <- level_counts(model)
  parameters <- list(
    biases = lapply(sizes[unlist(members[lengths(members) == 1])], numeric),
    factors = lapply(sizes[unique(unlist(model$pairs))], random_table, rank, 0.05)
  )
  fit_model(model, frame, parameters, settings, "adagrad", initial_accumulator = 0.1)
}

factorization_link <- function(model, rows) {
  dots <- lapply(model$pairs, function(pair) do.call(stw_row_dots, unname(rows$factors[pair])))
  Reduce(stw_add, c(rows$biases, dots))
}

scaled_factorization <- function(parameters, scale) {
  list(
    biases = lapply(parameters$biases, `*`, scale),
    factors = lapply(parameters$factors, `*`, sqrt(scale))
  )
}
