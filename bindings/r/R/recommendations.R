# A recommender's lists of items, as data frames with the best first.

stw_recommend <- function(model, users, k = 10L, candidates = NULL) {
  found <- in_rows(.Call(C_recommender_recommend, model, plain_ids(users), plain_ids(candidates), k), "recommend")
  ranked_items(model, found, list(user = users))
}

stw_recommend_for <- function(model, items, k = 10L, ratings = NULL, weights = NULL, candidates = NULL) {
  found <- in_rows(
    .Call(C_recommender_recommend_for, model, plain_ids(items), ratings, weights, plain_ids(candidates), k),
    "recommend_for"
  )
  ranked_items(model, found)
}

stw_similar <- function(model, items, k = 10L) {
  ranked_items(model, in_rows(.Call(C_recommender_similar, model, plain_ids(items), k), "similar"), list(to = items))
}

# `asked` has the column that says whose list a row is of, if the library `found` several.
ranked_items <- function(model, found, asked = NULL) {
  force(found)
  on.exit(stw_release(found))
  scores <- as.vector(found$scores)
  counts <- if (is.null(asked)) length(scores) else as.vector(found$counts)
  list2DF(c(
    lapply(asked, function(ids) unname(ids)[rep.int(seq_along(counts), counts)]),
    list(rank = sequence(counts), item = read_ids(found$best, found$best_lengths, model, "items"), score = scores)
  ))
}
