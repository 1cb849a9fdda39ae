tickets <- made_up_tickets()
plays <- made_up_plays()

new_models <- function() {
  list(stw_text_classifier_fit(team ~ text, tickets), stw_recommender_fit(~ listener + song, plays))
}

answers <- function(model) {
  if (inherits(model, "stw_recommender")) return(predict(model, data.frame(listener = 1, song = c(1, 11))))
  predict(model, data.frame(text = "my card"), k = 3)$probability
}

lesson <- data.frame(text = "my card", team = "login", listener = 1, song = 11)

one_by_one <- function(frames) {
  function() {
    on.exit(frames <<- frames[-1])
    if (length(frames) > 0) frames[[1]]
  }
}

test_that("a function's data frames give the model that one gives", {
  bytes <- function(data, ...) stw_save_bytes(stw_text_classifier_fit(team ~ text, data, ...))
  expect_identical(bytes(one_by_one(list(tickets[1:4, ], tickets[0, ], tickets[-(1:4), ]))), bytes(tickets))
  expect_false(identical(bytes(tickets, epochs = 1, seed = 1), bytes(tickets, epochs = 1)))
})

test_that("a bad row has its number among all rows", {
  many <- data.frame(user = 1:70000, item = 1, weight = c(rep(1, 69999), -1))
  error <- expect_refusal(
    stw_recommender_fit(~ user + item, one_by_one(list(many[1:2, ], many)), weights = weight),
    "argument", "recommender_fit: weights[70002] is"
  )
  expect_equal(error$position, 70002)
  expect_refusal(stw_recommender_fit(c(1, NA) ~ c(1, 2) + c(3, 4)), "argument", "ratings[2] is NA")
  expect_refusal(stw_recommender_fit(~ c(1, 2) + c(3)), "shape", "items has 1 value for 2 rows")
})

test_that("a column that new data lacks is never taken from elsewhere", {
  model <- stw_recommender_fit(~ listener + song, plays)
  assign("song", 1, globalenv())
  on.exit(rm("song", envir = globalenv()))
  expect_refusal(predict(model, data.frame(listener = 1)), "not_found", "no column \"song\"")
})

test_that("progress rises to 1, for a function or a bar", {
  shares <- NULL
  stw_recommender_fit(~ listener + song, plays, progress = function(share) shares <<- c(shares, share))
  expect_identical(c(is.unsorted(shares), max(shares)), c(FALSE, 1))
  bar <- capture.output(invisible(stw_text_classifier_fit(team ~ text, tickets, progress = TRUE)), type = "message")
  expect_match(toString(bar), "100%")
})

test_that("Ctrl-C stops a fit, which leaves nothing behind", {
  live_bytes <- function() c(live_tensors(), stw_memory()[["live_bytes"]])
  before <- live_bytes()
  many <- data.frame(user = 1:20000, item = 1:100, text = "a text")
  expect_true(is_interrupted(stw_recommender_fit(~ user + item, many, width = 64, epochs = 1000)))
  expect_true(is_interrupted(stw_text_classifier_fit(item ~ paste(text, user), many, epochs = 1000)))
  expect_identical(live_bytes(), before)
})

test_that("a file, saveRDS and a child process give copies that take the same columns", {
  loaders <- list(stw_text_classifier = stw_text_classifier_load, stw_recommender = stw_recommender_load)
  from_file <- function(model) loaders[[class(model)]](stw_save(model, tempfile()))
  from_child <- function(model) parallel::mclapply(1:2, function(core) model, mc.cores = 2)[[1]]
  for (copy_of in list(from_file, from_child, function(model) unserialize(serialize(model, NULL)))) {
    for (model in new_models()) {
      copy <- copy_of(model)
      expect_identical(answers(copy), answers(model))
      expect_false(identical(answers(stw_learn(copy, lesson)), answers(model)))
      expect_identical(answers(copy), answers(stw_learn(model, lesson)))
    }
  }
})

test_that("children fit and learn as the parent does, and a new process reads their models", {
  work <- function(core) lapply(new_models(), stw_learn, lesson)
  expected <- lapply(work(0), answers)
  path <- tempfile()
  saveRDS(parallel::mclapply(1:2, work, mc.cores = 2)[[2]], path)
  in_new_process(bquote(saveRDS(lapply(readRDS(.(path)), .(answers)), .(path))))
  expect_identical(readRDS(path), expected)
})

test_that("saveRDS has nothing of a forgotten user, whatever the formula's environment held", {
  fit <- function(data) stw_recommender_fit(~ user + song, data)
  model <- fit(transform(plays, user = paste0("person-", listener, "-")))
  has_user <- function() length(grepRaw("person-7-", serialize(model, NULL), fixed = TRUE)) > 0
  expect_true(has_user())
  stw_forget(model, "person-7-")
  expect_false(has_user())
})

test_that("a file's formula is names, and never code", {
  model <- stw_text_classifier_load(stw_save_bytes(stw_text_classifier_fit(toupper(team) ~ text, tickets)))
  expect_refusal(stw_evaluate(model, tickets), "not_found", "no column \"toupper(team)\"")
  expect_identical(stw_evaluate(model, tickets, toupper(team) ~ text)$accuracy, 1)
  expect_refusal(stw_save(model, tempfile(), c(format = "mine")), "argument", "needs for itself")
  expect_refusal(stw_recommender_load(stw_save_bytes(model)), "format")
})

test_that("a quantised copy answers much the same, and a model ends with its scope", {
  models <- NULL
  smaller <- stw_scope(lapply(models <- new_models(), stw_quantize))
  expect_equal(lapply(smaller, answers), lapply(new_models(), answers), tolerance = 0.05)
  for (model in models) expect_refusal(answers(model), "argument", "was released")
})
