# Models that fastText trained: classifiers and word vectors.

# The handle keeps the labels, which each prediction needs.
stw_fasttext_load <- function(source) {
  model <- if (is.raw(source)) .Call(C_fasttext_load_bytes, source) else .Call(C_fasttext_load, source)
  structure(model, labels = stw_fasttext_labels(model))
}

predict.stw_fasttext <- function(object, newdata, k = 1L, threshold = 0, ...) {
  chkDots(...)
  # A column for each text, so that R's order goes text by text.
  found <- stw_scope(lapply(.Call(C_fasttext_predict, object, newdata, k, threshold), function(x) as.matrix(t(x))))
  is_label <- found$labels > 0
  is_kept <- is_label | row(is_label) == 1
  data.frame(
    text = col(is_label)[is_kept],
    label = attr(object, "labels")[replace(found$labels, !is_label, NA)[is_kept]],
    probability = replace(found$probabilities, !is_label, NA)[is_kept]
  )
}

stw_fasttext_embed <- function(model, texts) .Call(C_fasttext_embed, model, texts)

stw_fasttext_word_vectors <- function(model, words) .Call(C_fasttext_word_vectors, model, words)

stw_fasttext_width <- function(model) .Call(C_fasttext_width, model)

stw_fasttext_labels <- function(model) split_strings(.Call(C_fasttext_labels, model))

stw_fasttext_words <- function(model) split_strings(.Call(C_fasttext_words, model))
