# Safetensors, npz and npy files. In R an archive is a named list, with its metadata as an attribute.

stw_save <- function(x, path, metadata = attr(x, "metadata")) {
  is_npy <- is.character(path) && isTRUE(grepl("\\.npy$", path, ignore.case = TRUE))
  archive <- new_archive(x, metadata, is_npy, "save")
  on.exit(stw_release(archive))
  .Call(C_archive_save, archive, path)
  invisible(path)
}

stw_save_bytes <- function(x, format = "safetensors", metadata = attr(x, "metadata")) {
  archive <- new_archive(x, metadata, identical(format, "npy"), "save_bytes")
  on.exit(stw_release(archive))
  as.raw(.Call(C_archive_save_bytes, archive, format))
}

stw_load <- function(source, mapped = FALSE) {
  require_flag(mapped, "load", "mapped")
  archive <- if (is.raw(source)) {
    .Call(C_archive_load_bytes, source)
  } else if (mapped) {
    .Call(C_archive_map, source)
  } else {
    .Call(C_archive_load, source)
  }
  on.exit(stw_release(archive))
  tensors <- by_name(.Call(C_archive_tensor_name, archive), function(name) {
    tensor <- .Call(C_archive_tensor, archive, name)
    if (stw_device() == "cpu") tensor else stw_transfer(tensor)
  })
  if (.Call(C_archive_source_format, archive) == "npy") return(tensors[[1]])
  for (name in .Call(C_archive_unreadable_name, archive)) {
    cause <- .Call(C_archive_unreadable_cause, archive, name)
    warning("load: ", described(name), " is left out, since ", cause, call. = FALSE)
  }
  text_of <- function(key) .Call(C_archive_metadata, archive, key)
  structure(tensors, metadata = unlist(by_name(.Call(C_archive_metadata_key, archive), text_of)))
}

stw_key_map_load <- function(saved, name) {
  archive <- new_archive(saved, attr(saved, "metadata"), FALSE, "key_map_load", "saved")
  on.exit(stw_release(archive))
  .Call(C_key_map_load, archive, paste0(name, "."))
}

stw_optimizer_load_state <- function(optimizer, saved, name) {
  archive <- new_archive(saved, attr(saved, "metadata"), FALSE, "optimizer_load_state", "saved")
  on.exit(stw_release(archive))
  .Call(C_optimizer_load_state, optimizer, archive, paste0(name, "."))
  invisible(optimizer)
}

by_name <- function(names, value_of) stats::setNames(lapply(names, value_of), names)

new_archive <- function(entries, metadata, is_npy, operation, argument = "x") {
  force(metadata)
  if (is_ready_made(entries)) return(model_archive(entries, metadata, operation))
  if (is_npy && !is.list(entries)) entries <- list(arr_0 = entries)
  require_named(entries, operation, argument)
  require_named(metadata, operation, "metadata")
  archive <- .Call(C_archive_create)
  Map(add_entry, names(entries), entries, MoreArgs = list(archive = archive, operation = operation))
  for (key in names(metadata)) .Call(C_archive_set_metadata, archive, key, metadata[[key]])
  archive
}

add_entry <- function(name, entry, archive, operation) {
  if (inherits(entry, "stw_key_map")) {
    .Call(C_key_map_save, entry, archive, paste0(name, "."))
  } else if (inherits(entry, "stw_optimizer")) {
    .Call(C_optimizer_save_state, entry, archive, paste0(name, "."))
  } else {
    .Call(C_archive_set_tensor, archive, name, as_tensor(entry, NULL, operation, name))
  }
}
