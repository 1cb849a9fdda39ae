four_rows <- matrix(c(1, 3, 5, 7, 2, 4, 6, 8), 4)

# The tensor holds what R's vector or array does, in the same shape.
expect_values <- function(tensor, expected, tolerance = 1e-6, ...) {
  testthat::expect_s3_class(tensor, "stw_tensor")
  actual <- if (length(dim(tensor)) > 1) as.array(tensor) else as.vector(tensor)
  testthat::expect_equal(actual, expected, tolerance = tolerance, ...)
}

expect_refusal <- function(code, kind, text = NULL) {
  error <- testthat::expect_error(code, class = sprintf("stw_%s_error", kind))
  if (!is.null(text)) testthat::expect_match(conditionMessage(error), text, fixed = TRUE)
  invisible(error)
}

# A file that comes with Strewn's checkout or its test data, and not with the package.
outside_file <- function(variable, ...) {
  path <- file.path(Sys.getenv(variable), ...)
  testthat::skip_if_not(file.exists(path), paste(variable, "does not lead to", basename(path)))
  path
}

# What `code` prints in a new R process, which has not attached the package.
in_new_process <- function(code) {
  script <- tempfile(fileext = ".R")
  writeLines(deparse(code), script)
  system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, env = "R_TESTS=")
}

live_tensors <- function() {
  gc()
  stw_memory()[["live_tensors"]]
}

# Ratings with a bias for each user and a taste of rank one, and no noise.
made_up_ratings <- function() {
  set.seed(1)
  data <- expand.grid(user = sprintf("u%02d", 1:20), item = sprintf("i%02d", 1:15))
  data$rating <- 3 + rnorm(20)[data$user] + rnorm(20)[data$user] * rnorm(15)[data$item]
  data
}

# Texts whose words give their teams away.
made_up_tickets <- function() {
  forms <- c("my %s", "help with a %s", "%s problem", "about the %s", "a %s question", "%s again")
  text <- sprintf(rep(forms, each = 3), c("card", "refund", "password"))
  data.frame(text, team = c("cards", "refunds", "login"))
}

# Users 1 to 40. The odd ones have all of the songs 1 to 6 but one, and the even ones of 11 to 16.
made_up_plays <- function(held_out = FALSE) {
  all <- expand.grid(place = 1:6, listener = 1:40)
  all <- all[(all$place - 1 == (all$listener - 1) %/% 2 %% 6) == held_out, ]
  data.frame(listener = all$listener, song = all$place + 10L * (all$listener %% 2 == 0))
}

# Calls `code` and sends Ctrl-C half a second later. Gives whether that was heard.
is_interrupted <- function(code) {
  parent <- Sys.getpid()
  child <- parallel::mcparallel({
    Sys.sleep(0.5)
    tools::pskill(parent, tools::SIGINT)
  })
  # Code that ends too soon must not leave the signal to the next test.
  on.exit(tryCatch(parallel::mccollect(child), interrupt = identity))
  tryCatch(is.null(code), interrupt = function(condition) TRUE)
}

rmse <- function(predicted, actual) sqrt(mean((predicted - actual)^2))
