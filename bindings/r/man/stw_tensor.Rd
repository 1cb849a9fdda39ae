\name{stw_tensor}
\alias{stw_tensor}
\alias{stw_dtype}
\alias{stw_strides}
\alias{stw_is_read_only}
\alias{stw_quantization}
\title{Tensors}
\description{
A tensor is an array of up to 8 axes in the library's memory. It is a reference: a change in place
reaches all who hold it. See also \link{tensor-methods} and \link{operators}.
}
\usage{
stw_tensor(data, dtype = NULL, requires_grad = FALSE)
stw_dtype(x)
stw_strides(x)
stw_is_read_only(x)
stw_quantization(x)
}
\arguments{
\item{data}{a vector, an array or a tensor, which is copied. It may not hold \code{NA}, and its
names are dropped. For i64 it may be strings of digits.}
\item{dtype}{\code{"f32"}, \code{"f64"}, \code{"f16"}, \code{"bf16"}, \code{"i8"}, \code{"u8"},
\code{"i32"}, \code{"u32"}, \code{"i64"} or \code{"bool"}. By default doubles become f32, integers
i32, logicals bool and raw bytes u8. An integer type must hold R's values exactly.}
\item{requires_grad}{whether it is a parameter.}
\item{x}{a tensor.}
}
\value{
\code{stw_strides} counts elements. \code{stw_quantization} gives the \code{bits} and \code{width}
of a quantised table, and otherwise \code{NULL}.
}
\examples{
x <- stw_tensor(matrix(1:6, 3), "f32")
as.matrix(x[2:3, ] * 10)
}
