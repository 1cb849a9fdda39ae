# Labels, users and items, on their way to a ready-made model and back.

is_integer64 <- function(x) inherits(x, "integer64") || (is.list(x) && any(vapply(x, inherits, NA, "integer64")))

# What the shim takes for ids. `factor(100000)` has the level "1e+05", which is to be the id 100000.
plain_ids <- function(ids) {
  if (is.logical(ids) || is_time(ids)) return(as.character(ids))
  if (!is.factor(ids)) return(ids)
  # A few values may have millions of levels, so the values are searched.
  labels <- as.character(ids)
  found <- grep("e+", labels, fixed = TRUE, useBytes = TRUE)
  found <- found[grepl("^-?\\d(\\.\\d+)?e\\+(0\\d|1[0-5])$", labels[found], useBytes = TRUE)]
  replace(labels, found, id_names(as.double(labels[found])))
}

id_names <- function(ids) {
  if (!is_plain_double(ids)) return(as.character(ids))
  replace(rep(NA_character_, length(ids)), !is.na(ids), number_labels(as.double(ids[!is.na(ids)])))
}

# The ids of a list column end to end. `unlist` alone would take a factor's codes, and abbreviate numbers.
joined_ids <- function(rows) {
  rows <- lapply(unname(rows[lengths(rows) > 0]), plain_ids)
  if (length(rows) == 0) return(character())
  is_alike <- all(vapply(rows, is_integer64, NA)) || all(vapply(rows, is.vector, NA, "numeric"))
  if (is_alike) do.call(c, rows) else unlist(lapply(rows, id_names))
}

# The ids in the tensors of a model's answer, which it releases. Integers that R's numbers would not
# tell apart become digits, unless the model was given bit64's for that `role`.
read_ids <- function(ids, lengths, model, role) {
  if (!is.null(lengths)) return(split_strings(list(ids, lengths = lengths)))
  on.exit(stw_release(ids))
  if (role %in% layout_of(model)$integer64) return(.Call(C_read_integer64, ids))
  values <- exact_values(ids)
  if (is.double(values) && any(abs(values) >= 2^53)) as.character(ids) else values
}

# A data frame of each text's labels, from the library's places among `labels` and their
# probabilities, which it releases. A text with no label has a row of NA.
ranked_labels <- function(found, labels) {
  force(found)
  on.exit(stw_release(found))
  places <- by_text(found[[1]])
  is_label <- places > 0
  is_kept <- is_label | row(places) == 1
  list2DF(list(
    text = col(places)[is_kept],
    label = labels[replace(places, !is_label, NA)[is_kept]],
    probability = replace(by_text(found[[2]]), !is_label, NA)[is_kept]
  ))
}

# With a column for each text, R's order goes text by text.
by_text <- function(tensor) t(as.matrix(tensor))
