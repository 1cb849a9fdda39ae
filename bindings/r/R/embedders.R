# Embedders, which turn texts into vectors with a model2vec or sentence-transformers model.

stw_embedder_load <- function(path) .Call(C_embedder_load, path)

stw_embedder_load_files <- function(files, onnx_file = NULL) {
  stw_scope({
    archive <- new_archive(files, NULL, FALSE, "embedder_load_files", "files")
    .Call(C_embedder_load_files, archive, onnx_file, TRUE)
  })
}

stw_embedder_embed <- function(embedder, texts) .Call(C_embedder_embed, embedder, texts)

stw_embedder_width <- function(embedder) .Call(C_embedder_width, embedder)

stw_embedder_table <- function(embedder) .Call(C_embedder_table, embedder)

stw_embedder_trainable <- function(embedder) .Call(C_embedder_trainable, embedder)

stw_embedder_quantize <- function(embedder, bits = 8L) .Call(C_embedder_quantize, embedder, bits)

stw_embedder_save <- function(embedder, folder) {
  .Call(C_embedder_save, embedder, folder)
  invisible(folder)
}

stw_embedder_save_files <- function(embedder) {
  stw_scope({
    archive <- .Call(C_embedder_save_files, embedder)
    bytes_of <- function(name) as.raw(.Call(C_archive_tensor, archive, name))
    by_name(.Call(C_archive_tensor_name, archive), bytes_of)
  })
}
