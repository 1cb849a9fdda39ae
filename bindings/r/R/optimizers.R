# Optimizers. A setting that is NULL takes the algorithm's default.

stw_optimizer <- function(parameters, algorithm, learning_rate = NULL, ..., clip_norm = 0) {
  settings <- group_settings("optimizer", algorithm, learning_rate, list(...))
  optimizer <- do.call(.Call, c(list(C_optimizer_create, parameters), settings), quote = TRUE)
  stw_optimizer_set_clip_norm(optimizer, clip_norm)
  optimizer
}

stw_optimizer_add_group <- function(optimizer, parameters, algorithm, learning_rate = NULL, ...) {
  settings <- group_settings("optimizer_add_group", algorithm, learning_rate, list(...))
  do.call(.Call, c(list(C_optimizer_add_group, optimizer, parameters), settings), quote = TRUE)
  invisible(optimizer)
}

# In the order of the fields of `stw_optimizer_options`.
group_settings <- function(operation, algorithm, learning_rate, others) {
  require_named(others, operation, "...")
  for (name in setdiff(names(others), optimizer_settings)) {
    refuse(operation, name, "is not one of the settings ", toString(optimizer_settings))
  }
  c(list(algorithm, learning_rate), lapply(optimizer_settings, function(name) others[[name]]))
}

stw_optimizer_step <- function(optimizer) {
  .Call(C_optimizer_step, optimizer)
  invisible(optimizer)
}

stw_optimizer_set_clip_norm <- function(optimizer, max_norm) {
  .Call(C_optimizer_set_clip_norm, optimizer, max_norm)
  invisible(optimizer)
}

groups_from_zero <- function(optimizer) seq_len(.Call(C_optimizer_group_count, optimizer)) - 1L

stw_learning_rate <- function(optimizer) {
  rate_of <- function(group) .Call(C_optimizer_learning_rate, optimizer, group)
  vapply(groups_from_zero(optimizer), rate_of, 0)
}

`stw_learning_rate<-` <- function(optimizer, value) {
  groups <- groups_from_zero(optimizer)
  usable <- is.numeric(value) && all(is.finite(value) & value >= 0)
  if (!usable || !length(value) %in% c(1, length(groups))) {
    refuse("learning_rate", "value", "must be one rate of 0 or more, or one for each group")
  }
  Map(function(group, rate) .Call(C_optimizer_set_learning_rate, optimizer, group, rate), groups, value)
  optimizer
}
