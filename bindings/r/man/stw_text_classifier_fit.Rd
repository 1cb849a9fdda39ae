\name{stw_text_classifier_fit}
\alias{stw_text_classifier_fit}
\alias{predict.stw_text_classifier}
\alias{labels.stw_text_classifier}
\alias{stw_is_multi_label}
\alias{stw_hash_texts}
\title{Text classification}
\description{
Learns to label texts in any script, with one label or several for each. \code{\link{stw_learn}}
tells how to teach, measure, shrink and save the model.
}
\usage{
stw_text_classifier_fit(formula, data = NULL, embedder = NULL, seed = 0L, epochs = NULL,
  penalty = NULL, progress = FALSE)
\method{predict}{stw_text_classifier}(object, newdata, k = NULL, threshold = 0,
  type = c("class", "prob"), ...)
\method{labels}{stw_text_classifier}(object, ...)
stw_is_multi_label(model)
stw_hash_texts(texts, buckets, char_grams = FALSE)
}
\arguments{
\item{formula}{such as \code{team ~ text}, or \code{team ~ subject + body} to join two texts. The
labels are \link[=stw_learn]{ids}. A list of them makes a multi-label model.}
\item{data}{a data frame. For data that does not fit in memory, a function that gives one data frame
after another, and then \code{NULL}.}
\item{embedder}{an \link[=stw_embedder_load]{embedder} with a static table to start from, which helps
with few texts.}
\item{seed}{the same rows and seed give the same model, in every language. \code{set.seed} has no part
in it.}
\item{epochs, penalty}{the passes over the texts and the strength of the L2 penalty. By default they
are chosen from the data.}
\item{progress}{\code{TRUE} for a bar, or a function that gets the share of the work that is done.
With or without it, Ctrl-C stops a fit.}
\item{object, model}{a text classifier.}
\item{newdata}{strings, a factor, or a data frame with the columns of the texts.}
\item{k}{the most labels for each text, or \code{Inf} for all.}
\item{threshold}{the least probability of a label.}
\item{type}{\code{"prob"} asks for a column for each label.}
\item{...}{not used.}
\item{texts}{strings or a factor.}
\item{buckets}{the number of rows that the features are hashed into.}
\item{char_grams}{whether to add each word's pieces of 3 to 5 characters.}
}
\value{
\code{predict} gives each text's label, or \code{NA} if that is below the \code{threshold}. A
multi-label model gives a list. With \code{k}, it gives a data frame with a row for each \code{label}
and its \code{probability}, best first, where \code{text} is the position in \code{newdata}. A text
with no label has one row of \code{NA}. With \code{type = "prob"}, it gives a data frame with a row for
each text and a column for each label, which is 0 for those that \code{k} or \code{threshold} leaves out.

\code{stw_hash_texts} gives the classifier's features, for a model of your own: each text's words and
pairs of words, as the \code{ids} and \code{offsets} of \code{\link{stw_embedding_bag}}.
}
\examples{
tickets <- data.frame(
  text = c("I lost my card", "Refund my order", "My card was stolen", "I want a refund"),
  team = c("cards", "refunds", "cards", "refunds")
)
model <- stw_text_classifier_fit(team ~ text, tickets)
predict(model, c("Where is my card?", "A refund, please"))
predict(model, tickets, k = 2)

tickets$tags <- list("card", "money", c("card", "urgent"), c("money", "urgent"))
predict(stw_text_classifier_fit(tags ~ text, tickets), "My card was stolen")
}
