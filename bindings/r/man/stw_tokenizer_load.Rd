\name{stw_tokenizer_load}
\alias{stw_tokenizer_load}
\alias{stw_tokenizer_encode}
\alias{stw_tokenizer_encode_padded}
\alias{stw_tokenizer_vocabulary}
\alias{stw_tokenizer_vocabulary_size}
\title{Tokenizers}
\description{
A tokenizer turns texts into the ids that a model was trained on. They count from 1, so each is one
more than in the file. Subtract 1 from \code{ids} and \code{type_ids} for an ONNX model.
}
\usage{
stw_tokenizer_load(source)
stw_tokenizer_encode(tokenizer, texts, pairs = NULL, special_tokens = TRUE,
  max_length = NULL)
stw_tokenizer_encode_padded(tokenizer, texts, pairs = NULL, special_tokens = TRUE,
  max_length = NULL)
stw_tokenizer_vocabulary(tokenizer)
stw_tokenizer_vocabulary_size(tokenizer)
}
\arguments{
\item{source}{the path of a \file{tokenizer.json} or of its folder, or its bytes as a raw vector.}
\item{tokenizer}{a tokenizer.}
\item{texts}{strings in any encoding that R knows, or a factor. \code{NA} is an error.}
\item{pairs}{a second text for each of \code{texts}, or \code{NULL}.}
\item{special_tokens}{whether to add the tokens of the file's template, such as \code{[CLS]}.}
\item{max_length}{the most ids of a text or a pair: \code{NULL} for the file's limit, and 0 for none.}
}
\value{
\code{stw_tokenizer_encode} gives the tensors \code{ids} and \code{offsets}, as
\code{\link{stw_embedding_bag}} takes them. \code{stw_tokenizer_encode_padded} gives \code{ids},
\code{mask} and \code{type_ids}, with a row for each text. \code{stw_tokenizer_vocabulary} gives each
id's token: \code{""} for an unused id, and \code{NA} for a token with a zero byte.
}
\examples{
\dontrun{
tokenizer <- stw_tokenizer_load("tokenizer.json")
ids <- stw_tokenizer_encode(tokenizer, "Hello, world")$ids
stw_tokenizer_vocabulary(tokenizer)[as.vector(ids)]
}
}
