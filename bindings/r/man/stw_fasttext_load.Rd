\name{stw_fasttext_load}
\alias{stw_fasttext_load}
\alias{predict.stw_fasttext}
\alias{stw_fasttext_embed}
\alias{stw_fasttext_word_vectors}
\alias{stw_fasttext_width}
\alias{stw_fasttext_labels}
\alias{stw_fasttext_words}
\title{fastText models}
\description{
A classifier or word vectors that fastText trained.
}
\usage{
stw_fasttext_load(source)
\method{predict}{stw_fasttext}(object, newdata, k = 1L, threshold = 0, ...)
stw_fasttext_embed(model, texts)
stw_fasttext_word_vectors(model, words)
stw_fasttext_width(model)
stw_fasttext_labels(model)
stw_fasttext_words(model)
}
\arguments{
\item{source}{the path of a \file{.bin} or \file{.ftz} file, or its bytes as a raw vector.}
\item{object, model}{a fastText model.}
\item{newdata, texts, words}{strings in any encoding that R knows, or a factor. \code{NA} is an error.}
\item{k}{the most labels for each text, or -1 for all.}
\item{threshold}{the least probability of a label.}
\item{...}{not used.}
}
\value{
\code{predict} gives a data frame with a row for each label, best first. \code{text} is the text's
position in \code{newdata}, and the other columns are \code{label} and \code{probability}. A text with
no label has one row with \code{NA} for those, so \code{k = 1} always gives a row for each text.

\code{stw_fasttext_embed} and \code{stw_fasttext_word_vectors} give a tensor with a row for each text
or word.
}
\examples{
\dontrun{
predict(stw_fasttext_load("lid.176.ftz"), c("Good morning", "Guten Morgen"), k = 2)
}
}
