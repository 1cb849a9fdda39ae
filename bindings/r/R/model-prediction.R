# Predictions from a fitted model.

predict.stw_model <- function(object, newdata = NULL, type = c("response", "link", "class"),
                              unseen = c("error", "average", "NA"), ...) {
  type <- match.arg(type)
  unseen <- if (identical(unseen, NA)) "NA" else match.arg(unseen)
  chkDots(...)
  if (type == "class" && is.null(object$classes)) {
    refuse("predict", "type", "is \"class\", and a ", object$family, " model has no classes")
  }
  link <- if (is.null(newdata)) {
    stats::napredict(object$na.action, object$linear.predictors)
  } else {
    link_for_new_data(object, newdata, unseen)
  }
  if (type == "link") return(link)
  means <- model_family(object)$mean(link)
  if (type == "response") return(means)
  classes <- factor(object$classes[likeliest_class(means)], object$classes)
  stats::setNames(classes, if (is.matrix(means)) rownames(means) else names(means))
}

link_for_new_data <- function(model, newdata, unseen) {
  frame <- new_frame(model, newdata)
  cases <- encoded_cases(model$variables, frame$columns, unseen)
  complete <- complete_cases(cases)
  link <- matrix(NA_real_, cases$count, output_count(model))
  if (length(complete) > 0) {
    cases <- cases_at(cases, complete)
    link[complete, ] <- effects_link(model, cases) + network_link(model, cases)
  }
  labelled(model, link + frame$offset, frame$labels)
}
