every_fifth <- function(data) seq_len(nrow(data)) %% 5 == 0

rmse <- function(predicted, actual) sqrt(mean((predicted - actual)^2))

test_that("held-out MovieLens ratings are predicted with an RMSE of at most 0.86", {
  ratings <- read.csv(outside_file("STREWN_TEST_DATA", "movielens-latest-small/ratings.csv"))
  test <- ratings[every_fifth(ratings), ]
  set.seed(1)
  fit <- stw_factorize(rating ~ userId * movieId, ratings[!every_fifth(ratings), ])
  expect_lte(rmse(predict(fit, test, unseen = "average"), test$rating), 0.86)
})

test_that("at most 13.5% of the incomes in Adult's test set are misjudged", {
  read_part <- function(name) {
    census <- read.csv(outside_file("STREWN_TEST_DATA", "adult", name), FALSE, strip.white = TRUE)
    names(census)[c(3, 15)] <- c("sampling_weight", "income")
    transform(census, income = sub(".", "", income, fixed = TRUE))
  }
  test <- read_part("adult-test.csv")
  training <- read_part("adult-train.csv")
  for (seed in 1:2) {
    set.seed(seed)
    fit <- stw_embed(income ~ . - sampling_weight, training)
    expect_lte(mean(predict(fit, test, type = "class") != test$income), 0.135)
  }
})
