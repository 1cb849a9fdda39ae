\name{strewn-package}
\alias{strewn}
\alias{strewn-package}
\alias{stw_error}
\title{Train and serve models made of table lookups}
\description{
\code{\link{stw_text_classifier_fit}}, \code{\link{stw_recommender_fit}},
\code{\link{stw_factorize}} and \code{\link{stw_embed}} fit models from a formula. For models of
your own, start with \code{\link{stw_tensor}}, the \link{operators}, \code{\link{stw_backward}} and
\code{\link{stw_optimizer}}.
}
\details{
\code{set.seed} governs every draw, but for the fits that take a \code{seed}, and Ctrl-C is heard before each operator. \code{saveRDS} and
\code{parallel::mclapply} carry models, tensors, key maps and graphs, each as a copy of its own.

An error is a condition of class \code{stw_error}, and also of \code{stw_KIND_error}, where the kind
is \code{argument}, \code{shape}, \code{dtype}, \code{index}, \code{memory}, \code{io},
\code{format}, \code{read_only}, \code{autograd}, \code{backend}, \code{not_found} or
\code{internal}. Its fields are \code{operation} and \code{argument}. An index error also has the
\code{value}, its \code{position}, counted from 1 along the rows, and the \code{limit}. A failed
call changes nothing.
}
