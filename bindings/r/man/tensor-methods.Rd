\name{tensor-methods}
\alias{tensor-methods}
\alias{[.stw_tensor}
\alias{[<-.stw_tensor}
\alias{print.stw_tensor}
\title{R's syntax on tensors}
\description{
These give what R gives on the same arrays, as new tensors with gradients. Outside a capture, a
truth value with no axes, such as that of \code{loss < 1} or \code{any}, is R's own logical.
}
\usage{
\method{[}{stw_tensor}(x, ..., drop = TRUE)
\method{[}{stw_tensor}(x, ...) <- value
\method{print}{stw_tensor}(x, ..., n = 10L)
}
\arguments{
\item{x}{a tensor.}
\item{\dots}{subscripts: positive whole numbers, factors, logicals, a matrix of coordinates, or
tensors of those. Zero, negative and \code{NA} subscripts are errors. For \code{print}, passed on.}
\item{drop}{whether axes of extent 1 go. In a capture, only those that one number picks do.}
\item{value}{what the new tensor has in those places. The old one is left as it is.}
\item{n}{how many elements to print along each axis.}
}
\details{
Tensors also take arithmetic, comparisons and logic; \code{\%*\%} from R 4.3; \code{abs},
\code{sign}, \code{sqrt}, \code{exp}, \code{expm1}, the logarithms, \code{sin}, \code{cos},
\code{tan}, \code{tanh}, \code{floor}, \code{ceiling}, \code{trunc}, \code{round} and \code{cumsum};
\code{sum}, \code{prod}, \code{min}, \code{max}, \code{range}, \code{any}, \code{all} and
\code{mean}; \code{dim}, \code{dim<-}, \code{length}, \code{t}, \code{aperm}, \code{c}, \code{cbind}
and \code{rbind}; \code{is.nan}, \code{is.na} and \code{all.equal}.

A vector is recycled down the columns, and must fit a whole number of times. Arrays broadcast along
axes of extent 1. Integers and truth values take the floating-point type that they meet, but two
such types do not mix.

\code{as.array}, \code{as.matrix}, \code{as.vector}, \code{as.double}, \code{as.integer},
\code{as.logical}, \code{as.raw} and \code{as.character} read a tensor. Only the last can read an
i64 that no double holds.
}
\examples{
x <- stw_tensor(matrix(c(1, 2, 3, 4), 2))
x[1, ] <- 0
as.vector(mean(x > 0))
}
