# The library's recommender, on data frames.

stw_recommender_fit <- function(formula, data = NULL, weights = NULL, user_features = NULL, item_features = NULL,
                                seed = 0L, width = NULL, epochs = NULL, penalty = NULL, progress = FALSE) {
  operation <- "recommender_fit"
  layout <- with_weights(recommender_layout(formula, data, operation), substitute(weights))
  require_progress(progress, operation)
  fit <- in_rows(.Call(C_recommender_begin_fit, seed, width, epochs, penalty), operation)
  on.exit(stw_release(fit))
  add <- function(events) {
    .Call(C_fit_add_events, fit, plain_ids(events$users), plain_ids(events$items), events$ratings, events$weights)
  }
  layout <- add_data(add, layout, data, operation)
  tables <- Filter(Negate(is.null), list(users = user_features, items = item_features))
  for (side in names(tables)) {
    add_features <- function(ids, features) .Call(C_fit_add_features, fit, side, ids, features)
    with_features(add_features, tables[[side]], layout, side, operation)
  }
  advance_to_end(fit, progress, operation)
  with_layout(.Call(C_recommender_finish_fit, fit), layout)
}

recommender_layout <- function(formula, data, operation) {
  sides <- formula_sides(formula, data, operation, "rating ~ user + item")
  if (length(sides$variables) != 2) {
    refuse(
      operation, "formula", "must have the user and then the item, as in rating ~ user + item, ",
      "or ~ user + item for implicit feedback"
    )
  }
  roles <- list(users = sides$variables[1], items = sides$variables[2], ratings = sides$response)
  new_layout(roles, environment(formula))
}

with_weights <- function(layout, weights) {
  layout$roles$weights <- if (!is.null(weights)) list(weights)
  layout
}

read_events <- function(layout, roles, data, operation) {
  events <- read_columns(only_roles(layout, roles), data, operation)
  events[c("users", "items")] <- lapply(events[c("users", "items")], plain_ids)
  events
}

event_layout <- function(model, formula, data, operation) {
  if (is.null(formula)) layout_of(model) else recommender_layout(formula, data, operation)
}

predict.stw_recommender <- function(object, newdata = NULL, formula = NULL, ...) {
  chkDots(...)
  pairs <- read_events(event_layout(object, formula, newdata, "predict"), c("users", "items"), newdata, "predict")
  in_rows(stw_scope(as.vector(.Call(C_recommender_predict, object, pairs$users, pairs$items))), "predict")
}

learn_events <- function(model, data = NULL, formula = NULL, weights, ...) {
  chkDots(...)
  layout <- event_layout(model, formula, data, "learn")
  events <- read_events(layout, c("users", "items", "ratings", if (missing(weights)) "weights"), data, "learn")
  if (!missing(weights)) events$weights <- eval(substitute(weights), data, parent.frame())
  in_rows(.Call(C_recommender_learn, model, events$users, events$items, events$ratings, events$weights), "learn")
  invisible(model)
}

stw_learn_features <- function(model, side, features) {
  side <- match.arg(side, c("users", "items"))
  learn <- function(ids, features) .Call(C_recommender_learn_features, model, side, ids, features)
  with_features(learn, features, layout_of(model), side, "learn_features")
  invisible(model)
}

stw_forget <- function(model, users) {
  in_rows(.Call(C_recommender_forget, model, plain_ids(users)), "forget")
  invisible(model)
}

stw_drop_users <- function(model) {
  .Call(C_recommender_drop_users, model)
  invisible(model)
}

evaluate_recommender <- function(model, data = NULL, formula = NULL, k = 10L, ...) {
  chkDots(...)
  layout <- event_layout(model, formula, data, "evaluate")
  events <- read_events(layout, c("users", "items", "ratings"), data, "evaluate")
  figure_frame(in_rows(.Call(C_recommender_evaluate, model, events$users, events$items, events$ratings, k), "evaluate"))
}

quantize_recommender <- function(model, bits = 8L) {
  with_layout(.Call(C_recommender_quantize, model, bits), layout_of(model))
}

stw_recommender_load <- function(source) {
  default <- function(model) c(users = "user", items = "item", ratings = if (stw_has_ratings(model)) "rating")
  load_model(source, function(archive) .Call(C_recommender_from_archive, archive), default, "recommender_load")
}

stw_has_ratings <- function(model) .Call(C_recommender_has_ratings, model)

stw_recommender_ids <- function(model, side) {
  found <- .Call(C_recommender_ids, model, side)
  read_ids(found$ids, found$lengths, model, side)
}

stw_recommender_contains <- function(model, side, ids) {
  stw_scope(as.logical(.Call(C_recommender_contains, model, side, plain_ids(ids))))
}
