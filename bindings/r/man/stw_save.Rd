\name{stw_save}
\alias{stw_save}
\alias{stw_save_bytes}
\alias{stw_load}
\alias{stw_key_map_load}
\alias{stw_optimizer_load_state}
\title{Safetensors, npz and npy files}
\description{
A save is atomic. Shapes are the same in R and in the file, so a matrix is NumPy's array of the same
shape.
}
\usage{
stw_save(x, path, metadata = attr(x, "metadata"))
stw_save_bytes(x, format = "safetensors", metadata = attr(x, "metadata"))
stw_load(source, mapped = FALSE)
stw_key_map_load(saved, name)
stw_optimizer_load_state(optimizer, saved, name)
}
\arguments{
\item{x}{a named list of tensors, R's arrays, key maps and optimizers; for npy, one array. A map or
an optimizer becomes tensors whose names start with its own and a full stop. Or a
\link[=stw_learn]{text classifier or a recommender}, which has a function of its own to load it.}
\item{path}{a file, which is safetensors unless it ends in \code{.npz} or \code{.npy}.}
\item{metadata}{named strings.}
\item{format}{\code{"safetensors"}, \code{"npz"} or \code{"npy"}.}
\item{source}{a path, or a raw vector.}
\item{mapped}{whether to map the file, so that only the rows used are read. The tensors are then
read-only, and the process ends if another program truncates the file.}
\item{saved}{what \code{stw_load} gave.}
\item{name}{the name that the map or the optimizer had in \code{x}.}
\item{optimizer}{an optimizer with the same groups, algorithms and shapes.}
}
\value{
\code{stw_load} gives a named list of tensors, with any metadata as its attribute \code{metadata},
or the one tensor of an npy file. A member that cannot be read is left out with a warning, and a
save that would drop it from that file is refused.
}
\examples{
path <- stw_save(list(table = diag(2), words = stw_key_map("tea")), tempfile())
saved <- stw_load(path)
saved$table
stw_key_map_load(saved, "words")
}
