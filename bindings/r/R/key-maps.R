# Key maps, and the tables that grow and shrink with them.

stw_key_map <- function(keys = character(), reserved_rows = 1L, type = NULL) {
  type <- type %||% if (is.character(keys) || is.factor(keys)) "string" else "integer"
  map <- .Call(C_key_map_create, type, reserved_rows)
  if (length(keys) > 0) stw_key_map_add(map, keys)
  map
}

stw_key_map_copy <- function(map) .Call(C_key_map_copy, map)

stw_key_map_type <- function(map) .Call(C_key_map_type, map)

stw_key_map_reserved_rows <- function(map) .Call(C_key_map_reserved_rows, map)

stw_key_map_row_count <- function(map) .Call(C_key_map_row_count, map)

stw_key_map_unknown_row <- function(map) {
  row <- .Call(C_key_map_unknown_row, map)
  if (row > 0) row
}

`stw_key_map_unknown_row<-` <- function(map, value) {
  .Call(C_key_map_set_unknown_row, map, value %||% -1L)
  map
}

stw_key_map_add <- function(map, keys) {
  batch <- key_batch(map, keys, "key_map_add")
  .Call(C_key_map_add, map, batch$keys, batch$lengths)
  invisible(map)
}

stw_key_map_find <- function(map, keys) {
  batch <- key_batch(map, keys, "key_map_find")
  with_dim_of(keys, .Call(C_key_map_find, map, batch$keys, batch$lengths))
}

stw_key_map_contains <- function(map, keys) {
  batch <- key_batch(map, keys, "key_map_contains")
  found <- as.logical(.Call(C_key_map_contains, map, batch$keys, batch$lengths))
  with_dim_of(keys, found)
}

stw_key_map_keys <- function(map, rows = NULL) {
  batch <- .Call(C_key_map_keys, map, flattened(rows))
  with_dim_of(rows, if (is.null(batch$lengths)) exact_values(batch$keys) else split_strings(batch))
}

# `batch` is two tensors from the library: the bytes of strings, and their lengths.
split_strings <- function(batch) {
  on.exit(stw_release(batch))
  .Call(C_split_strings, as.raw(batch[[1]]), as.integer(batch$lengths))
}

with_dim_of <- function(model, values) {
  if (length(dim(model)) > 1) dim(values) <- dim(model)
  values
}

# The two tensors that the library takes, with the keys in R's order.
key_batch <- function(map, keys, operation) {
  if (is.factor(keys)) keys <- as.character(keys)
  if (stw_key_map_type(map) == "integer") return(list(keys = integer_keys(keys, operation)))
  if (!is.character(keys)) {
    refuse(operation, "keys", "is ", described(keys), ", and the map has strings", kind = "dtype")
  }
  lapply(.Call(C_join_keys, keys, operation), as_tensor, NULL, operation, "keys")
}

integer_keys <- function(keys, operation) {
  rounded <- if (is_plain_double(keys)) which(abs(keys) >= 2^53)
  if (length(rounded) > 0) {
    problem <- "which R may have rounded: give such keys as strings of digits"
    raise_bad_element("dtype", operation, "keys", problem, list(keys, rounded[1]))
  }
  flattened(as_tensor(keys, "i64", operation, "keys"))
}

stw_add_rows <- function(tables, values = NULL, optimizer = NULL, map = NULL, keys = NULL) {
  if (is.null(map) != is.null(keys)) refuse("add_rows", "keys", "and map must be given together")
  batch <- if (!is.null(map)) key_batch(map, keys, "add_rows")
  values <- new_rows(if (is_tensor(tables)) list(tables) else tables, values)
  in_place_of(tables, .Call(C_add_rows, tables, values, optimizer, map, batch$keys, batch$lengths))
}

# A new table lives as long as the old one would, since the optimizer and the map now go with it.
in_place_of <- function(tables, results) {
  Map(function(new, old) .Call(C_take_scope, new, old), results, if (is_tensor(tables)) list(tables) else tables)
  shaped_like(tables, results)
}

# For each table a tensor in its type, or NULL.
new_rows <- function(tables, values) {
  if (!is.list(values)) values <- rep(list(values), length(tables))
  if (length(values) != length(tables)) {
    refuse("add_rows", "values", "must have one entry for each table", kind = "shape")
  }
  convert <- function(table, rows) {
    if (!is.null(rows)) as_tensor(rows, decoded_dtype(table), "add_rows", "values")
  }
  Map(convert, tables, values)
}

stw_drop_rows <- function(tables, rows, optimizer = NULL, map = NULL) {
  in_place_of(tables, .Call(C_drop_rows, tables, optimizer, map, rows))
}
