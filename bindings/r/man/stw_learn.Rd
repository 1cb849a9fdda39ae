\name{stw_learn}
\alias{stw_learn}
\alias{stw_learn.stw_text_classifier}
\alias{stw_learn.stw_recommender}
\alias{stw_evaluate}
\alias{stw_evaluate.stw_text_classifier}
\alias{stw_evaluate.stw_recommender}
\alias{stw_quantize}
\alias{stw_text_classifier_load}
\alias{stw_recommender_load}
\title{Teach, measure, shrink and load a classifier or a recommender}
\description{
For a \link[=stw_text_classifier_fit]{text classifier} or a \link[=stw_recommender_fit]{recommender}.
\code{stw_learn} learns more rows, whose labels, users and items may be new. A model is a reference, so
this changes it for all who hold it. A bad row refuses the whole call, and nothing changes.

\code{\link{stw_save}} writes a model as one safetensors file, which every language opens. It has all
that learning needs, which for a recommender includes each user's events. \code{saveRDS} works too.
}
\usage{
stw_learn(model, ...)
\method{stw_learn}{stw_text_classifier}(model, data = NULL, formula = NULL, ...)
\method{stw_learn}{stw_recommender}(model, data = NULL, formula = NULL, weights, ...)
stw_evaluate(model, ...)
\method{stw_evaluate}{stw_text_classifier}(model, data = NULL, formula = NULL, ...)
\method{stw_evaluate}{stw_recommender}(model, data = NULL, formula = NULL, k = 10L, ...)
stw_quantize(model, bits = 8L)
stw_text_classifier_load(source)
stw_recommender_load(source)
}
\arguments{
\item{model}{a text classifier or a recommender.}
\item{data}{a data frame with the columns of the fit.}
\item{formula}{as for a fit, to use other columns. The fit's \code{weights} are then not used.}
\item{weights}{a column of \code{data}, or \code{NULL} for none. By default, that of the fit.}
\item{k}{the length of the lists whose recall and NDCG are measured.}
\item{...}{not used.}
\item{bits}{8 or 4.}
\item{source}{a path, or a raw vector from \code{\link{stw_save_bytes}}. A file is mapped, and never
written.}
}
\section{Ids}{
Labels, users and items are strings, factors, logicals, whole numbers or the \code{integer64} of package
\pkg{bit64}. \code{NA} is an error that names its row. They are matched by label, never by a factor's
codes: \code{318}, \code{"318"} and \code{factor(318)} are one id. A double of \eqn{2^{53}}{2^53} or more is
refused, since R may have rounded it.

A model that was fitted on numbers answers in numbers, or in \code{integer64} if it got those, and any
other model in strings. An answer with integers that R's numbers cannot hold comes as strings of digits.
}
\section{Columns}{
A model remembers its formula, and every variable of that must be a column of new data. A file keeps only
the names, so that loading it runs no code: after a fit on \code{strsplit(tags, ",") ~ text} and a load,
give the \code{formula} again, and likewise such \code{weights}. A model from another language has the columns \code{text} and
\code{label}, or \code{user}, \code{item} and \code{rating}.
}
\value{
\code{stw_learn} gives the model, invisibly, and \code{stw_quantize} a smaller copy that can learn too.
\code{stw_evaluate} gives a data frame of one row. For a classifier:
\item{texts, unknown}{how many there were, and how many have a label that the model lacks.}
\item{accuracy}{the share whose answer is exactly their labels.}
\item{precision, recall}{the share of the answered labels that are right, and the reverse.}
\item{macro_f1}{the mean F1 of the labels that are given or answered.}
For a recommender, on events that it has not learned, with \code{NA} for what does not apply:
\item{rmse, baseline_rmse}{of the predicted ratings, and of the mean rating.}
\item{users, recall, ndcg}{the means at \code{k}, over that many users. Of ratings, those of at least the
model's mean are the ones to recommend.}
\item{popular_recall, popular_ndcg}{the same for the most popular items that a user lacks.}
}
\examples{
tickets <- data.frame(text = c("I lost my card", "Refund my order"), team = c("cards", "refunds"))
model <- stw_text_classifier_fit(team ~ text, tickets)
stw_learn(model, data.frame(text = "I forgot my password", team = "login"))

path <- stw_save(stw_quantize(model), tempfile(fileext = ".safetensors"))
stw_evaluate(stw_text_classifier_load(path), tickets)
}
