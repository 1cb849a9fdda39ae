# Trains a network by stochastic gradient descent. A step is one call of a captured graph.

# Gives the model its network. `network` has the first `parameters`; the `optimizer`'s algorithm and
# settings; the usual `learning_rate` and number of `steps` in an epoch; the `penalties` to try, in falling
# order; `rescaled(parameters, scale)`, which multiplies the output; and perhaps `is_needless`. `link`
# is that of the effects.
fit_network <- function(model, data, network, settings, link, link_without) {
  cases <- network_cases(model, data$cases, network$parameters)
  task <- stw_scope(network_task(model, data, cases, link, data$weights))
  settings$batch_size <- settings$batch_size %||% min(max(ceiling(length(task$rows) / network$steps), 32), 8192)
  settings$learning_rate <- settings$learning_rate %||% network$learning_rate
  trial <- validate_network(model, data, network, task, settings, link_without)
  model$validation <- trial$curve
  model$penalty <- settings$penalty <- trial$penalty
  # A tenth more makes up for the falling rate.
  model$epochs <- settings$epochs <- settings$epochs %||% if (trial$helps) floor(1.1 * trial$epochs) else 0
  if (trial$is_unfinished) {
    epochs <- counted(model$epochs, "epoch")
    model <- not_converged(model, settings, "the held-out loss still falls after ", epochs, ", so raise `epochs`")
  }
  if (model$epochs > 0) {
    trained <- stw_scope(train(model, network, task, settings))
    model$loss <- trained$loss * task$deviance + task$constant
    parameters <- network$rescaled(trained$parameters, task$scale)
  } else {
    parameters <- map_leaves(network$parameters, `*`, 0)
  }
  model$coefficients <- map_tables(parameters, function(rows, name) `rownames<-`(rows, model$variables[[name]]$levels))
  model
}

# What the network is to learn, beside the effects' `link`. Its output times `scale` is added to that,
# and the loss times `factor` has gradients of one size, so that a rate and a penalty suit any response.
# The loss times `deviance`, plus `constant`, is the family's deviance.
network_task <- function(model, data, cases, link, weights) {
  family <- model_family(model)
  average <- function(values) stats::weighted.mean(as.vector(values), weights)
  targets <- in_doubles(data$targets)
  means <- family$mean(in_doubles(link))
  noise <- sqrt(average(row_sums(stw_square(targets - means))))
  scale <- noise / average(row_sums(family$variance(means)))
  scale <- if (family$has_dispersion) scale else min(scale, 1, na.rm = TRUE)
  task <- list(cases = cases, link = link, scale = scale, rows = which(weights > 0), loss = family$loss)
  task$columns <- list(weights = weights / mean(weights[task$rows]))
  if (family$has_dispersion) {
    # Single precision could not add a small output to a large link.
    task$columns$targets <- drop(data$targets - link) / if (scale > 0) scale else 1
    return(c(task, list(factor = 1, deviance = scale^2, constant = 0)))
  }
  task$columns$targets <- if (ncol(link) > 1) max.col(data$targets, "first") else drop(data$targets)
  task$columns$base <- if (ncol(link) > 1) link else drop(link)
  constant <- average(family$deviance(targets, 0 * targets)) - 2 * family$loss_at_zero
  c(task, list(factor = 2 / max(scale * noise, 1e-6), deviance = 2, constant = constant))
}

# The inputs of a step, as one flat list.
batch_inputs <- function(task, batch) {
  cases <- cases_at(task$cases, batch)
  pick <- function(column) if (is.matrix(column)) column[batch, , drop = FALSE] else column[batch]
  c(lapply(task$columns, pick), unlist(cases[input_groups], recursive = FALSE))
}

step_graph <- function(model, parameters, task, penalty) {
  objective <- function(...) {
    inputs <- list(...)
    field <- function(group) by_name(names(task$cases[[group]]), function(name) inputs[[paste0(group, ".", name)]])
    network <- network_output(model, parameters, by_name(input_groups, field))
    link <- if (is.null(inputs$base)) network$output else inputs$base + task$scale * network$output
    fit <- sum(inputs$weights * task$loss(link, inputs$targets, reduce = "none"))
    loss <- task$factor * fit
    if (penalty > 0 && length(network$rows) > 0) {
      loss <- loss + penalty * sum(inputs$weights * Reduce(`+`, Map(stw_row_dots, network$rows, network$rows)))
    }
    list(loss = loss, fit = stw_detach(fit))
  }
  stw_capture(objective, batch_inputs(task, task$rows[1]), unlist(parameters))
}

# A network in training: its `parameters` as tensors, and `epoch(share_at)`, which passes over the cases
# and gives their mean loss. `share_at(done)` is the share of the rate to use when that part is done.
new_trainer <- function(model, network, task, settings) {
  parameters <- map_leaves(network$parameters, stw_tensor, requires_grad = TRUE)
  graph <- with_recording(step_graph(model, parameters, task, settings$penalty))
  rate <- settings$learning_rate
  optimizer <- do.call(stw_optimizer, c(list(unlist(parameters), learning_rate = rate), network$optimizer))
  pass <- function(share_at) {
    total <- 0
    steps <- batches(task$rows[sample.int(length(task$rows))], settings$batch_size)
    for (step in seq_along(steps)) {
      if (!is.null(share_at)) stw_learning_rate(optimizer) <- rate * share_at((step - 1) / length(steps))
      outputs <- stw_graph_step(graph, optimizer, batch_inputs(task, steps[[step]]))
      total <- total + as.double(outputs$fit)
      stw_release(outputs)
    }
    total / length(task$rows)
  }
  # The graph is the package's own, so a step is refused only for its numbers.
  epoch <- function(share_at = NULL) tryCatch(pass(share_at), stw_autograd_error = function(refusal) Inf)
  list(parameters = parameters, epoch = epoch)
}

# Gives the `parameters` as R's arrays, and the mean `loss` of each epoch. The rate falls to 0 over the
# last quarter, so that the fit does not end on the noise of a batch.
train <- function(model, network, task, settings) {
  trainer <- new_trainer(model, network, task, settings)
  loss <- vapply(seq_len(settings$epochs), function(epoch) {
    left <- function(done) 4 * (1 - (epoch - 1 + done) / settings$epochs)
    loss <- trainer$epoch(if (left(1) < 1) function(done) min(left(done), 1))
    if (!is.finite(loss)) refuse_divergence(settings)
    loss
  }, 0)
  read <- function(tensor) if (axis_count(tensor) == 1) as.vector(tensor) else as.array(tensor)
  list(parameters = map_leaves(trainer$parameters, read), loss = loss)
}

refuse_divergence <- function(settings) {
  refuse(settings$operation, "learning_rate", "is too high: the loss is no longer finite")
}
