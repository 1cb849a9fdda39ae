every_fifth <- function(data) seq_len(nrow(data)) %% 5 == 0

test_that("held-out InstEval ratings are predicted with an RMSE of at most 1.21", {
  skip_if_not_installed("lme4")
  training <- lme4::InstEval[!every_fifth(lme4::InstEval), ]
  test <- lme4::InstEval[every_fifth(lme4::InstEval), ]
  set.seed(1)
  for (fit in list(stw_factorize(y ~ s * d + service + lectage, training), stw_embed(y ~ ., training))) {
    expect_lte(rmse(predict(fit, test, unseen = "average"), test$y), 1.21)
  }
})

test_that("held-out MovieLens ratings are predicted with an RMSE of at most 0.848", {
  ratings <- read.csv(outside_file("STREWN_TEST_DATA", "movielens-latest-small/ratings.csv"))
  test <- ratings[every_fifth(ratings), ]
  set.seed(1)
  fit <- stw_factorize(rating ~ userId * movieId, ratings[!every_fifth(ratings), ])
  expect_lte(rmse(predict(fit, test, unseen = "average"), test$rating), 0.848)
})

test_that("recommendations from MovieLens likes have a precision at 10 of over 0.18, and popular ones 0.10", {
  ratings <- read.csv(outside_file("STREWN_TEST_DATA", "movielens-latest-small/ratings.csv"))
  likes <- ratings[ratings$rating >= 4, ]
  training <- likes[!every_fifth(likes), ]
  test <- likes[every_fifth(likes), ]
  users <- unique(test$userId)
  precision <- function(user, item) mean(paste(user, item) %in% paste(test$userId, test$movieId))
  best <- stw_recommend(stw_recommender_fit(~ userId + movieId, training), users, k = 10)
  expect_gt(precision(best$user, best$item), 0.18)

  popular <- as.integer(names(sort(-table(training$movieId))))
  unseen <- function(user) head(setdiff(popular, training$movieId[training$userId == user]), 10)
  expect_equal(round(precision(rep(users, each = 10), sapply(users, unseen)), 2), 0.10)
})

test_that("at most 13.1% of the incomes in Adult's test set are misjudged", {
  read_part <- function(name) {
    census <- read.csv(outside_file("STREWN_TEST_DATA", "adult", name), FALSE, strip.white = TRUE)
    names(census)[c(3, 15)] <- c("sampling_weight", "income")
    transform(census, income = sub(".", "", income, fixed = TRUE))
  }
  test <- read_part("adult-test.csv")
  training <- read_part("adult-train.csv")
  set.seed(1)
  fit <- stw_embed(income ~ . - sampling_weight, training)
  expect_lte(mean(predict(fit, test, type = "class") != test$income), 0.131)
})
