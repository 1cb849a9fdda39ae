\name{stw_graph_run}
\alias{stw_graph_run}
\alias{stw_graph_step}
\alias{stw_graph_index_base}
\alias{stw_graph_load}
\alias{stw_graph_save}
\alias{stw_graph_save_bytes}
\alias{stw_graph_initializers}
\alias{stw_graph_parameters}
\alias{stw_graph_set_initializer}
\alias{stw_graph_set_trainable}
\alias{stw_graph_metadata}
\alias{stw_graph_set_metadata}
\alias{stw_graph_key_maps}
\alias{stw_graph_set_key_map}
\alias{stw_graph_set_schedule}
\alias{stw_graph_copy}
\alias{stw_graph_move}
\title{Run, train, change and save a graph}
\description{
A graph comes from \code{\link{stw_capture}} or from an ONNX file. Its indices count from
\code{stw_graph_index_base}, which is 1 for a graph from R, and 0 for one from PyTorch.
}
\usage{
stw_graph_run(graph, inputs)
stw_graph_step(graph, optimizer, inputs)
stw_graph_index_base(graph)
stw_graph_load(source, mapped = FALSE)
stw_graph_save(graph, path, most_inline_bytes = 2^30)
stw_graph_save_bytes(graph)
stw_graph_initializers(graph)
stw_graph_parameters(graph)
stw_graph_set_initializer(graph, name, value)
stw_graph_set_trainable(graph, names, trainable = TRUE)
stw_graph_metadata(graph)
stw_graph_set_metadata(graph, key, value)
stw_graph_key_maps(graph)
stw_graph_set_key_map(graph, name, map)
stw_graph_set_schedule(graph, schedule)
stw_graph_copy(graph)
stw_graph_move(graph)
}
\arguments{
\item{graph}{a graph.}
\item{inputs}{a named list of tensors, or of R's values, which take the declared types.}
\item{optimizer}{one that holds \code{stw_graph_parameters(graph)}. A step lowers the loss: the output of
that name, or else the scalar that depends on the parameters.}
\item{source, mapped}{as for \code{\link{stw_load}}.}
\item{path}{the ONNX file to write.}
\item{most_inline_bytes}{weights beyond this size go to a second file beside it.}
\item{name, names, key}{those of initializers, a key map or an entry of the metadata.}
\item{value}{a tensor or an array; for metadata, a string.}
\item{trainable}{whether they require gradients.}
\item{map}{a key map. The graph's copy gains and loses keys with its tables.}
\item{schedule}{how a batch's tiles run: \code{"automatic"}, \code{"in_order"} or
\code{"side_by_side"}.}
}
\details{
\code{stw_graph_copy} gives a graph with initializers of its own, and \code{stw_graph_move} brings
them to the device in use. \code{stw_graph_key_maps} builds the maps anew, so keep its result.

A run trains, and so drops out, if it is recorded and a weight is trainable. A loaded graph serves
until \code{stw_graph_parameters} or \code{stw_graph_set_trainable} is called.
}
\value{
A run or a step gives a named list of tensors. \code{stw_graph_initializers} gives the graph's own
tensors by name, and \code{stw_graph_parameters} the trainable ones. The setters give the graph,
invisibly.
}
\examples{
weight <- stw_tensor(0, requires_grad = TRUE)
loss <- stw_capture(function(x) sum((x - weight)^2), list(x = 1), list(weight = weight))
optimizer <- stw_optimizer(stw_graph_parameters(loss), "sgd", 0.25)
stw_graph_step(loss, optimizer, list(x = c(2, 4)))
weight
}
