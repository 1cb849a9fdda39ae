\name{stw_capture}
\alias{stw_capture}
\alias{stw_is_capturing}
\title{Capture a graph}
\description{
Calls \code{f} once on example inputs, and gives its operator calls as a graph: see
\code{\link{stw_graph_run}}.
}
\usage{
stw_capture(f, inputs, parameters = list(), shapes = list())
stw_is_capturing()
}
\arguments{
\item{f}{a function of the inputs, by name. It gives a named list of tensors, or one, which is named
\code{"output"}.}
\item{inputs}{a named list of examples. R's integers become i64, and its doubles f32.}
\item{parameters}{a named list of the weights and state that the graph shares.}
\item{shapes}{for some inputs, their extents, with \code{NA} for those that vary. By default all
do.}
}
\details{
Whatever is no tensor is fixed in the graph, and so is whatever \code{f} works out from \code{dim}.
Reading a tensor's values, a backward pass and an optimizer's step are errors in \code{f}.
}
\examples{
graph <- stw_capture(function(x) sum(x^2), list(x = c(1, 2)))
stw_graph_run(graph, list(x = 1:3))$output
}
