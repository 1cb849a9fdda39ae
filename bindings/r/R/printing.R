# How handles print. One that was released prints too.

format.stw_tensor <- function(x, ...) {
  heading(x, {
    shape <- if (axis_count(x) == 0) "scalar" else paste(whole(peeked_shape(x)), collapse = " x ")
    packing <- stw_quantization(x)
    c(
      paste(stw_dtype(x), shape),
      if (!is.null(packing)) sprintf("%d-bit rows of width %.0f", packing[1], packing[2]),
      if (stw_device(x) != "cpu") paste("on", stw_device(x)),
      if (stw_is_read_only(x)) "read-only",
      if (stw_requires_grad(x)) "requires gradients"
    )
  })
}

print.stw_tensor <- function(x, ..., n = 10L) {
  writeLines(format(x))
  if (stw_is_released(x) || stw_is_capturing()) return(invisible(x))
  corner <- stw_detach(x)
  for (axis in which(shape_of(x) > n)) corner <- stw_slice(corner, 1L, n, axis = axis)
  if (stw_device(corner) != stw_device()) corner <- stw_transfer(corner)
  values <- exact_values(corner)
  if (axis_count(x) > 1) dim(values) <- dim(corner)
  print(values, quote = FALSE, ...)
  if (length(corner) < length(x)) cat("... the first", n, "along each axis\n")
  invisible(x)
}

str.stw_tensor <- function(object, ...) cat(" ", format(object), "\n", sep = "")

print.stw_context <- function(x, ...) {
  print_heading(x, paste("on", stw_with_context(x, stw_device())))
}

print.stw_graph <- function(x, ...) {
  print_heading(x, c(
    counted(.Call(C_graph_node_count, x), "node"),
    paste("indices from", stw_graph_index_base(x))
  ))
  if (!stw_is_released(x)) {
    cat(declaration_lines("input ", stw_graph_inputs(x)), sep = "")
    cat(declaration_lines("output", stw_graph_outputs(x)), sep = "")
  }
  invisible(x)
}

print.stw_key_map <- function(x, ...) {
  print_heading(x, c(
    counted(
      stw_key_map_row_count(x) - stw_key_map_reserved_rows(x), paste(stw_key_map_type(x), "key")
    ),
    counted(stw_key_map_reserved_rows(x), "reserved row")
  ))
}

print.stw_optimizer <- function(x, ...) {
  print_heading(x, paste("learning rate", format(stw_learning_rate(x))))
}

print.stw_tokenizer <- function(x, ...) print_heading(x, counted(stw_tokenizer_vocabulary_size(x), "id"))

print.stw_embedder <- function(x, ...) print_heading(x, paste("width", stw_embedder_width(x)))

print.stw_fasttext <- function(x, ...) {
  print_heading(x, c(paste("width", stw_fasttext_width(x)), counted(length(stw_fasttext_labels(x)), "label")))
}

print.stw_text_classifier <- function(x, ...) {
  print_heading(x, c(
    counted(.Call(C_text_classifier_label_count, x), "label"),
    if (stw_is_multi_label(x)) "any number for a text"
  ))
}

print.stw_recommender <- function(x, ...) {
  print_heading(x, c(
    if (stw_has_ratings(x)) "ratings" else "implicit feedback",
    counted(.Call(C_recommender_count, x, "users"), "user"),
    counted(.Call(C_recommender_count, x, "items"), "item")
  ))
}

# `facts` is evaluated only for a handle that can be used.
heading <- function(handle, facts) {
  sprintf("<%s: %s>", class(handle)[1], toString(if (stw_is_released(handle)) "released" else facts))
}

print_heading <- function(handle, facts) {
  writeLines(heading(handle, facts))
  invisible(handle)
}

declaration_lines <- function(role, declared) {
  extents <- vapply(declared$shape, function(shape) toString(replace(shape, is.na(shape), "?")), "")
  known <- ifelse(is.na(declared$dtype), "", sprintf(": %s [%s]", declared$dtype, extents))
  sprintf("  %s %s%s\n", role, declared$name, known)
}

whole <- function(numbers) formatC(numbers, format = "f", digits = 0, big.mark = ",")

counted <- function(count, noun) paste0(whole(count), " ", noun, if (count != 1) "s")

# As numbers, or as digits if one is an integer that R's numbers cannot hold.
exact_values <- function(x) {
  tryCatch(as.vector(x), stw_dtype_error = function(error) as.character(x))
}
