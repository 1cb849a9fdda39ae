\name{stw_recommend}
\alias{stw_recommend}
\alias{stw_recommend_for}
\alias{stw_similar}
\title{Recommendations}
\description{
\code{stw_recommend} gives each user's best items, without those that the user has. A stranger gets the
popular ones. \code{stw_recommend_for} does so for somebody new who has some items, and leaves the model
as it is. \code{stw_similar} gives the items that are most like each of these.
}
\usage{
stw_recommend(model, users, k = 10L, candidates = NULL)
stw_recommend_for(model, items, k = 10L, ratings = NULL, weights = NULL, candidates = NULL)
stw_similar(model, items, k = 10L)
}
\arguments{
\item{model}{a \link[=stw_recommender_fit]{recommender}.}
\item{users, items}{vectors of \link[=stw_learn]{ids}. An item that the model lacks is passed over by
\code{stw_recommend_for}, and is an error for \code{stw_similar}.}
\item{k}{the most items in a list.}
\item{candidates}{the items to choose among. Those that the model lacks are passed over.}
\item{ratings, weights}{a number for each item. No ratings, in a model of ratings, means that the
items are liked.}
}
\value{
A data frame with the \code{rank}, the \code{item} and the \code{score}, best first. Before them,
\code{stw_recommend} has the \code{user} whose list it is, and \code{stw_similar} the item that they are
similar \code{to}.
}
\examples{
plays <- data.frame(
  user = c("ann", "ann", "bob", "bob", "bob", "cy"),
  item = c("tea", "milk", "tea", "milk", "honey", "coffee")
)
model <- stw_recommender_fit(~ user + item, plays)
stw_recommend(model, c("ann", "a stranger"), k = 2)
stw_recommend_for(model, "tea", k = 2)
stw_similar(model, "tea", k = 1)
}
