# The library's text classifier, on data frames.

stw_text_classifier_fit <- function(formula, data = NULL, embedder = NULL, seed = 0L, epochs = NULL, penalty = NULL,
                                    progress = FALSE) {
  operation <- "text_classifier_fit"
  layout <- classifier_layout(formula, data, operation)
  require_progress(progress, operation)
  fit <- in_rows(.Call(C_text_classifier_begin_fit, embedder, seed, epochs, penalty), operation)
  on.exit(stw_release(fit))
  add <- function(texts, labels, counts) .Call(C_fit_add_texts, fit, texts, labels, counts)
  layout <- add_data(function(columns) with_labels(add, columns, operation), layout, data, operation)
  advance_to_end(fit, progress, operation)
  with_layout(.Call(C_text_classifier_finish_fit, fit), layout)
}

classifier_layout <- function(formula, data, operation) {
  sides <- formula_sides(formula, data, operation, "label ~ text")
  if (length(sides$response) == 0 || length(sides$variables) == 0) {
    refuse(operation, "formula", "must have the labels and the texts, as in label ~ text")
  }
  new_layout(list(texts = sides$variables, labels = sides$response), environment(formula))
}

# Calls `use(texts, labels, counts)`, with the labels of a list column end to end.
with_labels <- function(use, columns, operation) {
  labels <- columns$labels
  if (!is.list(labels)) return(in_rows(use(columns$texts, plain_ids(labels), NULL), operation))
  row_of <- function(position) rep.int(seq_along(labels), lengths(labels))[position]
  in_rows(use(columns$texts, joined_ids(labels), lengths(labels)), operation, row_of, "labels")
}

labelled_texts <- function(model, data, formula, operation) {
  layout <- if (is.null(formula)) layout_of(model) else classifier_layout(formula, data, operation)
  read_columns(layout, data, operation)
}

predict.stw_text_classifier <- function(object, newdata, k = NULL, threshold = 0, type = c("class", "prob"), ...) {
  chkDots(...)
  type <- match.arg(type)
  if (is.list(newdata)) newdata <- read_columns(only_roles(layout_of(object), "texts"), newdata, "predict")$texts
  most <- if (identical(k, Inf)) -1L else k %||% if (type == "prob") -1L else 0L
  found <- in_rows(.Call(C_text_classifier_predict, object, newdata, most, threshold), "predict")
  known <- labels(object)
  if (type == "prob") return(probability_frame(ranked_labels(found, seq_along(known)), known, length(newdata)))
  ranked <- ranked_labels(found, known)
  if (!is.null(k)) return(ranked)
  if (!stw_is_multi_label(object)) return(ranked$label)
  is_label <- !is.na(ranked$probability)
  unname(split(ranked$label[is_label], factor(ranked$text[is_label], seq_along(newdata))))
}

probability_frame <- function(ranked, labels, count) {
  probabilities <- matrix(0, count, length(labels), dimnames = list(NULL, id_names(labels)))
  ranked <- ranked[!is.na(ranked$label), ]
  probabilities[cbind(ranked$text, ranked$label)] <- ranked$probability
  as.data.frame(probabilities)
}

learn_texts <- function(model, data = NULL, formula = NULL, ...) {
  chkDots(...)
  learn <- function(texts, labels, counts) .Call(C_text_classifier_learn, model, texts, labels, counts)
  with_labels(learn, labelled_texts(model, data, formula, "learn"), "learn")
  invisible(model)
}

evaluate_classifier <- function(model, data = NULL, formula = NULL, ...) {
  chkDots(...)
  evaluate <- function(texts, labels, counts) .Call(C_text_classifier_evaluate, model, texts, labels, counts)
  figure_frame(with_labels(evaluate, labelled_texts(model, data, formula, "evaluate"), "evaluate"))
}

quantize_classifier <- function(model, bits = 8L) {
  with_layout(.Call(C_text_classifier_quantize, model, bits), layout_of(model))
}

stw_text_classifier_load <- function(source) {
  from_archive <- function(archive) .Call(C_text_classifier_from_archive, archive)
  load_model(source, from_archive, function(model) list(texts = "text", labels = "label"), "text_classifier_load")
}

labels.stw_text_classifier <- function(object, ...) {
  found <- .Call(C_text_classifier_labels, object)
  read_ids(found$labels, found$lengths, object, "labels")
}

stw_is_multi_label <- function(model) .Call(C_text_classifier_is_multi_label, model)

stw_hash_texts <- function(texts, buckets, char_grams = FALSE) .Call(C_hash_texts, texts, buckets, char_grams)
