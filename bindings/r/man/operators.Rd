\name{operators}
\alias{operators}
\title{Rules that all operators share}
\description{
The families are \link[=operators-activation]{activation}, \link[=operators-arithmetic]{arithmetic},
\link[=operators-comparison]{comparison}, \link[=operators-creation]{creation},
\link[=operators-embedding]{embedding}, \link[=operators-field]{field},
\link[=operators-functions]{functions}, \link[=operators-gather]{gather},
\link[=operators-graph]{graph}, \link[=operators-layout]{layout}, \link[=operators-loss]{loss},
\link[=operators-normalization]{normalization}, \link[=operators-order]{order},
\link[=operators-product]{product}, \link[=operators-reduction]{reduction},
\link[=operators-scatter]{scatter}, \link[=operators-search]{search},
 \link[=operators-segment]{segment}.
}
\details{
Indices, offsets, returned positions and axes count from 1, and the position for none is 0. Zero and
negative indices are errors, whatever an operator's text says of other languages. Negative axes
count from the end.

R's vectors and arrays can stand for a tensor that is only read. They take the type of the tensors
that they meet, and alone they keep their own, so that doubles are f64. \code{NA} is an error.
Tensors are never promoted: use \code{\link{stw_cast}}.

Shapes are those of \code{dim}. Unlike \link[=tensor-methods]{R's own syntax}, these functions
broadcast from the last axis, and go through elements row by row.

An \code{_into} form writes the tensor \code{out}, and is never recorded. An \code{_inplace} form
changes \code{data}, wholly or not at all, and is recorded only if \code{data} is no parameter and
shares no storage.
}
