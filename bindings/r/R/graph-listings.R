# What a graph declares and does, as data frames.

stw_graph_inputs <- function(graph) declarations(graph, .Call(C_graph_input_name, graph))

stw_graph_outputs <- function(graph) declarations(graph, .Call(C_graph_output_name, graph))

declarations <- function(graph, names) {
  list2DF(list(
    name = names,
    dtype = vapply(names, function(name) .Call(C_graph_dtype, graph, name), "", USE.NAMES = FALSE),
    shape = lapply(names, declared_shape, graph)
  ))
}

declared_shape <- function(name, graph) {
  count <- .Call(C_graph_ndim, graph, name)
  if (count < 0) return(NULL)
  axes <- seq_len(count) - 1L
  extents <- vapply(axes, function(axis) .Call(C_graph_extent, graph, name, axis), 0)
  labels <- vapply(axes, function(axis) .Call(C_graph_extent_name, graph, name, axis), "")
  stats::setNames(replace(extents, extents < 0, NA), if (any(nzchar(labels))) labels)
}

stw_graph_nodes <- function(graph, planned = FALSE) {
  require_flag(planned, "graph_nodes", "planned")
  if (planned) graph <- .Call(C_graph_plan, graph)
  nodes <- seq_len(.Call(C_graph_node_count, graph)) - 1L
  list2DF(list(
    operator = vapply(nodes, function(node) .Call(C_graph_node_operator, graph, node), ""),
    name = vapply(nodes, function(node) .Call(C_graph_node_name, graph, node), ""),
    inputs = lapply(nodes, function(node) .Call(C_graph_node_input, graph, node)),
    outputs = lapply(nodes, function(node) .Call(C_graph_node_output, graph, node))
  ))
}

stw_graph_profile <- function(graph, inputs) {
  nodes <- stw_graph_nodes(graph, planned = TRUE)
  nodes$seconds <- .Call(C_graph_profile, graph, inputs, nrow(nodes))
  nodes
}
