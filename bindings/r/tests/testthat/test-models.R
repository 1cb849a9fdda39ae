ratings <- made_up_ratings()
factorization <- stw_factorize(rating ~ user * item, ratings, rank = 2, penalty = 0, epochs = 100)

test_that("a factorisation finds a structure of low rank", {
  expect_lt(factorization$error[["RMSE"]], 0.05)
  expect_equal(fitted(factorization) + residuals(factorization), ratings$rating, ignore_attr = TRUE)
  expect_identical(predict(factorization), fitted(factorization))
  expect_identical(nobs(factorization), 300L)
})

test_that("a factorisation's predictions follow from its coefficients", {
  by_hand <- with(coef(factorization), {
    intercept + biases$user[["u03"]] + biases$item[["i07"]] +
      sum(factors$user["u03", ] * factors$item["i07", ])
  })
  new <- data.frame(user = "u03", item = "i07", row.names = "case")
  expect_equal(predict(factorization, new), c(case = by_hand), tolerance = 1e-6)
})

test_that("the predictions of entity embeddings follow from their coefficients", {
  fit <- suppressWarnings(
    stw_embed(rating ~ user + item, ratings, dimensions = c(3, item = 2), hidden = 5, penalty = 0, epochs = 20)
  )
  by_hand <- with(coef(fit), {
    inputs <- c(embeddings$user["u03", ], embeddings$item["i07", ])
    hidden <- pmax(layers$hidden1$weight %*% inputs + layers$hidden1$bias, 0)
    effects <- intercept + biases$user[["u03"]] + biases$item[["i07"]]
    effects + drop(layers$output$weight %*% hidden) + layers$output$bias
  })
  expect_identical(dim(coef(fit)$embeddings$item), c(15L, 2L))
  new <- data.frame(user = "u03", item = "i07")
  expect_equal(unname(predict(fit, new)), by_hand, tolerance = 1e-6)
  expect_equal(predict(fit, ratings), fitted(fit), tolerance = 1e-6)
})

test_that("embeddings tell levels apart by their effect, also where the layers add nothing", {
  fit <- stw_embed(weight ~ feed, chickwts)
  expect_equal(cor(coef(fit)$embeddings$feed[, 1], c(tapply(chickwts$weight, chickwts$feed, mean))), 1)
  expect_output(print(fit), "The layers are 0")
})

test_that("models that version 0.1 saved predict as they did, and have all methods", {
  saved <- readRDS(test_path("models-of-0.1.rds"))
  for (at in seq_along(saved$models)) {
    model <- saved$models[[at]]
    expect_equal(predict(model, saved$new, unseen = "average"), saved$predictions[[at]], tolerance = 1e-6)
    expect_equal(predict(model, saved$data), fitted(model), tolerance = 1e-6)
    expect_equal(sum(residuals(model, "deviance")^2), deviance(model))
    expect_output(print(summary(model)), "24 observations")
  }
})

test_that("several classes get a column each", {
  set.seed(1)
  fit <- stw_embed(Species ~ ., iris, bins = 8, hidden = c(16, 8), epochs = 20, penalty = 0.01)
  shares <- predict(fit, iris[c(1, 51, 101), ])
  expect_identical(dimnames(shares), list(c("1", "51", "101"), levels(iris$Species)))
  expect_equal(unname(rowSums(shares)), c(1, 1, 1))
  expect_identical(unname(predict(fit, iris[c(1, 51, 101), ], "class")), unique(iris$Species))
  expect_lt(fit$error[["error rate"]], 0.05)
  expect_identical(dim(predict(fit, iris[0, ])), c(0L, 3L))
})

test_that("set.seed repeats a fit at any thread count", {
  fit_on <- function(threads) {
    before <- stw_set_num_threads(threads)
    on.exit(stw_set_num_threads(before))
    set.seed(3)
    coef(update(factorization, epochs = NULL))
  }
  expect_identical(fit_on(1), fit_on(2))
})

test_that("new data is matched by label, and not by a factor's codes", {
  new <- ratings[c(45, 7), ]
  expected <- fitted(factorization)[c(45, 7)]
  expect_equal(predict(factorization, droplevels(new)), expected)
  new$user <- factor(new$user, rev(levels(new$user)))
  new$item <- as.character(new$item)
  expect_equal(predict(factorization, new[2:1]), expected)
})

test_that("an unseen level is an error, NA, or the average level", {
  new <- data.frame(user = c("u01", "stranger", "other"), item = "i01")
  expect_refusal(predict(factorization, new), "not_found", "user has 2 levels that training never saw")
  expect_equal(unname(predict(factorization, new, unseen = "NA")), c(fitted(factorization)[[1]], NA, NA))
  average <- mean(fitted(factorization)[ratings$item == "i01"])
  predicted <- unname(predict(factorization, new, unseen = "average"))
  expect_equal(predicted, c(fitted(factorization)[[1]], average, average), tolerance = 1e-6)
})

test_that("what cannot be fitted is refused with the cause", {
  refused <- function(code, text) expect_error(code, text, fixed = TRUE, class = "stw_error")
  refused(stw_factorize(~user, ratings), "with a response")
  refused(stw_factorize(rating ~ 1, ratings), "no variable")
  refused(stw_factorize(rating ~ user, ratings[0, ]), "no rows")
  refused(stw_factorize(rating ~ user, as.matrix(ratings)), "not a data frame")
  refused(stw_factorize(mpg ~ cyl:am:vs, mtcars), "has cyl:am:vs")
  refused(stw_factorize(item ~ user, ratings), "use stw_embed()")
  refused(stw_factorize(rating ~ user, ratings, family = binomial), "which a binomial response cannot be")
  refused(stw_factorize(rating ~ user, ratings, family = binomial("probit")), "its usual link")
  refused(stw_factorize(I(rating / 0) ~ user, ratings), "Inf in row 1")
  refused(stw_factorize(rating ~ user, ratings, weights = -rating), "weights must be")
  refused(stw_factorize(rating ~ user, ratings, rank = 0), "rank is 0")
  refused(stw_embed(rating ~ user * item, ratings), "has user:item")
  refused(stw_factorize(mpg ~ poly(wt, 2) * am, mtcars), "makes several columns")
  refused(stw_embed(addNA(ifelse(am, gear, NA)) ~ wt, mtcars), "has NA as a class")
  refused(stw_factorize(cbind(mpg, hp) ~ am, mtcars, family = gaussian), "one value in each row")
  refused(stw_factorize(mpg ~ am:(1 | cyl), mtcars), "write + (1 | group)")
  refused(stw_factorize(mpg ~ letters, mtcars), "26 values for 32 rows")
  refused(stw_embed(rating ~ ., ratings, dimensions = c(film = 2)), "names \"film\"")
  refused(stw_embed(rating ~ ., ratings, learning_rate = 1e30), "no longer finite")
  refused(predict(factorization, type = "class"), "has no classes")
})

test_that("print and summary tell the model's size and fit", {
  expect_output(print(factorization), "Levels: user (20), item (15)", fixed = TRUE)
  expect_output(print(factorization), "300 observations, 106 parameters")
  facts <- summary(factorization)
  expect_equal(facts$variables$median_count, c(15, 20))
  expect_equal(facts$variables["user", "bias_sd"], sd(coef(factorization)$biases$user))
  expect_output(print(facts), "Residuals:.*Variables:.*Training RMSE after 100 epochs")
})

test_that("plot draws the loss, or the levels of a variable", {
  path <- tempfile(fileext = ".pdf")
  grDevices::pdf(path, compress = FALSE, useKerning = FALSE)
  curve <- plot(factorization, type = "l")
  map <- plot(factorization, "item", main = "Items")
  grDevices::dev.off()
  expect_identical(unname(curve[, 2]), factorization$loss)
  expect_equal(c(dist(map)), c(dist(coef(factorization)$factors$item)))
  page <- readBin(path, "raw", file.size(path))
  for (text in c("(training loss)", "(Items)", "(i07)")) expect_length(grepRaw(text, page, fixed = TRUE), 1)
  expect_refusal(plot(factorization, "film"), "argument", "not one of: user, item")
})
