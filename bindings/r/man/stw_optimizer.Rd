\name{stw_optimizer}
\alias{stw_optimizer}
\alias{stw_optimizer_add_group}
\alias{stw_optimizer_step}
\alias{stw_optimizer_set_clip_norm}
\alias{stw_learning_rate}
\alias{stw_learning_rate<-}
\title{Optimizers}
\description{
A step applies the pending gradients of all contexts and clears them. Rows of a table that were not
looked up stay as they are, with their state. Formulas and defaults are PyTorch's.
\code{\link{stw_save}} saves the state.
}
\usage{
stw_optimizer(parameters, algorithm, learning_rate = NULL, ..., clip_norm = 0)
stw_optimizer_add_group(optimizer, parameters, algorithm, learning_rate = NULL, ...)
stw_optimizer_step(optimizer)
stw_optimizer_set_clip_norm(optimizer, max_norm)
stw_learning_rate(optimizer)
stw_learning_rate(optimizer) <- value
}
\arguments{
\item{parameters}{a tensor that requires gradients, or a list of them.}
\item{algorithm}{one of the \link{algorithms}, such as \code{"sgd"} or \code{"adam"}.}
\item{learning_rate}{by default the algorithm's.}
\item{\dots}{the other settings of the \link{algorithms}, such as \code{weight_decay}.}
\item{clip_norm, max_norm}{the most that the L2 norm of all gradients together may be. 0 is no
limit.}
\item{optimizer}{an optimizer.}
\item{value}{one rate, or one for each group.}
}
\examples{
table <- stw_full(c(3, 2), 0, requires_grad = TRUE)
optimizer <- stw_optimizer(table, "adagrad", 0.1)
stw_backward(table[2, ])
stw_optimizer_step(optimizer)
table
}
