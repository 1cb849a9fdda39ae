# What the text classifier and the recommender share: their verbs, their fits and their files.

stw_learn <- function(model, ...) UseMethod("stw_learn")

stw_evaluate <- function(model, ...) UseMethod("stw_evaluate")

stw_quantize <- function(model, bits = 8L) UseMethod("stw_quantize")

is_ready_made <- function(x) inherits(x, c("stw_text_classifier", "stw_recommender"))

# The library gives NaN for a figure that does not apply.
figure_frame <- function(figures) list2DF(as.list(replace(figures, is.nan(figures), NA)))

# Calls `add` on the columns of `data`, a part at a time so that Ctrl-C is heard. `data` may be a
# function that gives data frames until it gives NULL. Gives the layout with the types that it met.
add_data <- function(add, layout, data, operation, part_size = 65536) {
  rows_before <- 0
  add_frame <- function(frame) {
    columns <- in_rows(read_columns(layout, frame, operation), operation, function(row) rows_before + row)
    layout$integer64 <<- union(layout$integer64, names(Filter(is_integer64, columns)))
    count <- length(columns[[1]])
    for (start in part_size * (seq_len(ceiling(count / part_size)) - 1)) {
      part <- lapply(columns, `[`, (start + 1):min(start + part_size, count))
      in_rows(add(part), operation, function(row) rows_before + start + row)
    }
    rows_before <<- rows_before + count
  }
  if (is.function(data)) while (!is.null(frame <- data())) add_frame(frame) else add_frame(data)
  layout
}

# Gives an error of `code` the caller's `operation`, and the row for its position.
in_rows <- function(code, operation, row_of = identity, argument = NULL) {
  tryCatch(code, stw_error = function(error) {
    error$operation <- operation
    error$message <- sub("^\\w+", operation, error$message)
    if (isTRUE(error$position > 0) && (is.null(argument) || identical(error$argument, argument))) {
      error$position <- row_of(error$position)
      error$message <- sub("\\[\\d+\\]", sprintf("[%.0f]", error$position), error$message)
    }
    stop(error)
  })
}

# R hears Ctrl-C between the pieces.
advance_to_end <- function(fit, progress, operation) {
  if (isTRUE(progress)) {
    bar <- utils::txtProgressBar(style = 3, file = stderr())
    on.exit(close(bar))
    progress <- function(share) utils::setTxtProgressBar(bar, share)
  }
  while (.Call(C_fit_progress, fit) < 1) {
    in_rows(.Call(C_fit_advance, fit, 0.1), operation)
    if (is.function(progress)) progress(.Call(C_fit_progress, fit))
  }
}

require_progress <- function(progress, operation) {
  if (!isTRUE(progress) && !isFALSE(progress) && !is.function(progress)) {
    refuse(operation, "progress", "is ", described(progress), ", not TRUE, FALSE or a function")
  }
}

model_archive <- function(model, metadata, operation) {
  require_named(metadata, operation, "metadata")
  archive <- if (inherits(model, "stw_recommender")) {
    .Call(C_recommender_to_archive, model)
  } else {
    .Call(C_text_classifier_to_archive, model)
  }
  metadata <- c(layout_metadata(layout_of(model)), metadata)
  for (key in names(metadata)) {
    if (!is.null(.Call(C_archive_metadata, archive, key))) {
      refuse(operation, "metadata", "has ", described(key), ", which the model needs for itself")
    }
    .Call(C_archive_set_metadata, archive, key, metadata[[key]])
  }
  archive
}

# `from_archive` is the shim's routine. `default` has the columns of a model from another language.
load_model <- function(source, from_archive, default, operation) {
  in_rows(operation = operation, stw_scope({
    archive <- if (is.raw(source)) .Call(C_archive_load_bytes, source) else .Call(C_archive_map, source)
    model <- from_archive(archive)
    with_layout(model, stored_layout(archive, default(model)))
  }))
}
