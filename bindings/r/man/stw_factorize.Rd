\name{stw_factorize}
\alias{stw_factorize}
\alias{stw_embed}
\title{Matrix factorisation and entity embeddings}
\description{
Both models have effects: a bias for each level of a variable, and a slope for each number.
\code{stw_factorize} adds, for each interaction of two ids, the dot product of their levels' factors.
\code{stw_embed} adds a perceptron over the numbers and a row for each level.

To recommend items, use \code{\link{stw_recommender_fit}}. These models only fit the rows that they are
given, so on plays, clicks or purchases they never learn what a user passed over, and rank badly.
}
\usage{
stw_factorize(formula, data, rank = 32L, penalty = NULL, family = NULL, epochs = NULL,
  batch_size = NULL, learning_rate = NULL, weights, subset, na.action = stats::na.pass)
stw_embed(formula, data, dimensions = 8L, hidden = 64L, bins = NULL, penalty = NULL,
  family = NULL, epochs = NULL, batch_size = NULL, learning_rate = NULL, weights, subset,
  na.action = stats::na.pass)
}
\arguments{
\item{formula}{such as \code{rating ~ user * item}, \code{income ~ .} or
\code{y ~ x + (1 | group)}, with any \code{offset} terms.}
\item{data}{a data frame.}
\item{rank}{the length of a level's factors. A variable has one table of them for all its
interactions.}
\item{dimensions}{the length of a level's row: one number, or numbers by variable with one unnamed
for the rest, as in \code{c(4, user = 32)}.}
\item{hidden}{the width of each hidden layer, or \code{NULL} for none.}
\item{bins}{the most bins for a number, by default the square root of the number of rows, up to 64,
and none if there are over 32 numbers. They hold equally many distinct values.}
\item{penalty}{times the squares of the factors or rows that an observation uses, this is added to
its standardised loss. By default it is chosen on held-out rows. The effects have penalties of their
own, which 0 turns off too.}
\item{family}{\code{"gaussian"}, \code{"binomial"}, \code{"poisson"}, or such a family with its
usual link; for \code{stw_embed} also \code{"multinomial"}. By default numbers are gaussian, two
classes binomial and more multinomial.}
\item{epochs}{the number of passes over the data for the factors or layers. By default it is chosen on
held-out rows.}
\item{batch_size}{the number of observations in a step, by default from 32 to 8,192 as the data grows.}
\item{learning_rate}{that of Adagrad for \code{stw_factorize}, by default from 0.25 to 0.1 as the data
grows, and of Adam for \code{stw_embed}, 0.005. It falls to 0 during the last quarter of training.}
\item{weights, subset, na.action}{as for \code{glm}. Binomial weights count observations, and so do other
whole ones, but for gaussian weights above 1 of responses that mostly differ: those are precisions. An \code{NA} that \code{na.action} leaves is an error.}
}
\section{Variables}{
Factors, text and logicals have levels, and so does whatever is right of a bar. To \code{stw_embed}
numbers, dates, times and durations are measurements: write \code{factor(id)} for an id. To
\code{stw_factorize} whole numbers and dates are ids, unless they are in \code{I()} or one of these
holds. In an interaction with another id, both of the last two must.
\itemize{
\item The formula has a bar, as for \code{lmer}.
\item There are more distinct values than 9 and than half the rows.
\item A line through 10 or more values explains a tenth of their mean responses, with a t above 3.
}
By the last two, a variable whose values repeat also gets a random effect \code{factor(x)}. An infinite
measurement counts as the end of the training range.

A list has several levels in a row, each of which counts once. Their effects are added or averaged,
whichever has the lower AIC, and their factors or rows are averaged.

\code{addNA(x)} makes \code{NA} a level. For a measurement it adds a mark that has a slope of its own.
}
\section{Fitting}{
The effects are fitted first, by Newton's method in double precision. One of more than 32 levels, or
from a bar, is random: it has a ridge penalty, which is estimated from its levels' spread and the
noise, level by level and with no correlations. The others are fixed. They share such a penalty if
they have more coefficients than 8 and than a quarter of the observations. Otherwise a logit or a log
has only a prior standard deviation of 5, which keeps it finite, and which slopes drop if AIC is then
lower. Overdispersed counts are allowed for in a random effect's penalty.

The factors or layers then learn what is left, in single precision. Each penalty that is tried trains on
part of the rows until the deviance of the rest stops falling. The best is trained on all rows, if it
gains more than two standard errors or a quarter of the deviance, or if \code{epochs} is given.
Otherwise the factors or layers are 0. Last, the effects are fitted again beside them. A table with
a row for each cell and class, and 20 observations in each on average, is judged on its own rows.

Where each interaction has at most 32 cells, or 50 observations for each, the cells are fitted as
effects, and the factors hold them exactly. That takes a \code{rank} that is large enough, and no positive
\code{penalty}.
}
\value{
An object of class \code{stw_factorization} or \code{stw_embeddings}, and \code{stw_model}: see
\code{\link{predict.stw_model}}. It has the final RMSE, error rate or mean deviance as \code{error}, and
whether it \code{converged}. If not, there is a warning of class \code{stw_convergence_warning}.
Where factors or layers were tried, it has their \code{penalty} and \code{epochs}, and the mean
held-out deviance after each epoch as \code{validation}. Its \code{loss} is the mean training deviance
in each of their epochs, or without any after each of Newton's steps.
}
\examples{
set.seed(1)
stw_embed(Species ~ ., iris)

if (requireNamespace("lme4", quietly = TRUE)) {
  summary(stw_factorize(y ~ s * d + service, lme4::InstEval, rank = 8))
  stw_factorize(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
}
}
