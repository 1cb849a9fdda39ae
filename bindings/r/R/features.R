# A data frame of users or items becomes the recommender's rows of an id and a feature.

# Calls `use(ids, features)`. The ids are in the column that the events have them in, and each other
# column gives features such as "genre: comedy".
with_features <- function(use, table, layout, side, operation) {
  if (!is.data.frame(table)) refuse(operation, "features", "is ", described(table), ", not a data frame")
  id_columns <- all.vars(layout$roles[[side]][[1]])
  for (name in setdiff(id_columns, names(table))) {
    refuse(operation, "features", "has no column ", described(name), " for the ", side, kind = "not_found")
  }
  ids <- plain_ids(read_columns(only_roles(layout, side), table, operation)[[side]])
  columns <- as.list(table)[setdiff(names(table), id_columns)]
  if (length(columns) == 0) refuse(operation, "features", "has no column but the ids")
  parts <- Map(column_features, columns, names(columns), operation)
  rows <- unlist(lapply(parts, `[[`, "rows"), use.names = FALSE)
  features <- unlist(lapply(parts, `[[`, "features"), use.names = FALSE)
  in_rows(use(ids[rows], features), operation, function(position) rows[position])
}

# NA and "" are no feature. A column that is named `feature` has them whole, as other languages do.
column_features <- function(column, name, operation) {
  values <- if (is.list(column)) joined_ids(column) else plain_ids(column)
  if (is_plain_double(values) && any(unclass(values) %% 1 != 0, na.rm = TRUE)) {
    refuse(operation, name, "has fractions, and each value would be a feature of its own: group them with cut()")
  }
  labels <- id_names(values)
  is_given <- !is.na(values) & nzchar(labels)
  list(
    rows = rep(seq_along(column), times = if (is.list(column)) lengths(column) else 1L)[is_given],
    features = paste0(if (name == "feature") "" else paste0(name, ": "), labels[is_given], recycle0 = TRUE)
  )
}
