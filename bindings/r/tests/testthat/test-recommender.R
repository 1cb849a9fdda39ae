plays <- made_up_plays()
held_out <- made_up_plays(held_out = TRUE)

test_that("an id is the same as a number, a string, a factor and an integer64", {
  forms <- list(identity, as.integer, factor, bit64::as.integer64, function(ids) sprintf("%.0f", ids))
  for (fitted_form in forms) {
    model <- stw_recommender_fit(~ fitted_form(listener * 1e5) + song, plays)
    for (form in forms) expect_identical(stw_recommend(model, form(c(3e5, 1e5)), 1)$item, 2:1)
  }
})

test_that("ids beyond 2^53 stay exact, and doubles that large are refused", {
  base <- bit64::as.integer64("9007199254740992")
  large <- data.frame(listener = base + plays$listener, song = base + plays$song)
  model <- stw_recommender_load(stw_save_bytes(stw_recommender_fit(~ listener + song, large)))
  best <- stw_recommend(model, base + 3, 1)
  expect_identical(best[c("user", "item")], data.frame(user = base + 3, item = base + 2))
  expect_refusal(stw_recommend(model, c(1, 2^53)), "argument", "users[2] is")
  expect_refusal(stw_recommend(model, c(base, NA)), "argument", "users[2] is NA")
})

test_that("lists of different lengths are one data frame", {
  model <- stw_recommender_fit(~ listener + song, plays)
  lists <- stw_recommend(model, c(1, 3, 2), candidates = c(1, 3, 99))
  expect_identical(lists[1:2], data.frame(user = c(1, 2, 2), rank = c(1L, 1L, 2L)))
  expect_equal(lists$score, predict(model, lists, ~ user + item), tolerance = 1e-5)
  expect_identical(stw_recommend(model, numeric()), lists[0, ])
  expect_identical(stw_recommend_for(model, 11:15, 1)[1:2], data.frame(rank = 1L, item = 16L))
  expect_identical(stw_recommend_for(model, 11, weights = 2, candidates = c(2, 12))$item, c(12L, 2L))
  alike <- stw_similar(model, c(1, 11), 5)
  expect_identical(lapply(split(alike$item, alike$to), sort), list(`1` = 2:6, `11` = 12:16))
  expect_refusal(stw_similar(model, 99), "not_found", "items[1] is 99")
})

test_that("users are learned and forgotten", {
  model <- stw_recommender_fit(~ listener + song, plays)
  expect_output(print(model), "<stw_recommender: implicit feedback, 40 users, 12 items>")
  stw_learn(model, data.frame(listener = 41, song = 11:15))
  expect_identical(stw_recommend(model, 41, 1)$item, 16L)
  expect_identical(stw_recommender_contains(stw_forget(model, 41), "users", 40:41), c(TRUE, FALSE))
  expect_false(stw_recommender_contains(stw_drop_users(model), "users", 40))
  expect_identical(stw_recommender_ids(model, "items"), unique(plays$song))
})

test_that("figures have their names", {
  figures <- stw_evaluate(stw_recommender_fit(~ listener + song, plays), held_out, k = 1)
  expect_identical(figures[1:4], data.frame(users = 40, rmse = NA_real_, recall = 1, ndcg = 1))
  expect_lt(figures$popular_ndcg, 1)

  rated <- stw_recommender_fit(1 + 4 * song %% 2 ~ listener * song, plays)
  figures <- stw_evaluate(rated, held_out)
  expect_equal(figures$rmse, rmse(predict(rated, held_out), 1 + 4 * held_out$song %% 2), tolerance = 1e-3)
  expect_equal(figures$baseline_rmse, 2, tolerance = 0.05)
  expect_refusal(stw_recommender_fit(factor(song) ~ listener + song, plays), "dtype", "ratings is")
  expect_refusal(stw_recommender_fit(song ~ listener, plays), "argument", "implicit feedback")
})

test_that("learning uses the fit's weights unless it is given others", {
  fitted <- stw_save_bytes(stw_recommender_fit(~ listener + song, cbind(plays, count = 1:2), weights = count))
  after <- function(...) predict(stw_learn(stw_recommender_load(fitted), ...), held_out)
  event <- data.frame(listener = 1, song = 11)
  expect_identical(after(cbind(event, count = 5)), after(event, weights = 5))
  expect_false(identical(after(event, weights = NULL), after(event, weights = 5)))
  expect_refusal(after(event), "not_found", "no column \"count\"")
})

test_that("features come from the columns of a data frame", {
  songs <- data.frame(year = c(1e5, NA), song = c(1:7, 11:17))
  songs$style <- lapply(songs$song, function(song) c("music", if (song > 10) "loud" else "quiet"))
  model <- stw_recommender_fit(~ listener + song, plays, item_features = songs)
  expect_identical(stw_recommend(model, 1:2, 1, candidates = c(7, 17))$item, c(7L, 17L))

  stw_learn_features(model, "items", data.frame(song = 20, year = 100000L, style = factor("loud")))
  stw_learn_features(model, "items", data.frame(song = 21, feature = c("year: 100000", "style: loud")))
  stw_learn_features(model, "items", data.frame(song = 22, year = NA_real_, style = "loud"))
  scores <- predict(model, data.frame(listener = 2, song = 20:22))
  expect_identical(scores == scores[1], c(TRUE, TRUE, FALSE))

  songs$song[9] <- NA
  expect_refusal(stw_learn_features(model, "items", songs), "argument", "ids[9] is NA")
  expect_refusal(stw_learn_features(model, "users", songs), "not_found", "no column \"listener\"")
  expect_refusal(stw_learn_features(model, "items", data.frame(song = 1, minutes = 3.5)), "argument", "cut()")
})
