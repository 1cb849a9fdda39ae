\name{stw_recommender_fit}
\alias{stw_recommender_fit}
\alias{predict.stw_recommender}
\alias{stw_learn_features}
\alias{stw_forget}
\alias{stw_drop_users}
\alias{stw_has_ratings}
\alias{stw_recommender_ids}
\alias{stw_recommender_contains}
\title{Recommenders for ratings and implicit feedback}
\description{
Learns from events of a user and an item: ratings, or implicit feedback such as plays and purchases.
\code{\link{stw_recommend}} gives its lists, and \code{\link{stw_learn}} tells how to teach, measure,
shrink and save it.
}
\usage{
stw_recommender_fit(formula, data = NULL, weights = NULL, user_features = NULL,
  item_features = NULL, seed = 0L, width = NULL, epochs = NULL, penalty = NULL,
  progress = FALSE)
\method{predict}{stw_recommender}(object, newdata = NULL, formula = NULL, ...)
stw_learn_features(model, side, features)
stw_forget(model, users)
stw_drop_users(model)
stw_has_ratings(model)
stw_recommender_ids(model, side)
stw_recommender_contains(model, side, ids)
}
\arguments{
\item{formula}{\code{rating ~ user + item}, or \code{~ user + item} for implicit feedback, with your
own names in that order. Users and items are \link[=stw_learn]{ids}. \code{predict} needs it only for
other columns than those of the fit.}
\item{data}{a data frame with a row for each event, or a function that gives one data frame after
another, and then \code{NULL}. Implicit feedback on one pair adds up, and a later rating replaces an
earlier one.}
\item{weights}{a column, such as a count of plays, that says how much each event counts. 1 is usual,
and 0 only marks the item as one that the user has.}
\item{user_features, item_features, features}{a data frame: see below.}
\item{seed}{the same rows and seed give the same model, in every language. \code{set.seed} has no part
in it.}
\item{width, epochs, penalty}{the length of a user's or an item's vector, the passes over the events,
and the strength of the L2 penalty. By default they are chosen from the data.}
\item{progress}{\code{TRUE} for a bar, or a function that gets the share of the work that is done.
With or without it, Ctrl-C stops a fit.}
\item{object, model}{a recommender.}
\item{newdata}{a data frame of users and items.}
\item{...}{not used.}
\item{side}{\code{"users"} or \code{"items"}.}
\item{users, ids}{a vector of ids.}
}
\section{Features}{
A user or an item that has features gets answers before it has any event. Their data frame has the ids
in a column that is named as in the formula. Each value of each other column is a feature, such as
\code{"genre: comedy"}, so leave out titles, and group measurements with \code{cut}. A list column has
several in a row, and \code{NA} is none. A column named \code{feature} has them whole, with no name in
front, as other languages give them.

\code{stw_learn_features} takes in more users or items. Features that the last fit never met count from the next.
}
\value{
\code{predict} gives each row's rating, or for implicit feedback its score in a recommendation. A user
or an item that the model lacks counts as one with no events.

\code{stw_forget} erases the users' ids, events, features and vectors, so that no later save has them. Each call costs a fit.
\code{stw_drop_users} erases all users and keeps what they taught, for a model that is given to others.
Like \code{stw_learn_features}, they change the model in place and give it invisibly.

\code{stw_recommender_ids} gives the users or items in the order in which the model met them, and
\code{stw_recommender_contains} says whether it has each of \code{ids}.
}
\examples{
stars <- data.frame(
  user = c("ann", "ann", "bob", "bob", "cy"),
  film = c("Heat", "Up", "Heat", "Ronin", "Up"),
  rating = c(5, 2, 4, 5, 4)
)
films <- data.frame(film = c("Heat", "Up", "Ronin", "Cars"), genre = c("crime", "family"))
model <- stw_recommender_fit(rating ~ user + film, stars, item_features = films)
predict(model, data.frame(user = "ann", film = c("Ronin", "Cars")))

stw_learn_features(model, "items", data.frame(film = "Fargo", genre = "crime"))
stw_forget(model, "cy")
model
}
