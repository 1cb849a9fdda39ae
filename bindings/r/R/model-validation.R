# Chooses a network's penalty and number of epochs on cases that are held out.

# A tenth of large data is held out. Small data is cross-validated, in as many of 5 folds as make up
# `enough_held_out`.
enough_held_out <- 2000
max_held_out <- 50000

# Gives the best trial. `link_without(weights)` is the link of effects that were fitted with other weights.
validate_network <- function(model, data, network, task, settings, link_without) {
  penalties <- settings$penalty %||% network$penalties
  is_exact <- model$family == "gaussian" && task$scale <= 1e-5 * stats::sd(data$targets - data$offset)
  if (length(task$rows) < 2 || is_exact || isTRUE(network$is_needless)) {
    return(list(penalty = penalties[1], helps = FALSE, is_unfinished = FALSE))
  }
  fold_of <- function(held_out) {
    weights <- replace(data$weights, held_out, 0)
    task <- stw_scope(network_task(model, data, task$cases, link_without(weights), weights))
    list(task = task, held_out = held_out, observations = length(held_out))
  }
  folds <- if (is_table(model, data)) {
    list(list(task = task, held_out = task$rows, observations = data$observations))
  } else {
    lapply(held_out_parts(task$rows), fold_of)
  }
  best_trial(penalties, function(penalty) {
    stw_scope(run_trial(model, data, network, folds, replace(settings, "penalty", penalty)))
  })
}

# A table of large counts has a row for each cell and class. Holding rows out would hide whole cells, and
# so many observations can bear a close fit, so it is judged on itself.
is_table <- function(model, data) {
  rows <- sum(data$weights > 0)
  cells <- prod(unlist(level_counts(model)))
  has_cells <- length(data$cases$numbers) == 0 && rows >= cells / 2 && rows <= cells * max(length(model$classes), 2)
  has_cells && data$observations >= 20 * rows
}

held_out_parts <- function(rows) {
  count <- length(rows)
  size <- min(max(count / 10, min(count / 5, enough_held_out)), max_held_out)
  parts <- ceiling(seq_len(count) / size)
  is_used <- parts <= ceiling(enough_held_out / size)
  unname(split(rows[sample.int(count)][is_used], parts[is_used]))
}

# Begins with the second penalty, and goes down for as long as that is better. If it is worse, tries the first.
best_trial <- function(penalties, trial_of) {
  is_better <- function(one, other) one$loss < other$loss - one$tolerance
  if (length(penalties) == 1) return(trial_of(penalties))
  best <- trial_of(penalties[2])
  for (penalty in penalties[-(1:2)]) {
    trial <- trial_of(penalty)
    if (!is_better(trial, best)) break
    best <- trial
  }
  if (best$penalty != penalties[2] || !is_better(best, trial)) return(best)
  trial <- trial_of(penalties[1])
  if (is_better(trial, best)) trial else best
}

# Trains on all folds, an epoch at a time, until the held-out deviance stops falling. Gives that `curve`,
# its `loss` at the chosen `epochs`, and whether the network `helps` beyond doubt.
run_trial <- function(model, data, network, folds, settings) {
  trainers <- lapply(folds, function(fold) new_trainer(model, network, fold$task, settings))
  judges <- Map(new_judge, folds, trainers, MoreArgs = list(model = model, data = data))
  deviances <- function(epoch) unlist(lapply(judges, function(judge) judge(epoch)))
  weights <- data$weights[unlist(lapply(folds, `[[`, "held_out"))]
  average <- function(values) stats::weighted.mean(values, weights)
  observations <- sum(vapply(folds, `[[`, 0, "observations"))
  before <- deviances(0)
  rule <- stopping_rule(average(before), observations, sum(data$weights > 0), settings$epochs)
  curve <- numeric()
  best <- list(loss = Inf, epochs = 0, gains = 0 * before)
  while (rule$goes_on(curve)) {
    epoch <- length(curve) + 1
    losses <- vapply(trainers, function(trainer) trainer$epoch(), 0)
    now <- deviances(epoch)
    if (!all(is.finite(c(losses, now)))) break
    curve[epoch] <- average(now)
    is_chosen <- if (is.null(settings$epochs)) curve[epoch] < best$loss else epoch == settings$epochs
    if (is_chosen) best <- list(loss = curve[epoch], epochs = epoch, gains = before - now)
  }
  if (length(curve) == 0) refuse_divergence(settings)
  gain <- average(best$gains)
  # A large gain may come from a few cases, and so have a large standard error.
  doubt <- min(2 * sqrt(average((best$gains - gain)^2) / observations), average(before) / 4)
  list(
    penalty = settings$penalty, epochs = best$epochs, loss = best$loss, curve = curve,
    tolerance = rule$tolerance(min(curve)), helps = gain > doubt, is_unfinished = rule$is_unfinished(curve)
  )
}

# `before` is the mean deviance of the effects alone on the `held_out` observations. The data has `count` rows.
stopping_rule <- function(before, held_out, count, epochs) {
  # An epoch of small data is only a few steps.
  patience <- max(ceiling(8000 / max(count, 64)), 4)
  limit <- if (is.null(epochs)) max(16 * patience, 200) else epochs + patience - 2
  # What a few parameters would gain by chance, or a trifle of what there was to gain.
  tolerance <- function(loss) max(3 * loss / held_out, 3e-4 * before)
  gain_after <- function(curve, epoch) if (epoch < 1) Inf else min(curve[seq_len(epoch)]) - min(curve)
  list(
    tolerance = tolerance,
    goes_on = function(curve) {
      done <- length(curve)
      if (done < max(epochs, 1)) return(TRUE)
      done < limit && gain_after(curve, done - max(patience, done %/% 5)) > tolerance(min(curve))
    },
    is_unfinished = function(curve) {
      length(curve) >= (epochs %||% limit) &&
        gain_after(curve, epochs %||% (limit * 3 / 4)) > max(0.05 * min(curve), 0.005 * before)
    }
  )
}

# Gives a function for the deviance of each held-out case after an epoch. It judges a running
# average of the network's outputs, which has as little noise as an output after the rate has fallen.
new_judge <- function(fold, trainer, model, data) {
  at <- fold$held_out
  cases <- map_leaves(cases_at(fold$task$cases, at)[input_groups], stw_tensor)
  targets <- data$targets[at, , drop = FALSE]
  link <- fold$task$link[at, , drop = FALSE]
  deviance <- model_family(model)$deviance
  average <- 0
  function(epoch) {
    if (epoch > 0) {
      output <- stw_scope(as.vector(network_output(model, trainer$parameters, cases)$output))
      average <<- average + (output - average) / min(epoch, 2)
    }
    deviance(targets, link + fold$task$scale * average)
  }
}
