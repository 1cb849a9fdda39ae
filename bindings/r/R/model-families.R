# What differs with the kind of response. Targets, links and means are matrices or tensors with a row
# for each case, and a column for each class if the family is multinomial.

family_links <- c(gaussian = "identity", binomial = "logit", poisson = "log", multinomial = "softmax")

# `family` is a name, or as for `glm`. NULL goes by the response.
family_name <- function(family, response, operation) {
  if (is.null(family)) return(usual_family(response))
  if (is.function(family)) family <- family()
  if (inherits(family, "family") && family$link %in% family_links[family$family]) {
    return(family$family)
  }
  if (!is.character(family) || !isTRUE(family %in% names(family_links))) {
    refuse(operation, "family", "must be one of ", toString(names(family_links)), ", with its usual link")
  }
  family
}

usual_family <- function(response) {
  if (NCOL(response) > 1) return("binomial")
  if (is_measure(response)) "gaussian" else if (length(unique(response)) > 2) "multinomial" else "binomial"
}

output_count <- function(model) if (model$family == "multinomial") length(model$classes) else 1L

# `deviance` has a value for each case. `curvature` gives the function that multiplies a tensor of
# changes in the link by the Hessian of half the deviance. `null_link` is the best constant link.
# `loss` is the operator for training, which gives `loss_at_zero` for a link of 0.
# `fixed_penalty` keeps a fixed logit or log finite, as a prior deviation of 5.
model_family <- function(model) {
  family <- switch(model$family,
    gaussian = list(
      mean = identity,
      variance = function(means) 0 * means + 1,
      deviance = function(targets, link) row_sums(targets - link)^2,
      null_link = function(targets, offset, weights) stats::weighted.mean(targets - offset, weights),
      loss = stw_squared_loss,
      fixed_penalty = no_penalty
    ),
    binomial = list(
      mean = function(link) 1 / (1 + exp(-link)),
      variance = function(means) means * (1 - means),
      deviance = function(targets, link) {
        softplus <- (link + abs(link)) / 2 + log1p(exp(-abs(link)))
        2 * row_sums(x_log_x(targets) + x_log_x(1 - targets) - targets * link + softplus)
      },
      null_link = function(targets, offset, weights) {
        stats::qlogis((sum(weights * targets) + 0.5) / (sum(weights) + 1)) - stats::weighted.mean(offset, weights)
      },
      loss = stw_logistic_loss,
      loss_at_zero = log(2)
    ),
    poisson = list(
      mean = exp,
      variance = identity,
      deviance = function(targets, link) 2 * row_sums(x_log_x(targets) - targets * (link + 1) + exp(link)),
      null_link = function(targets, offset, weights) log((sum(weights * targets) + 0.5) / sum(weights * exp(offset))),
      loss = stw_poisson_loss,
      loss_at_zero = 1,
      may_be_overdispersed = TRUE
    ),
    multinomial = list(
      mean = function(link) exp(log_shares(link)),
      variance = function(means) means * (1 - means),
      deviance = function(targets, link) -2 * row_sums(targets * log_shares(link)),
      null_link = function(targets, offset, weights) 0,
      loss = stw_cross_entropy,
      loss_at_zero = log(length(model$classes)),
      curvature = softmax_curvature,
      rank = length(model$classes) - 1
    )
  )
  usual <- list(has_dispersion = model$family == "gaussian", fixed_penalty = 1 / 5^2, rank = 1)
  usual$curvature <- function(means, weights, variances) function(changes) stw_multiply(changes, variances)
  utils::modifyList(usual, family)
}

softmax_curvature <- function(means, weights, variances) {
  weighted <- weights * means
  function(changes) weighted * (changes - stw_row_dots(means, changes))
}

row_sums <- function(x) if (is_tensor(x)) stw_sum(x, 2L) else rowSums(x)

x_log_x <- function(x) x * log(x + (x == 0))

log_shares <- function(link) {
  if (is_tensor(link)) return(stw_log_softmax(link))
  link <- link - link[cbind(seq_len(nrow(link)), max.col(link, "first"))]
  link - log(rowSums(exp(link)))
}

likeliest_class <- function(means) if (NCOL(means) > 1) max.col(means, "first") else 1L + (means > 0.5)
