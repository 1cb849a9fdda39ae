\name{stw_to_dlpack}
\alias{stw_to_dlpack}
\alias{stw_from_dlpack}
\title{Share tensors through DLPack}
\description{
For packages with C code. Neither direction copies.
}
\usage{
stw_to_dlpack(x, legacy = FALSE)
stw_from_dlpack(pointer)
}
\arguments{
\item{x}{a tensor.}
\item{legacy}{whether to give a \code{DLManagedTensor}, and not a \code{DLManagedTensorVersioned}.
It holds a copy of a tensor that is read-only, broadcast or reversed.}
\item{pointer}{an external pointer to either, with the tag \code{dltensor} or
\code{dltensor_versioned}. Whoever takes the tensor over clears the pointer.}
}
\examples{
stw_from_dlpack(stw_to_dlpack(stw_tensor(1:3)))
}
