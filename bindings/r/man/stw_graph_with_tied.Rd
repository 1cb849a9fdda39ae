\name{stw_graph_with_tied}
\alias{stw_graph_with_padding_row}
\alias{stw_graph_with_tied}
\alias{stw_graph_with_untied}
\title{Choose how an export is fine-tuned}
\description{
PyTorch's exporters drop padding rows, merge equal weights and copy shared ones. Loading undoes that
as far as the file tells, and lists each choice in \code{\link{stw_graph_metadata}}. These give a
graph with another choice, which shares the initializers.
}
\usage{
stw_graph_with_padding_row(graph, table, row)
stw_graph_with_tied(graph, name, source)
stw_graph_with_untied(graph, name)
}
\arguments{
\item{graph}{a graph from an ONNX file.}
\item{table, name, source}{names of weights. \code{source}, or its transpose, takes the place of
\code{name}.}
\item{row}{the row that gets no gradient, from 0 as in the file, or \code{NULL} for none.}
}
\value{A graph.}
