\name{stw_key_map}
\alias{stw_key_map}
\alias{stw_key_map_add}
\alias{stw_key_map_find}
\alias{stw_key_map_contains}
\alias{stw_key_map_keys}
\alias{stw_key_map_copy}
\alias{stw_key_map_type}
\alias{stw_key_map_reserved_rows}
\alias{stw_key_map_row_count}
\alias{stw_key_map_unknown_row}
\alias{stw_key_map_unknown_row<-}
\title{Key maps}
\description{
A key map gives each of a set of strings or 64-bit integers a row of a table. Keys take the rows
after the reserved ones, in the order in which they are added.
}
\usage{
stw_key_map(keys = character(), reserved_rows = 1L, type = NULL)
stw_key_map_add(map, keys)
stw_key_map_find(map, keys)
stw_key_map_contains(map, keys)
stw_key_map_keys(map, rows = NULL)
stw_key_map_copy(map)
stw_key_map_type(map)
stw_key_map_reserved_rows(map)
stw_key_map_row_count(map)
stw_key_map_unknown_row(map)
stw_key_map_unknown_row(map) <- value
}
\arguments{
\item{keys}{strings or a factor, whose labels count; or whole numbers. Integers from 2^53 on are
given as strings of digits, or as a tensor.}
\item{reserved_rows}{rows for no key. The first is that of unknown keys.}
\item{type}{\code{"string"} or \code{"integer"}. By default it follows \code{keys}.}
\item{map}{a key map.}
\item{rows}{rows of keys, or \code{NULL} for all.}
\item{value}{the row for unknown keys, or \code{NULL} to make them an error.}
}
\value{
\code{stw_key_map_find} gives a tensor of rows, and \code{stw_key_map_contains} a logical, in the
shape of \code{keys}. \code{stw_key_map_keys} gives R's values, with integers as strings if a double
cannot hold one of them.
}
\examples{
words <- stw_key_map(c("tea", "milk"))
stw_key_map_find(words, c("milk", "sugar"))
}
