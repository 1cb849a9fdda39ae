model2vec <- function(...) outside_file("STREWN_TEST_DATA", "model2vec", "test-model-float32", ...)
languages <- function() outside_file("STREWN_TEST_DATA", "fasttext", "lid.176.ftz")
hello_vector <- function() jsonlite::fromJSON(model2vec("..", "embeddings_short.json"))
bytes_of <- function(path) readBin(path, "raw", file.size(path))

test_that("ids count from 1, whatever the encoding of the texts", {
  tokenizer <- stw_tokenizer_load(bytes_of(model2vec("tokenizer.json")))
  texts <- c("Caf\u00e9 \u4e2d", "", iconv("caf\u00e9", "UTF-8", "latin1"))
  encoded <- stw_tokenizer_encode(tokenizer, texts, special_tokens = FALSE)
  expect_values(encoded$ids, c(6674, 752, 6674) + 1)
  expect_values(encoded$offsets, c(1, 3, 3))
  expect_identical(stw_tokenizer_vocabulary(tokenizer)[as.vector(encoded$ids)], c("cafe", "\u4e2d", "cafe"))
  expect_values(stw_tokenizer_encode(tokenizer, factor("hello world"), max_length = 3)$ids, c(101, 6598, 102) + 1)
  expect_output(print(tokenizer), "<stw_tokenizer: 29,528 ids>")
})

test_that("in the C locale, UTF-8 that was read with no encoding stays what it is", {
  tokenizer <- stw_tokenizer_load(model2vec())
  words <- stw_key_map("caf\u00e9")
  unmarked <- rawToChar(charToRaw("caf\u00e9"))
  locale <- Sys.getlocale("LC_CTYPE")
  on.exit(Sys.setlocale("LC_CTYPE", locale))
  Sys.setlocale("LC_CTYPE", "C")
  expect_values(stw_tokenizer_encode(tokenizer, unmarked, special_tokens = FALSE)$ids, 6674 + 1)
  expect_true(stw_key_map_contains(words, unmarked))
})

test_that("pairs are padded, with a row for each", {
  padded <- stw_tokenizer_encode_padded(stw_tokenizer_load(model2vec()), c("hello world", "hello"), c("cafe", "world"))
  expect_values(padded$ids - 1, rbind(c(101, 6598, 1094, 102, 6674, 102), c(101, 6598, 102, 1094, 102, 0)))
  expect_values(padded$mask, rbind(1, c(1, 1, 1, 1, 1, 0)))
  expect_values(padded$type_ids - 1, rbind(c(0, 0, 0, 0, 1, 1), c(0, 0, 0, 1, 1, 0)))
})

test_that("what is no text is refused with its position", {
  embedder <- stw_embedder_load(model2vec())
  for (bad in list(c("tea", NA), factor(c("tea", NA)), c("tea", `Encoding<-`("caf\xe9", "UTF-8")))) {
    expect_equal(expect_refusal(stw_embedder_embed(embedder, bad), "argument", "texts[2] is")$position, 2)
  }
  expect_refusal(stw_embedder_embed(embedder, 1:2), "dtype", "not strings or a factor")
})

test_that("an embedder comes from a folder or from its files", {
  files <- sapply(dir(model2vec()), function(name) bytes_of(model2vec(name)), simplify = FALSE)
  for (embedder in list(stw_embedder_load(model2vec()), stw_embedder_load_files(files))) {
    expect_values(stw_embedder_embed(embedder, "hello world"), hello_vector())
  }
  expect_equal(dim(stw_embedder_embed(embedder, character())), c(0, 2))
  expect_output(print(embedder), "<stw_embedder: width 2>")
})

test_that("an embedder is fine-tuned, quantised and saved", {
  original <- stw_embedder_load(model2vec())
  tuned <- stw_embedder_trainable(original)
  optimizer <- stw_optimizer(stw_embedder_table(tuned), "adagrad", learning_rate = 2)
  for (step in 1:100) {
    stw_backward(stw_squared_loss(stw_embedder_embed(tuned, "hello world"), rbind(c(1, 0))))
    stw_optimizer_step(optimizer)
  }
  saved <- stw_embedder_load(stw_embedder_save(stw_embedder_quantize(tuned), tempfile()))
  expect_equal(stw_quantization(stw_embedder_table(saved))[[1]], 8)
  expect_values(stw_embedder_embed(saved, "hello world"), rbind(c(1, 0)), tolerance = 0.05)
  again <- stw_embedder_load_files(stw_embedder_save_files(original))
  expect_values(stw_embedder_embed(again, "hello world"), hello_vector())
})

# The figures are those of fastText's own program.
test_that("fastText predicts a data frame, in which every text has a row", {
  model <- stw_fasttext_load(bytes_of(languages()))
  texts <- c("Good morning, how are you?", "\u3053\u3093\u306b\u3061\u306f\u4e16\u754c")
  expected <- data.frame(
    text = c(1L, 2L, 2L), label = paste0("__label__", c("en", "ja", "zh")), probability = c(0.9881, 0.9403, 0.0503)
  )
  expect_equal(predict(model, texts, k = 2, threshold = 0.04), expected, tolerance = 1e-3)
  expect_identical(predict(model, texts, threshold = 0.95)$label, c("__label__en", NA))
  expect_identical(predict(model, character()), expected[0, ])
  expect_identical(stw_fasttext_words(model)[2], "de")
  expect_values(stw_fasttext_word_vectors(model, "hello")[1, 1:2], c(-1.0835, -0.039108), tolerance = 1e-4)
  expect_values(stw_fasttext_embed(model, "hello world")[1, 1:2], c(-0.65101, 0.10776), tolerance = 1e-4)
  expect_output(print(model), "<stw_fasttext: width 16, 176 labels>")
})

test_that("text models end with their scope, and do not survive saveRDS", {
  before <- live_tensors()
  kept <- stw_scope({
    tokenizer <- stw_tokenizer_load(model2vec())
    embedder <- stw_embedder_load(model2vec())
    model <- stw_fasttext_load(languages())
    stw_embedder_trainable(embedder)
  })
  expect_refusal(stw_tokenizer_encode(tokenizer, "tea"), "argument", "was released")
  expect_refusal(stw_embedder_embed(embedder, "tea"), "argument", "was released")
  expect_refusal(predict(model, "tea"), "argument", "was released")
  expect_equal(stw_embedder_width(kept), 2)
  expect_refusal(stw_embedder_width(unserialize(serialize(kept, NULL))), "argument", "load it from its files")
  stw_release(kept)
  expect_equal(live_tensors(), before)
})
