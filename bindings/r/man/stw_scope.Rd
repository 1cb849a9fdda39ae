\name{stw_scope}
\alias{stw_release}
\alias{stw_scope}
\alias{stw_keep}
\alias{stw_is_released}
\title{Release handles early}
\description{
R's collector releases tensors, graphs, key maps, optimizers and contexts. These functions do so
sooner. Using a released handle is an error, and releasing it again is harmless.
}
\usage{
stw_release(...)
stw_scope(code)
stw_keep(x)
stw_is_released(x)
}
\arguments{
\item{\dots}{handles, or lists of them.}
\item{code}{all handles that it makes are released at its end, but for those in its value, at any
depth of lists. Leaving it by \code{return} keeps none. A table from \code{\link{stw_add_rows}} or
\code{stw_drop_rows} lives as long as the one that it replaces would.}
\item{x}{a handle. For \code{stw_keep}, which takes it out of all scopes, also a list.}
}
\examples{
total <- stw_scope(sum(stw_full(1e6, 1) * 2))
stw_release(total)
stw_is_released(total)
}
