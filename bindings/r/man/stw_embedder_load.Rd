\name{stw_embedder_load}
\alias{stw_embedder_load}
\alias{stw_embedder_load_files}
\alias{stw_embedder_embed}
\alias{stw_embedder_width}
\alias{stw_embedder_table}
\alias{stw_embedder_trainable}
\alias{stw_embedder_quantize}
\alias{stw_embedder_save}
\alias{stw_embedder_save_files}
\title{Text embeddings}
\description{
An embedder turns texts into vectors, with a static table (model2vec) or an encoder in an ONNX file
(sentence-transformers). The last four functions are for a static table.
}
\usage{
stw_embedder_load(path)
stw_embedder_load_files(files, onnx_file = NULL)
stw_embedder_embed(embedder, texts)
stw_embedder_width(embedder)
stw_embedder_table(embedder)
stw_embedder_trainable(embedder)
stw_embedder_quantize(embedder, bits = 8L)
stw_embedder_save(embedder, folder)
stw_embedder_save_files(embedder)
}
\arguments{
\item{path}{the model's folder, or one of the ONNX files in it.}
\item{files}{a list of raw vectors, named by their paths in such a folder.}
\item{onnx_file}{one of those names, or \code{NULL} for the usual one.}
\item{embedder}{an embedder.}
\item{texts}{strings in any encoding that R knows, or a factor. \code{NA} is an error.}
\item{bits}{8 or 4.}
\item{folder}{where to write a model2vec model. It is made if need be.}
}
\value{
\code{stw_embedder_embed} gives a tensor with a row for each text. \code{stw_embedder_table} gives
the embedder's own table. \code{stw_embedder_trainable} gives an embedder with a copy of the table
that requires gradients, and \code{stw_embedder_quantize} one with a quantised table.
\code{stw_embedder_save_files} gives the \code{files} of the folder that a save would write.
}
\examples{
\dontrun{
tuned <- stw_embedder_trainable(stw_embedder_load("potion-base-8M"))
optimizer <- stw_optimizer(stw_embedder_table(tuned), "adagrad")
stw_backward(stw_squared_loss(stw_embedder_embed(tuned, "tea"), stw_embedder_embed(tuned, "chai")))
stw_optimizer_step(optimizer)
stw_embedder_save(stw_embedder_quantize(tuned), "tuned")
}
}
