\name{stw_context}
\alias{stw_context}
\alias{stw_with_context}
\alias{stw_device}
\alias{stw_set_device}
\alias{stw_stream}
\alias{stw_synchronize}
\alias{stw_deterministic}
\alias{stw_set_deterministic}
\alias{stw_set_provider}
\alias{stw_last_provider}
\alias{stw_with_seed}
\title{Contexts and devices}
\description{
A context holds the device and the recording flag. The package starts with
one on the CPU. The other functions apply to the one in use.
}
\usage{
stw_context(device = "cpu", stream = NULL)
stw_with_context(context, code)
stw_device(x = NULL)
stw_set_device(device, stream = NULL)
stw_stream()
stw_synchronize()
stw_deterministic()
stw_set_deterministic(deterministic)
stw_set_provider(provider)
stw_last_provider()
stw_with_seed(seed, code)
}
\arguments{
\item{device}{\code{"cpu"}, or a backend with an optional number, such as \code{"cuda:1"}.}
\item{stream}{an external pointer with the tag \code{stream}, or \code{NULL} for a new stream.}
\item{context}{a context.}
\item{code}{run with that context or seed.}
\item{x}{a tensor, or \code{NULL} for the context.}
\item{deterministic}{\code{FALSE} lets a device sum in an order that varies.}
\item{provider}{\code{"cpu"}, \code{"onednn"} or \code{"openblas"}, or \code{NULL} to choose by
shape.}
\item{seed}{a whole number, or a string of digits. The operators then draw what they do from that
seed in Strewn's other languages, and leave R's generator alone.}
}
\value{
\code{stw_set_device} and \code{stw_set_deterministic} give the setting as it was, invisibly.
}
\examples{
stw_device()
stw_with_seed(7, stw_random_normal(3))
}
