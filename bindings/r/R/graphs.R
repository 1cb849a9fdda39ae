# Graphs: running and training them, what they hold, and their files.

stw_graph_run <- function(graph, inputs) .Call(C_graph_run, graph, inputs)

stw_graph_step <- function(graph, optimizer, inputs) {
  invisible(.Call(C_graph_step, graph, optimizer, inputs))
}

stw_graph_index_base <- function(graph) .Call(C_graph_index_base, graph)

stw_graph_set_schedule <- function(graph, schedule) {
  .Call(C_graph_set_schedule, graph, schedule)
  invisible(graph)
}

stw_graph_initializers <- function(graph) {
  tensor_of <- function(name) .Call(C_graph_initializer, graph, name)
  by_name(.Call(C_graph_initializer_name, graph), tensor_of)
}

stw_graph_parameters <- function(graph) {
  parameters <- Filter(stw_requires_grad, stw_graph_initializers(graph))
  stw_graph_set_trainable(graph, names(Filter(Negate(stw_is_read_only), parameters)))
  parameters
}

stw_graph_set_initializer <- function(graph, name, value) {
  dtype <- decoded_dtype(.Call(C_graph_initializer, graph, name))
  value <- as_tensor(value, dtype, "graph_set_initializer", "value")
  .Call(C_graph_set_initializer, graph, name, value)
  invisible(graph)
}

stw_graph_set_trainable <- function(graph, names, trainable = TRUE) {
  for (name in names) .Call(C_graph_set_trainable, graph, name, trainable)
  invisible(graph)
}

stw_graph_copy <- function(graph) .Call(C_graph_copy, graph)

stw_graph_with_padding_row <- function(graph, table, row) {
  .Call(C_graph_with_padding_row, graph, table, row %||% -1)
}

stw_graph_with_tied <- function(graph, name, source) .Call(C_graph_with_tied, graph, name, source)

stw_graph_with_untied <- function(graph, name) .Call(C_graph_with_untied, graph, name)

stw_graph_move <- function(graph) {
  .Call(C_graph_move, graph)
  invisible(graph)
}

stw_graph_metadata <- function(graph) {
  text_of <- function(key) .Call(C_graph_metadata, graph, key)
  vapply(.Call(C_graph_metadata_key, graph), text_of, "")
}

stw_graph_set_metadata <- function(graph, key, value) {
  .Call(C_graph_set_metadata, graph, key, value)
  invisible(graph)
}

stw_graph_key_maps <- function(graph) {
  by_name(.Call(C_graph_key_map_name, graph), function(name) .Call(C_graph_key_map, graph, name))
}

stw_graph_set_key_map <- function(graph, name, map) {
  .Call(C_graph_set_key_map, graph, name, map)
  invisible(graph)
}

stw_graph_load <- function(source, mapped = FALSE) {
  require_flag(mapped, "graph_load", "mapped")
  graph <- if (is.raw(source)) {
    .Call(C_graph_load_bytes, source)
  } else if (mapped) {
    .Call(C_graph_map, source)
  } else {
    .Call(C_graph_load, source)
  }
  stw_graph_move(graph)
  graph
}

stw_graph_save <- function(graph, path, most_inline_bytes = 2^30) {
  .Call(C_graph_save, graph, path, most_inline_bytes)
  invisible(path)
}

stw_graph_save_bytes <- function(graph) as.raw(.Call(C_graph_save_bytes, graph))
