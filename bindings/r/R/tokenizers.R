# Tokenizers, which turn texts into the ids that a model was trained on.

stw_tokenizer_load <- function(source) {
  if (is.raw(source)) .Call(C_tokenizer_load_bytes, source) else .Call(C_tokenizer_load, source)
}

stw_tokenizer_encode <- function(tokenizer, texts, pairs = NULL, special_tokens = TRUE, max_length = NULL) {
  .Call(C_tokenizer_encode, tokenizer, texts, pairs, special_tokens, max_length)
}

stw_tokenizer_encode_padded <- function(tokenizer, texts, pairs = NULL, special_tokens = TRUE, max_length = NULL) {
  .Call(C_tokenizer_encode_padded, tokenizer, texts, pairs, special_tokens, max_length)
}

stw_tokenizer_vocabulary_size <- function(tokenizer) .Call(C_tokenizer_vocabulary_size, tokenizer)

stw_tokenizer_vocabulary <- function(tokenizer) split_strings(.Call(C_tokenizer_vocabulary, tokenizer))
