tickets <- made_up_tickets()
asked <- c("a lost card", "refund me")

test_that("labels come back as strings, numbers or integer64", {
  codes <- match(tickets$team, unique(tickets$team))
  answers <- function(labels) predict(stw_text_classifier_fit(labels ~ text, tickets), asked)
  expect_identical(answers(factor(tickets$team)), c("cards", "refunds"))
  expect_identical(answers(as.double(codes)), 1:2)
  expect_identical(answers(codes * 1e10), c(1e10, 2e10))
  expect_identical(answers(codes == 1), c("TRUE", "FALSE"))
  large <- bit64::as.integer64("9007199254740992") + codes
  expect_identical(answers(large), large[1:2])
  expect_identical(answers(lapply(codes, function(code) large[code])), list(large[1], large[2]))
  expect_identical(answers(list(1e5, factor("b"), 3L)[codes]), list("100000", "b"))
})

test_that("the best k and all probabilities are data frames", {
  model <- stw_text_classifier_fit(team ~ text, tickets)
  best <- predict(model, data.frame(text = asked), k = 2)
  expect_identical(best[c(1, 3), 1:2], data.frame(text = 1:2, label = c("cards", "refunds"), row.names = c(1L, 3L)))
  all <- predict(model, asked, type = "prob")
  expect_named(all, labels(model))
  expect_equal(rowSums(all), c(1, 1), tolerance = 1e-5)
  expect_identical(mapply(function(text, label) all[text, label], best$text, best$label), best$probability)
  expect_identical(nrow(predict(model, asked, k = Inf)), 6L)
  expect_identical(predict(model, "nothing known", threshold = 0.99), NA_character_)
  expect_identical(predict(model, character()), character())
  expect_identical(predict(model, character(), k = 2), best[0, ])
  expect_output(print(model), "<stw_text_classifier: 3 labels>")
})

test_that("a list column makes a multi-label model", {
  tagged <- data.frame(text = c(tickets$text, rep(c("my card and a refund", "good morning"), 6)))
  tagged$tags <- c(as.list(tickets$team), rep(list(factor(c("cards", "refunds")), NULL), 6))
  model <- stw_text_classifier_fit(tags ~ text, tagged)
  answers <- lapply(predict(model, tagged[c(1, 20, 19), ]), sort)
  expect_identical(answers, list("cards", character(), c("cards", "refunds")))
  expect_identical(predict(model, "good morning"), list(character()))
  expect_identical(stw_evaluate(model, tagged)$accuracy, 1)
  expect_output(print(model), "3 labels, any number for a text")
  tagged$tags[[21]] <- c("cards", NA)
  expect_equal(expect_refusal(stw_learn(model, tagged), "argument", "learn: labels[21] is NA")$position, 21)
})

test_that("it learns new labels, and counts those that it lacks", {
  model <- stw_text_classifier_fit(team ~ text, tickets)
  test <- data.frame(text = c(asked, "where is my parcel", "card"), team = c("cards", "refunds", "post", "cards"))
  figures <- stw_evaluate(model, test)
  expect_named(figures, c("texts", "unknown", "accuracy", "precision", "recall", "macro_f1"))
  expect_identical(figures[1:3], data.frame(texts = 4, unknown = 1, accuracy = 0.75))
  for (turn in 1:10) stw_learn(model, test[3, ])
  expect_identical(predict(model, test[3, ]), "post")
})

test_that("several columns of text are joined, and NA in any is refused by its row", {
  mail <- data.frame(subject = "hello", body = tickets$text, team = tickets$team, id = 1:18)
  model <- stw_text_classifier_fit(team ~ . - id, mail)
  expect_identical(predict(model, data.frame(subject = asked, body = "")), c("cards", "refunds"))
  mail$subject[5] <- NA
  expect_refusal(stw_learn(model, mail), "argument", "texts[5] is NA")
  expect_refusal(stw_text_classifier_fit(team ~ id, mail), "dtype", "not strings")
  expect_refusal(stw_text_classifier_fit(~body, mail), "argument", "label ~ text")
  expect_refusal(stw_text_classifier_fit(team ~ text, mail), "not_found", "no column \"text\"")
})

test_that("a bad row is refused by its number, and nothing is learned", {
  model <- stw_text_classifier_fit(team ~ text, tickets)
  before <- stw_save_bytes(model)
  for (team in list(c("new", NA), factor(c("new", NA)), c("new", ""), c(1, 1.5), c(1L, NA), c(TRUE, NA))) {
    expect_refusal(stw_learn(model, data.frame(text = asked, team)), "argument", "learn: labels[2] is")
  }
  expect_identical(stw_save_bytes(model), before)
})

test_that("an embedder's table starts a model, and hashed features feed a bag", {
  embedder <- stw_embedder_load(outside_file("STREWN_TEST_DATA", "model2vec", "test-model-float32"))
  model <- stw_text_classifier_fit(team ~ text, tickets, embedder)
  expect_identical(predict(model, asked), c("cards", "refunds"))
  expect_false(identical(stw_save_bytes(model), stw_save_bytes(stw_text_classifier_fit(team ~ text, tickets))))
  hashed <- stw_hash_texts(c("tea", "", "tea"), 1)
  expect_values(hashed$offsets, c(0, 1, 1) * length(hashed$ids) / 2 + 1)
  expect_gt(length(stw_hash_texts("teapot", 9, char_grams = TRUE)$ids), length(hashed$ids))
})
