ratings <- made_up_ratings()

test_that("an id is the same as a double, an integer, text and a factor", {
  forms <- list(c(1e5, 7), c(100000L, 7L), factor(c(1e5, 7)), c("100000", "7"))
  for (trained in forms) {
    fit <- stw_factorize(y ~ id, data.frame(id = trained, y = 1:2))
    for (new in forms[1:2]) expect_equal(predict(fit, data.frame(id = new)), fitted(fit))
  }
  fit <- stw_factorize(y ~ id, data.frame(id = forms[[1]], y = 1:2))
  for (new in forms[3:4]) expect_equal(predict(fit, data.frame(id = new)), fitted(fit))
  expect_named(coef(fit)$biases$id, c("7", "100000"))
})

test_that("a level with no row in the training data is unseen", {
  fit <- stw_factorize(rating ~ user, ratings, subset = user != "u01", epochs = 1)
  expect_refusal(predict(fit, ratings), "not_found", "(\"u01\")")
})

test_that("NA is refused by name in training, unless it is dropped or made a level", {
  ratings$item[12] <- NA
  expect_refusal(stw_factorize(rating ~ user + item, ratings), "argument", "item is NA in row 12")
  fit <- stw_factorize(rating ~ user + item, ratings, na.action = na.exclude)
  expect_identical(which(is.na(predict(fit))), c(`12` = 12L))
  expect_equal(predict(fit, ratings, unseen = "average"), fitted(fit))
  expect_output(print(fit), "1 observation deleted")
  expect_false(anyNA(predict(stw_factorize(rating ~ addNA(item), ratings), ratings)))
})

test_that("a formula may have odd names, calls and columns that are left out", {
  data <- data.frame(`user id` = ratings$user, note = NA, y = ratings$rating, check.names = FALSE)
  fit <- stw_factorize(y ~ . - note + substr(`user id`, 1, 2), data)
  expect_named(coef(fit)$biases, c("user id", "substr(`user id`, 1, 2)"))
  expect_equal(predict(fit, data[1]), fitted(fit))
})

test_that("a column that new data lacks is not taken from elsewhere", {
  item <- "i01"
  fit <- stw_factorize(rating ~ user + item, ratings)
  expect_refusal(predict(fit, data.frame(user = "u01")), "not_found", "no column \"item\"")
})

test_that("a number enters as a number, through its long tail and beyond", {
  set.seed(1)
  data <- data.frame(x = rlnorm(2000, 0, 1.5))
  data$y <- 2 * data$x + rnorm(2000)
  for (fit in list(stw_embed(y ~ x, data), stw_factorize(y ~ x, data))) {
    expect_equal(unname(predict(fit, list(x = c(50, 1000)))), c(100, 2000), tolerance = 0.01)
    expect_equal(coef(fit)$slopes$x, 2, tolerance = 0.01)
    expect_identical(predict(fit, list(x = Inf)), predict(fit, list(x = max(data$x))))
    expect_refusal(predict(fit, data.frame(x = "2")), "dtype", "x was numeric in training")
  }
})

test_that("the layers get a number's bins too, of which the outer ones are open", {
  fit <- stw_embed(y ~ x, data.frame(x = c(1, 1, 1, 1, 2, 3, 4), y = 1:7), bins = 2)
  expect_identical(rownames(coef(fit)$embeddings$x), c("[-Inf,3)", "[3,Inf)"))
})

test_that("to a factorisation whole numbers are ids, unless they have a trend, seldom repeat or are in I()", {
  coefficients <- coef(stw_factorize(mpg ~ cyl + hp + wt + I(gear), mtcars))
  expect_named(coefficients$biases, c("cyl", "factor(hp)"))
  expect_named(coefficients$slopes, c("hp", "wt", "I(gear)"))
  set.seed(1)
  data <- data.frame(age = sample(18:90, 1000, TRUE), user = sample(100, 1000, TRUE), x = 1:1000, g = gl(2, 1))
  data$y <- data$age + 50 * (data$age == 65) + rnorm(1000)
  new <- list(age = c(65, 100), user = c(1, 1))
  fit <- stw_factorize(y ~ age + user, data)
  expect_equal(unname(predict(fit, new)), c(115, 100), tolerance = 0.02)
  expect_refusal(predict(fit, list(age = 65, user = 101)), "not_found", "user has 1 level")
  fit <- stw_factorize(I(x * as.integer(g)) ~ x * g, data)
  expect_equal(unname(predict(fit, list(x = 2000, g = 2))), 4000, tolerance = 1e-4)
  fit <- stw_factorize(mpg ~ cyl, mtcars)
  expect_refusal(predict(fit, list(cyl = 5)), "not_found", "fit the model with I(cyl)")
})

test_that("formulas of numbers give the fit of lm, on new data too", {
  cars <- transform(mtcars, am = factor(am))
  formulas <- c(
    mpg ~ poly(wt, 3) + am, mpg ~ wt * am, mpg ~ wt:am, mpg ~ 0 + wt, mpg ~ 0 + am + wt, mpg ~ wt * qsec,
    mpg ~ wt * (hp > 150) + (gear == 4), mpg ~ I(wt + 200) + I((wt + 200)^2) + I((wt + 200)^3)
  )
  for (formula in formulas) {
    new <- cars[29:32, ]
    expected <- predict(lm(formula, cars[1:28, ]), new)
    expect_equal(predict(stw_factorize(formula, cars[1:28, ]), new), expected, tolerance = 1e-4)
  }
})

test_that("dates, times and durations are compared in one unit", {
  data <- data.frame(day = as.Date("2020-01-01") + 0:99, span = as.difftime(0:99, units = "days"), y = 0:99)
  data$time <- as.POSIXct(format(data$day), tz = "Asia/Tokyo")
  noon <- as.POSIXct("2020-01-10 12:00", tz = "Asia/Tokyo")
  at <- function(fit, ...) unname(predict(fit, list(...)))
  for (model in list(stw_embed, stw_factorize)) {
    expect_equal(at(model(y ~ day, data), day = noon), 9.5, tolerance = 1e-4)
    by_time <- model(y ~ time, data)
    expect_equal(at(by_time, time = as.Date("2020-01-10")), 9, tolerance = 1e-4)
    expect_equal(at(by_time, time = as.POSIXlt(noon, tz = "UTC")), 9.5, tolerance = 1e-4)
    expect_refusal(at(by_time, time = 9), "dtype", "was a date or time in training, and is now numeric")
    expect_equal(at(model(y ~ span, data), span = as.difftime(480, units = "hours")), 20, tolerance = 1e-4)
  }
  as_ids <- stw_factorize(y ~ day, data[rep(5:12, 3), ])
  expect_equal(at(as_ids, day = noon), 9, tolerance = 1e-4)
  expect_equal(at(as_ids, day = "2020-01-10"), 9, tolerance = 1e-4)
})

test_that("addNA leaves a number a number, and learns what its NA means", {
  set.seed(1)
  data <- data.frame(x = c(rep(NA, 20), rnorm(180)), other = c(1:199, NA))
  data$y <- ifelse(is.na(data$x), 7, data$x)
  for (model in list(stw_embed, stw_factorize)) {
    fit <- model(y ~ addNA(x) + other, data, na.action = na.omit)
    expect_identical(nobs(fit), 199L)
    expect_equal(unname(predict(fit, list(x = c(-2, 2, NA), other = 1:3))), c(-2, 2, 7), tolerance = 1e-4)
    expect_equal(unname(predict(fit, list(x = NA, other = 1))), 7, tolerance = 1e-4)
  }
})

test_that("bars are random effects, as in lme4", {
  skip_if_not_installed("lme4")
  sleep <- transform(lme4::sleepstudy, Subject = as.integer(Subject))
  cases <- list(
    list(Reaction ~ (1 | Subject), sleep), list(Reaction ~ Days + (1 | Subject), sleep),
    list(Reaction ~ Days + (Days | Subject), sleep), list(strength ~ (1 | batch / cask), lme4::Pastes)
  )
  for (case in cases) {
    oracle <- lme4::lmer(case[[1]], case[[2]])
    fit <- stw_factorize(case[[1]], case[[2]])
    expect_lt(rmse(predict(fit, case[[2]]), fitted(oracle)), 0.15 * sigma(oracle))
    expect_identical(deparse(formula(fit)), deparse(formula(update(fit, . ~ .))))
  }
  expect_length(coef(stw_embed(Reaction ~ (1 | Subject), sleep))$biases$Subject, 18)
})

test_that("a list column has several values a row, whose effects add up or average", {
  set.seed(1)
  effects <- c(crime = 1, drama = 2, music = 4, war = 8)
  films <- data.frame(text = replicate(200, paste(sample(names(effects), sample(3, 1)), collapse = "|")))
  films$genres <- strsplit(films$text, "|", fixed = TRUE)
  new <- list(genres = list(c("war", "crime", "war"), factor("music"), c("drama", NA), "opera"))
  for (pool in list(sum, mean)) {
    films$y <- vapply(films$genres, function(genres) pool(effects[genres]), 0)
    for (model in list(stw_embed, stw_factorize)) {
      fit <- model(y ~ genres, films)
      expect_equal(unname(predict(fit, new, unseen = "NA")), c(pool(c(8, 1)), 4, NA, NA), tolerance = 1e-4)
    }
  }
  expect_refusal(predict(fit, new), "not_found", "(\"opera\")")
  expect_equal(predict(stw_factorize(y ~ strsplit(text, "[|]"), films), films), fitted(fit))
  expect_refusal(predict(stw_factorize(y ~ text, films), list(text = new$genres)), "shape", "now a list")
})

test_that("users' tastes for genres are learnt from lists, of which some are empty", {
  set.seed(1)
  tastes <- outer(rnorm(40), rnorm(10))
  data <- data.frame(user = sample(40, 3000, TRUE))
  data$genres <- replicate(3000, sample(10, sample(0:3, 1)), simplify = FALSE)
  data$genres[501] <- list(NULL)
  data$y <- mapply(function(user, genres) sum(tastes[user, genres]) / max(length(genres), 1), data$user, data$genres)
  test <- data[1:500, ]
  fits <- list(
    stw_factorize(y ~ user * genres, data[-(1:500), ], rank = 4),
    stw_embed(y ~ factor(user) + genres, data[-(1:500), ], penalty = 0)
  )
  for (fit in fits) expect_lt(rmse(predict(fit, test), test$y), 0.3 * sd(test$y))
})

test_that("a constant gets no slope, and very many numbers get no bins", {
  set.seed(1)
  data <- data.frame(y = rnorm(100), constant = c(0.1, 0.3 - 0.2), matrix(rnorm(3300), 100))
  expect_identical(coef(stw_factorize(y ~ constant, data))$slopes$constant, 0)
  fit <- stw_embed(y ~ ., data)
  expect_length(coef(fit)$embeddings, 0)
  expect_equal(predict(fit, data), fitted(fit))
})
