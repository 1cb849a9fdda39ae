# Models that fastText trained: classifiers and word vectors.

# The handle keeps the labels, which each prediction needs.
stw_fasttext_load <- function(source) {
  model <- if (is.raw(source)) .Call(C_fasttext_load_bytes, source) else .Call(C_fasttext_load, source)
  structure(model, labels = stw_fasttext_labels(model))
}

predict.stw_fasttext <- function(object, newdata, k = 1L, threshold = 0, ...) {
  chkDots(...)
  ranked_labels(.Call(C_fasttext_predict, object, newdata, k, threshold), attr(object, "labels"))
}

stw_fasttext_embed <- function(model, texts) .Call(C_fasttext_embed, model, texts)

stw_fasttext_word_vectors <- function(model, words) .Call(C_fasttext_word_vectors, model, words)

stw_fasttext_width <- function(model) .Call(C_fasttext_width, model)

stw_fasttext_labels <- function(model) split_strings(.Call(C_fasttext_labels, model))

stw_fasttext_words <- function(model) split_strings(.Call(C_fasttext_words, model))
