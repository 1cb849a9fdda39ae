# Fits the effects by Newton's method, with conjugate gradients for each step. A random effect has a
# ridge penalty, which is estimated along the way as the noise's variance over that of its levels.

max_newton_steps <- 100
max_penalty_updates <- 40
max_conjugate_steps <- 250
# It only keeps the Hessian regular.
no_penalty <- 1e-8

# `data` has the `targets`, `weights` and `offset`. `start` has the first `coefficients` and
# `penalties`, which stay unless `estimate` is set. Gives those, the `link`, the mean `loss` after each
# step, the degrees of `freedom` used, and whether it `converged`.
fit_effects <- function(design, family, data, start, estimate) {
  stw_scope({
    likelihood <- new_likelihood(design, family, data)
    fit <- list(coefficients = start$coefficients, penalties = start$penalties, loss = numeric())
    fit$deviance <- likelihood$deviance(fit$coefficients)
    fit$rounding <- 1e-16 * fit$deviance
    estimate <- estimate && !all(is.na(design$pool))
    for (step in seq_len(max_newton_steps)) {
      fit <- stw_scope(newton_update(fit, design, family, likelihood, estimate && step %in% 2:max_penalty_updates))
      fit$loss[step] <- fit$deviance / sum(data$weights)
      if (fit$converged && (step > 1 || !estimate)) break
    }
    c(fit, list(link = as.array(likelihood$link(fit$coefficients))))
  })
}

# Functions of the coefficients. `expansion` gives the `gradient` of half the deviance, the product by
# its `hessian`, that one's diagonal as `information`, and the `pearson` statistic. All that has a row
# for each case is a tensor.
new_likelihood <- function(design, family, data) {
  targets <- in_doubles(data$targets)
  weights <- in_doubles(data$weights)
  offset <- in_doubles(data$offset)
  link <- function(coefficients) offset + design$times(in_doubles(coefficients))
  expansion <- function(coefficients) {
    means <- family$mean(link(coefficients))
    variances <- weights * family$variance(means)
    curvature <- family$curvature(means, weights, variances)
    list(
      gradient = as.array(design$sums(weights * (means - targets))),
      hessian = function(direction) stw_scope(as.array(design$sums(curvature(design$times(in_doubles(direction)))))),
      information = as.array(design$squares(variances)),
      pearson = function() as.double(sum(stw_square(weights * (means - targets)) / stw_clip(variances, 1e-300)))
    )
  }
  deviance <- function(coefficients) stw_scope(as.double(sum(weights * family$deviance(targets, link(coefficients)))))
  list(link = link, deviance = deviance, expansion = expansion, observations = data$observations)
}

newton_update <- function(fit, design, family, likelihood, estimate) {
  penalty_of <- function(coefficients) sum(fit$penalties * coefficients^2)
  expansion <- likelihood$expansion(fit$coefficients)
  freedoms <- family$rank * rowMeans(expansion$information / (expansion$information + fit$penalties))
  unexplained <- fit$deviance + penalty_of(fit$coefficients * !is.na(design$pool))
  dispersion <- if (family$has_dispersion) {
    unexplained / max(likelihood$observations - sum(is.na(design$pool)), 1)
  } else if (isTRUE(family$may_be_overdispersed) && estimate && likelihood$observations >= 2 * length(freedoms)) {
    # With fewer observations for a level, its effect could not be told from such noise.
    max(expansion$pearson() / (likelihood$observations - sum(freedoms)), 1)
  } else {
    1
  }
  if (estimate) fit$penalties <- estimated_penalties(fit, design, freedoms, dispersion)

  objective <- fit$deviance + penalty_of(fit$coefficients)
  gradient <- expansion$gradient + fit$penalties * fit$coefficients
  move <- newton_step(expansion, gradient, fit$penalties)
  for (stride in 2^-(0:40)) {
    coefficients <- fit$coefficients + stride * move
    deviance <- likelihood$deviance(coefficients)
    if (isTRUE(deviance + penalty_of(coefficients) <= objective + fit$rounding)) break
  }
  # A random level need only be within a hundredth of its standard error.
  tolerance <- 1e-4 * dispersion * sum(!is.na(design$pool)) * family$rank + 1e-6 * unexplained + fit$rounding
  converged <- -sum(move * gradient) <= tolerance + 1e-6 * dispersion
  changes <- list(coefficients = coefficients, deviance = deviance, freedom = sum(freedoms), converged = converged)
  replace(fit, names(changes), changes)
}

# Where a fit begins: at the mean, and with random effects held small until the data says otherwise.
first_effects <- function(design, family, data, is_penalised) {
  intercept <- family$null_link(data$targets, data$offset, data$weights)
  means <- family$mean(in_doubles(data$offset + intercept))
  information <- stats::weighted.mean(as.vector(row_sums(family$variance(means))), data$weights) / ncol(data$targets)
  random_penalty <- max(10 * information * sum(data$weights) / data$observations, family$fixed_penalty)
  penalties <- ifelse(is.na(design$pool), family$fixed_penalty, random_penalty)
  list(
    coefficients = outer(design$effect == "", rep(intercept, ncol(data$targets))),
    penalties = design$size * (design$effect != "") * if (is_penalised) penalties else no_penalty
  )
}

# A slope may rightly be far beyond its prior, as that of a number with a long tail is. The prior goes if
# it costs more deviance than AIC charges for the slopes.
with_free_slopes <- function(fit, design, family, data) {
  held <- design$is_slope & is.na(design$pool) & fit$penalties > no_penalty * design$size
  if (!any(held)) return(fit)
  start <- fit
  start$penalties[held] <- no_penalty * design$size[held]
  free <- fit_effects(design, family, data, start, FALSE)
  if (fit$deviance - free$deviance > 2 * sum(held) * family$rank) free else fit
}

# MacKay's update: the degrees of freedom that a pool uses, over the squares of its coefficients.
estimated_penalties <- function(fit, design, freedoms, dispersion) {
  pooled <- which(!is.na(design$pool))
  pools <- match(design$pool[pooled], unique(design$pool[pooled]))
  squares <- design$size[pooled] * rowSums(fit$coefficients[pooled, , drop = FALSE]^2)
  totals <- rowsum(cbind(freedoms[pooled], squares), pools, reorder = FALSE)
  estimates <- pmax(pmin(dispersion * totals[, 1] / totals[, 2], 1e12, na.rm = TRUE), no_penalty)
  replace(fit$penalties, pooled, design$size[pooled] * estimates[pools])
}

# Solves for the step until the residual is a thirtieth, with the Hessian's diagonal as preconditioner.
newton_step <- function(expansion, gradient, penalties) {
  residual <- -gradient
  move <- 0 * gradient
  direction <- move
  norms <- numeric()
  for (step in seq_len(max_conjugate_steps)) {
    scaled <- residual / (expansion$information + penalties)
    norms[step] <- sum(residual * scaled)
    if (norms[step] <= 1e-3 * norms[1]) break
    direction <- scaled + direction * if (step > 1) norms[step] / norms[step - 1] else 0
    product <- expansion$hessian(direction) + penalties * direction
    stride <- norms[step] / sum(direction * product)
    move <- move + stride * direction
    residual <- residual - stride * product
  }
  move
}
