\name{stw_graph_nodes}
\alias{stw_graph_inputs}
\alias{stw_graph_outputs}
\alias{stw_graph_nodes}
\alias{stw_graph_profile}
\title{List a graph}
\description{
What a graph declares and does, as data frames.
}
\usage{
stw_graph_inputs(graph)
stw_graph_outputs(graph)
stw_graph_nodes(graph, planned = FALSE)
stw_graph_profile(graph, inputs)
}
\arguments{
\item{graph}{a graph.}
\item{planned}{whether to list the nodes that would now run, after the rewrites.}
\item{inputs}{as for \code{\link{stw_graph_run}}.}
}
\value{
Inputs and outputs have a \code{name}, a \code{dtype} and a \code{shape}, with \code{NA} for an
extent that varies. Nodes have an \code{operator}, a \code{name}, \code{inputs} and \code{outputs}.
A profile is the planned nodes, with the \code{seconds} that each took in one run.
}
\examples{
stw_graph_nodes(stw_capture(function(x) sum(x * x), list(x = c(1, 2))))
}
