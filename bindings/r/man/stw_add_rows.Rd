\name{stw_add_rows}
\alias{stw_add_rows}
\alias{stw_drop_rows}
\title{Add and drop rows}
\description{
A tensor never changes its shape, so these give new tables. The optimizer and the key map are
changed to match, as a whole or not at all.
}
\usage{
stw_add_rows(tables, values = NULL, optimizer = NULL, map = NULL, keys = NULL)
stw_drop_rows(tables, rows, optimizer = NULL, map = NULL)
}
\arguments{
\item{tables}{a tensor, or a list of them with equally many rows.}
\item{values}{the new rows, or a list with those of each table. With a map they broadcast to one row
for each of \code{keys}, and \code{NULL} is zeros.}
\item{optimizer}{the optimizer that holds the tables, if any.}
\item{map, keys}{a key map, and keys: each that it lacks gets a row.}
\item{rows}{the rows to drop. The others close up.}
}
\value{
A tensor or a list, like \code{tables}.
}
\examples{
users <- stw_key_map("ada")
table <- stw_full(c(2, 4), 0)
stw_add_rows(table, 1, map = users, keys = c("ada", "bo"))
}
