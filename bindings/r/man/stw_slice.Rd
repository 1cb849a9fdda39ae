\name{stw_slice}
\alias{stw_slice}
\title{A view of evenly spaced slices}
\description{
Unlike \code{[}, it copies nothing.
}
\usage{
stw_slice(data, from = 1L, to = -1L, by = 1L, axis = 1L)
}
\arguments{
\item{data}{a tensor, or R's values.}
\item{from, to}{the first and the last slice, from 1, or from -1 for the end. Bounds outside the
axis are clamped.}
\item{by}{the step, which may be negative.}
\item{axis}{an axis from 1, or from -1 for the last.}
}
\examples{
stw_slice(1:5, -1, 1, by = -2)
}
