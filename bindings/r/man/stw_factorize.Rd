\name{stw_factorize}
\alias{stw_factorize}
\alias{stw_embed}
\title{Matrix factorisation and entity embeddings}
\description{
\code{stw_factorize} gives each main effect a bias for each level, and each interaction of two
variables the dot product of their levels' factors. \code{stw_embed} gives each level of each
variable a row, and sets the rows side by side under a perceptron.
}
\usage{
stw_factorize(formula, data, rank = 32L, penalty = 0.1, family = NULL, epochs = 20L,
  batch_size = 256L, learning_rate = 0.1, weights, subset, na.action = stats::na.pass)
stw_embed(formula, data, dimensions = 8L, hidden = 64L, bins = 64L, penalty = 0,
  family = NULL, epochs = 6L, batch_size = 256L, learning_rate = 0.002, weights, subset,
  na.action = stats::na.pass)
}
\arguments{
\item{formula}{such as \code{rating ~ user * item} or \code{income ~ .}, with any \code{offset}
terms.}
\item{data}{a data frame.}
\item{rank}{the length of a level's factors. A variable has one table of them for all its
interactions.}
\item{dimensions}{the length of a level's row: one number, or numbers by variable with one unnamed
for the rest, as in \code{c(4, user = 32)}.}
\item{hidden}{the width of each hidden layer, or \code{NULL} for none.}
\item{bins}{the most bins for a numeric variable or a date. They hold equally many distinct values.}
\item{penalty}{times the squares of the rows that an observation uses, this is added to its loss.}
\item{family}{\code{"gaussian"}, \code{"binomial"}, \code{"poisson"}, or such a family with its
usual link; for \code{stw_embed} also \code{"multinomial"}. By default numbers are gaussian, two
classes binomial and more multinomial.}
\item{epochs}{the number of passes over the data.}
\item{batch_size}{the number of observations in a step.}
\item{learning_rate}{that of Adagrad for \code{stw_factorize}, and of Adam for \code{stw_embed}. It
falls to 0 during the last epoch.}
\item{weights, subset, na.action}{as for \code{glm}. An \code{NA} that \code{na.action} leaves is an
error.}
}
\details{
To \code{stw_factorize} every variable is an id, numbers too. To \code{stw_embed} numbers are
measurements, so write \code{factor(id)} for an id.

Training is in single precision, on a gaussian response that is scaled to unit size. The
coefficients are in the response's own unit.
}
\value{
An object of class \code{stw_factorization} or \code{stw_embeddings}, and \code{stw_model}: see
\code{\link{predict.stw_model}}. Its \code{loss} is the mean training loss of each epoch, and its
\code{error} the final RMSE, error rate or mean deviance.
}
\examples{
set.seed(1)
stw_embed(Species ~ ., iris, bins = 8, epochs = 100)

if (requireNamespace("lme4", quietly = TRUE)) {
  fit <- stw_factorize(y ~ s * d + service, lme4::InstEval, rank = 8, epochs = 3)
  summary(fit)
}
}
