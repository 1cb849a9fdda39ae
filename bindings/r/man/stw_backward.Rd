\name{stw_backward}
\alias{stw_backward}
\alias{stw_grad}
\alias{stw_pending_grad}
\alias{stw_clear_grad}
\alias{stw_requires_grad}
\alias{stw_requires_grad<-}
\alias{stw_no_grad}
\alias{stw_is_recording}
\title{Gradients}
\description{
A result remembers how it was made from the parameters, which are the tensors that require
gradients. \code{stw_backward} adds to each one's pending gradient, which an optimizer then applies.
That of a table costs what the rows that were looked up cost.
}
\usage{
stw_backward(output, output_grad = NULL)
stw_grad(output, inputs, output_grad = NULL, differentiable = FALSE)
stw_pending_grad(parameter)
stw_clear_grad(parameter = NULL)
stw_requires_grad(x)
stw_requires_grad(x) <- value
stw_no_grad(code)
stw_is_recording()
}
\arguments{
\item{output, x}{a tensor.}
\item{output_grad}{the gradient of \code{output}, in its shape. \code{NULL} is ones.}
\item{inputs}{a tensor, or a list of them.}
\item{differentiable}{whether the gradients are recorded in turn.}
\item{parameter}{a tensor. For \code{stw_clear_grad}, \code{NULL} is all of them.}
\item{value}{\code{TRUE} or \code{FALSE}.}
\item{code}{run with no recording.}
}
\value{
\code{stw_grad} gives dense gradients, as a tensor or a list like \code{inputs}, and leaves none
pending. \code{stw_pending_grad} gives a dense copy, or \code{NULL}.
}
\examples{
x <- stw_tensor(c(1, 2), requires_grad = TRUE)
stw_grad(sum(x^2), x)
}
