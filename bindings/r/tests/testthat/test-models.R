ratings <- made_up_ratings()
factorization <- stw_factorize(rating ~ user * item, ratings, rank = 2, penalty = 0, epochs = 300)

quick_fit <- function(formula, data, ...) stw_factorize(formula, data, rank = 2, epochs = 2, ...)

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
  fit <- stw_embed(rating ~ user + item, ratings, dimensions = c(3, item = 2), hidden = 5)
  by_hand <- with(coef(fit), {
    inputs <- c(embeddings$user["u03", ], embeddings$item["i07", ])
    hidden <- pmax(layers$hidden1$weight %*% inputs + layers$hidden1$bias, 0)
    intercept + drop(layers$output$weight %*% hidden) + layers$output$bias
  })
  expect_identical(dim(coef(fit)$embeddings$item), c(15L, 2L))
  new <- data.frame(user = "u03", item = "i07")
  expect_equal(unname(predict(fit, new)), by_hand, tolerance = 1e-6)
})

test_that("main effects alone give the fits of lm and glm, with weights and offsets", {
  set.seed(1)
  data <- data.frame(group = gl(3, 40), weight = runif(120), exposure = runif(120, 1, 3))
  data$count <- rpois(120, as.integer(data$group) * data$exposure)
  cases <- list(
    list(I(1000 * count) ~ group + offset(100 * exposure), gaussian),
    list(count ~ group + offset(log(exposure)), poisson()),
    list(count > 3 ~ group, "binomial")
  )
  for (case in cases) {
    fit <- stw_factorize(
      case[[1]], data,
      family = case[[2]], weights = weight, penalty = 0, epochs = 200, learning_rate = 0.5
    )
    oracle <- suppressWarnings(glm(case[[1]], case[[2]], data, weights = weight))
    expect_equal(predict(fit, data, type = "link"), predict(oracle, data), tolerance = 1e-3)
    expect_equal(fitted(fit), fitted(oracle), tolerance = 1e-3)
  }
})

test_that("several classes get a column each", {
  set.seed(1)
  fit <- stw_embed(Species ~ ., iris, bins = 8, hidden = c(16, 8), epochs = 60, learning_rate = 0.01)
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
    coef(update(factorization, epochs = 3))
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

test_that("an id is the same as a double, an integer, text and a factor", {
  forms <- list(c(1e5, 7), c(100000L, 7L), factor(c(1e5, 7)), c("100000", "7"))
  for (trained in forms) {
    fit <- quick_fit(y ~ id, data.frame(id = trained, y = 1:2))
    for (new in forms[1:2]) expect_equal(predict(fit, data.frame(id = new)), fitted(fit))
  }
  fit <- quick_fit(y ~ id, data.frame(id = forms[[1]], y = 1:2))
  for (new in forms[3:4]) expect_equal(predict(fit, data.frame(id = new)), fitted(fit))
  expect_named(coef(fit)$biases$id, c("7", "100000"))
})

test_that("an unseen level is an error, NA, or the average level", {
  new <- data.frame(user = c("u01", "stranger", "other"), item = "i01")
  expect_refusal(predict(factorization, new), "not_found", "user has 2 levels that training never saw")
  expect_equal(unname(predict(factorization, new, unseen = "NA")), c(fitted(factorization)[[1]], NA, NA))
  average <- mean(fitted(factorization)[ratings$item == "i01"])
  predicted <- unname(predict(factorization, new, unseen = "average"))
  expect_equal(predicted, c(fitted(factorization)[[1]], average, average), tolerance = 1e-6)
})

test_that("a level with no row in the training data is unseen", {
  fit <- stw_factorize(rating ~ user, ratings, subset = user != "u01", epochs = 1)
  expect_refusal(predict(fit, ratings), "not_found", "(\"u01\")")
})

test_that("numbers fall into bins, of which the outer ones are open", {
  fit <- stw_embed(y ~ x, data.frame(x = c(1, 1, 1, 1, 2, 3, 4), y = 1:7), bins = 2)
  expect_identical(rownames(coef(fit)$embeddings$x), c("[-Inf,3)", "[3,Inf)"))
  expect_equal(predict(fit, list(x = c(-9, 2.5, 99))), fitted(fit)[c(1, 5, 7)], ignore_attr = TRUE)
  expect_refusal(predict(fit, data.frame(x = "2")), "dtype", "x was numeric in training")
})

test_that("NA is refused by name in training, unless it is dropped or made a level", {
  ratings$item[12] <- NA
  expect_refusal(quick_fit(rating ~ user * item, ratings), "argument", "item is NA in row 12")
  fit <- quick_fit(rating ~ user * item, ratings, na.action = na.exclude)
  expect_identical(which(is.na(predict(fit))), c(`12` = 12L))
  expect_equal(predict(fit, ratings, unseen = "average"), fitted(fit))
  expect_output(print(fit), "1 observation deleted")
  expect_false(anyNA(predict(quick_fit(rating ~ addNA(item), ratings), ratings)))
})

test_that("a formula may have odd names, calls and columns that are left out", {
  data <- data.frame(`user id` = ratings$user, note = NA, y = ratings$rating, check.names = FALSE)
  fit <- quick_fit(y ~ . - note + substr(`user id`, 1, 2), data)
  expect_named(coef(fit)$biases, c("user id", "substr(`user id`, 1, 2)"))
  expect_equal(predict(fit, data[1]), fitted(fit))
})

test_that("a column that new data lacks is not taken from elsewhere", {
  item <- "i01"
  fit <- quick_fit(rating ~ user * item, ratings)
  expect_refusal(predict(fit, data.frame(user = "u01")), "not_found", "no column \"item\"")
})

test_that("what cannot be fitted is refused with the cause", {
  refused <- function(code, text) expect_error(code, text, fixed = TRUE, class = "stw_error")
  refused(quick_fit(~user, ratings), "with a response")
  refused(quick_fit(rating ~ 1, ratings), "no variable")
  refused(quick_fit(rating ~ user, ratings[0, ]), "no rows")
  refused(quick_fit(rating ~ user, as.matrix(ratings)), "not a data frame")
  refused(quick_fit(mpg ~ cyl:am:vs, mtcars), "has cyl:am:vs")
  refused(quick_fit(item ~ user, ratings), "use stw_embed()")
  refused(quick_fit(rating ~ user, ratings, family = binomial), "which a binomial response cannot be")
  refused(quick_fit(rating ~ user, ratings, family = binomial("probit")), "its usual link")
  refused(quick_fit(I(rating / 0) ~ user, ratings), "Inf in row 1")
  refused(stw_factorize(rating ~ user, ratings, weights = -rating), "weights must be")
  refused(stw_factorize(rating ~ user, ratings, rank = 0), "rank is 0")
  refused(stw_embed(rating ~ user * item, ratings), "has user:item")
  refused(stw_embed(mpg ~ poly(wt, 2), mtcars), "one value in each row")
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
  expect_output(print(facts), "Residuals:.*Variables:.*Training RMSE after 300 epochs")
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
