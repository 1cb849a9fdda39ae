\name{predict.stw_model}
\alias{print.summary.stw_model}
\alias{predict.stw_model}
\alias{coef.stw_model}
\alias{deviance.stw_model}
\alias{residuals.stw_model}
\alias{nobs.stw_model}
\alias{summary.stw_model}
\alias{print.stw_model}
\alias{plot.stw_model}
\title{Use a fitted model}
\description{
Methods for the results of \code{\link{stw_factorize}} and \code{\link{stw_embed}}. \code{fitted} and \code{update} work too.
}
\usage{
\method{predict}{stw_model}(object, newdata = NULL, type = c("response", "link",
  "class"), unseen = c("error", "average", "NA"), ...)
\method{coef}{stw_model}(object, ...)
\method{residuals}{stw_model}(object, type = c("deviance", "pearson", "working",
  "response"), ...)
\method{deviance}{stw_model}(object, ...)
\method{nobs}{stw_model}(object, ...)
\method{summary}{stw_model}(object, ...)
\method{print}{stw_model}(x, digits = max(3L, getOption("digits") - 3L), ...)
\method{plot}{stw_model}(x, variable = NULL, labels = 30L, ...)
}
\arguments{
\item{object, x}{a fitted model.}
\item{newdata}{a data frame, or \code{NULL} for the training data. Its levels are matched by label,
and a row with \code{NA} gives \code{NA}.}
\item{type}{the mean response, its link, or the likeliest class. For \code{residuals}, as for
\code{glm}, but \code{"response"} is the default of a multinomial model.}
\item{unseen}{what a level that training never saw gives: an error, the mean of the variable's rows,
or a prediction of \code{NA}.}
\item{digits}{how many to print.}
\item{variable}{\code{NULL} plots the loss by epoch. A name plots that variable's levels on their
first two principal components.}
\item{labels}{how many of the commonest levels to name.}
\item{\dots}{for \code{plot}, graphical parameters.}
}
\value{
\code{predict} gives a vector, or for a multinomial model a matrix with a column for each class.

\code{coef} gives a list of the \code{intercept}, the \code{biases} and \code{slopes} of each term,
and either the \code{factors} of each variable, or their \code{embeddings} and the \code{layers},
each with a \code{weight} and a \code{bias}. The link is the sum of the intercept, the offset, the
biases, each slope times its number's distance from \code{fit$variables$x$center}, and either the dot
products or the last layer's output. Hidden layers end in a ReLU. They learn what the effects leave,
so an embedding's first column is the level's bias, in standard deviations of the link, and has no
weight in them.

\code{plot} gives the coordinates of its points, invisibly.
}
\examples{
fit <- stw_factorize(breaks ~ wool * tension, warpbreaks, rank = 2, family = poisson)
predict(fit, data.frame(wool = c("A", "C"), tension = "L"), unseen = "average")
coef(fit)$factors$tension
plot(fit, "tension")
}
