models <- list(stw_factorize, stw_embed)

test_that("group means are within 15% of glm's, for each family, from 70 rows to 200,000", {
  draws <- list(
    gaussian = function(means) rnorm(length(means), means),
    binomial = function(means) rbinom(length(means), 1, means),
    poisson = function(means) rpois(length(means), means)
  )
  cases <- list(
    list("gaussian", 70, c(2, 3, 10)), list("binomial", 70, c(0.2, 0.35)), list("poisson", 70, c(0.5, 1, 20)),
    list("gaussian", 3000, 1:40), list("binomial", 3000, c(0.01, 0.5, 0.99)), list("poisson", 3000, 2^(-4:12)),
    list("gaussian", 2e5, c(0.1, 10)), list("binomial", 2e5, c(2e-4, 0.005, 0.05)), list("poisson", 2e5, c(0.001, 0.1))
  )
  set.seed(1)
  for (case in cases) {
    groups <- data.frame(group = factor(seq_along(case[[3]])))
    data <- data.frame(group = rep_len(groups$group, case[[2]]))
    data$y <- draws[[case[[1]]]](case[[3]][data$group])
    # With a coefficient for each group, glm fits each group's own mean.
    expected <- tapply(data$y, data$group, mean)
    for (model in models) {
      fit <- expect_no_warning(model(y ~ group, data, family = case[[1]]))
      expect_lt(max(abs(predict(fit, groups) / expected - 1)), 0.15)
    }
  }
})

test_that("the shares of several classes are within 15% of each group's own", {
  set.seed(1)
  for (rows in c(70, 20000)) {
    data <- data.frame(group = gl(2, 1, rows))
    rare <- 40 / rows
    data$y <- vapply(data$group, function(group) sample(letters[1:3], 1, prob = c(rare, 1, as.integer(group))), "")
    expected <- unclass(proportions(table(data$group, data$y), 1))
    expect_lt(max(abs(predict(stw_embed(y ~ group, data), list(group = 1:2)) / expected - 1)), 0.15)
  }
})

test_that("the cells of a small interaction are glm's", {
  oracle <- glm(breaks ~ wool * tension, poisson, warpbreaks)
  fit <- stw_factorize(breaks ~ wool * tension, warpbreaks, family = poisson)
  expect_equal(predict(fit, warpbreaks), fitted(oracle), tolerance = 1e-3)
  expect_identical(dim(coef(fit)$factors$tension), c(3L, 32L))
})

test_that("cells of many observations are their own means, as rows and as counts", {
  set.seed(1)
  cells <- expand.grid(a = gl(6, 1), b = gl(6, 1))
  cells$hits <- rbinom(36, 5000, sample(c(0.005, 0.05), 36, TRUE))
  rows <- data.frame(cells[rep(1:36, each = 5000), 1:2], y = sequence(rep(5000, 36)) <= rep(cells$hits, each = 5000))
  fits <- list(
    stw_factorize(y ~ a * b, rows), stw_factorize(cbind(hits, 5000 - hits) ~ a * b, cells, weights = rep(1.001, 36)),
    stw_embed(cbind(hits, 5000 - hits) ~ a + b, cells)
  )
  for (fit in fits) expect_lt(max(abs(predict(fit, cells) * 5000 / cells$hits - 1)), 0.15)
})

test_that("a cell that training never saw gets the sum of its main effects", {
  cells <- expand.grid(a = 1:3, b = 1:3)
  fit <- stw_factorize(I(10 * a + b) ~ a * b, cells[rep(1:8, 10), ])
  expect_equal(unname(predict(fit, cells[9, ])), 33, tolerance = 1e-4)
})

test_that("slopes of skewed and of collinear numbers are glm's", {
  set.seed(1)
  data <- data.frame(x = c(99999, rnorm(999)), year = runif(1000, 1990, 2020), weight = rep(0:1, c(1, 999)))
  data$y <- runif(1000) < plogis(2 * data$x + 1 - (data$year - 2005)^2 / 50)
  formula <- y ~ x + year + I(year^2)
  oracle <- glm(formula, binomial, data[-1, ])
  for (fit in list(stw_factorize(formula, data), stw_factorize(formula, data, weights = weight))) {
    expect_equal(predict(fit, data[-1, ]), fitted(oracle), tolerance = 0.01)
  }
})

test_that("noise is not taken for the effects of many levels", {
  set.seed(1)
  data <- data.frame(group = gl(200, 4), count = rnbinom(800, mu = 50, size = 1), precision = sample(50:150, 800, TRUE))
  expect_lt(sd(fitted(stw_factorize(count ~ group, data, family = poisson))), 8)
  expect_lt(sd(fitted(stw_factorize(rnorm(800) ~ group, data, weights = precision))), 0.2)
})

test_that("on R's small data sets the RMSE is within 1.25 times that of lm", {
  cases <- list(
    list(mpg ~ ., mtcars), list(dist ~ speed, cars), list(Volume ~ ., trees), list(stack.loss ~ ., stackloss),
    list(Fertility ~ ., swiss), list(Employed ~ ., longley), list(rating ~ ., attitude), list(perm ~ ., rock),
    list(sr ~ ., LifeCycleSavings), list(RTEN ~ ., USJudgeRatings), list(weight ~ feed, chickwts), list(yield ~ ., npk)
  )
  set.seed(1)
  for (case in cases) {
    bound <- 1.25 * rmse(residuals(lm(case[[1]], case[[2]])), 0)
    for (model in models) {
      fit <- expect_no_warning(model(case[[1]], case[[2]]))
      expect_lt(rmse(predict(fit, case[[2]]), model.frame(case[[1]], case[[2]])[[1]]), bound)
    }
  }
})

test_that("95% of the irises are told apart, in training and held out", {
  set.seed(1)
  expect_gte(mean(predict(stw_embed(Species ~ ., iris), type = "class") == iris$Species), 0.95)
  even <- iris[c(FALSE, TRUE), ]
  expect_gte(mean(predict(stw_embed(Species ~ ., iris[c(TRUE, FALSE), ]), even, "class") == even$Species), 0.95)
})

test_that("the layers learn what no effect can, and a fit that is cut short says so", {
  set.seed(1)
  data <- data.frame(a = runif(400, -1, 1), b = runif(400, -1, 1))
  data$y <- data$a * data$b
  fit <- expect_no_warning(stw_embed(y ~ a + b, data[1:300, ]))
  expect_lt(rmse(predict(fit, data[-(1:300), ]), data$y[-(1:300)]), 0.25 * sd(data$y))
  expect_true(fit$converged)
  expect_warning(cut_short <- update(fit, epochs = 1), "has not converged", class = "stw_convergence_warning")
  expect_length(cut_short$loss, 1)
  expect_output(print(cut_short), "has not converged")
})

test_that("the penalty follows the noise, and factors of noise alone are left out", {
  data <- made_up_ratings()
  fit_with <- function(noise) stw_factorize(I(rating + noise * rnorm(300)) ~ user * item, data, rank = 4)
  expect_lt(fit_with(0.2)$penalty, fit_with(1.5)$penalty)
  expect_true(all(unlist(coef(fit_with(1000))$factors) == 0))
})

test_that("weights, offsets, residuals and the deviance are glm's", {
  set.seed(1)
  data <- data.frame(group = gl(3, 40), x = rnorm(120), weight = rpois(120, 2), exposure = runif(120, 1, 3))
  data$count <- rpois(120, as.integer(data$group) * data$exposure)
  data$x[5] <- NA
  cases <- list(
    list(I(1000 * count) ~ group + x + offset(100 * exposure), gaussian),
    list(count ~ group + x + offset(log(exposure)), poisson()),
    list(count > 3 ~ group + x, "binomial"),
    list(cbind(count, round(exposure)) ~ group + x, binomial)
  )
  for (case in cases) {
    fit <- stw_factorize(case[[1]], data, family = case[[2]], weights = weight, na.action = na.exclude, penalty = 0)
    oracle <- glm(case[[1]], case[[2]], data, weights = weight, na.action = na.exclude)
    expect_equal(predict(fit, data, type = "link"), predict(oracle, data), tolerance = 1e-3)
    expect_equal(deviance(fit), deviance(oracle), tolerance = 1e-5)
    expect_equal(residuals(fit), residuals(oracle), tolerance = 1e-3)
    for (type in c("pearson", "working", "response")) {
      expect_equal(residuals(fit, type)[data$weight > 0], residuals(oracle, type)[data$weight > 0], tolerance = 1e-3)
    }
    expect_identical(nobs(fit), nobs(oracle))
  }
})

test_that("a whole weight counts as that many rows", {
  set.seed(1)
  rows <- data.frame(group = sample(50, 2000, TRUE))
  rows$y <- rbinom(2000, 1, plogis(rnorm(50))[rows$group])
  counts <- aggregate(list(count = rows$y), rows, length)
  for (family in c("gaussian", "binomial", "poisson")) {
    counted <- stw_factorize(y ~ group, counts, family = family, weights = count)
    expect_equal(predict(counted, rows), fitted(stw_factorize(y ~ group, rows, family = family)), tolerance = 1e-6)
  }
  titanic <- as.data.frame(Titanic)
  shares <- predict(stw_embed(Survived ~ Sex, titanic, weights = Freq), list(Sex = c("Male", "Female")))
  expect_equal(unname(shares), c(367 / 1731, 344 / 470), tolerance = 1e-3)
})

test_that("a response's origin and unit do not matter", {
  set.seed(1)
  data <- data.frame(group = gl(50, 4), x = rnorm(200))
  data$y <- rnorm(50)[data$group] + rnorm(200)
  expected <- residuals(stw_factorize(y ~ x + group, data))
  expect_equal(residuals(stw_factorize(I(y + 1e9 + 1e5 * x) ~ x + group, data)), expected, tolerance = 0.01)
  expect_equal(residuals(stw_factorize(I(y / 1e12) ~ x + group, data)) * 1e12, expected, tolerance = 0.01)
})

test_that("data with nothing to learn is fitted by its mean", {
  for (model in models) {
    expect_equal(unname(fitted(model(y ~ x + g, data.frame(y = 3, x = 0.5, g = "a")))), 3)
    expect_equal(unname(fitted(model(y ~ x, data.frame(y = 3, x = 1:20 / 3)))), rep(3, 20))
    expect_lt(max(fitted(model(y ~ g, data.frame(y = 0, g = gl(2, 20)), family = poisson))), 0.01)
  }
})
