# What R users count on: set.seed, Ctrl-C, mclapply and saveRDS.

draws <- function() {
  as.vector(c(stw_random_normal(3), stw_dropout(stw_full(20, 1)), stw_random_uniform(2)))
}

test_that("set.seed repeats every draw, and each draw is new", {
  set.seed(1)
  first <- draws()
  expect_false(identical(draws(), first))
  set.seed(1)
  expect_identical(draws(), first)
  set.seed(2)
  expect_false(identical(draws(), first))
  expect_setequal(as.vector(stw_random_permutation(5)), 1:5)
})

test_that("only a graph that draws advances R's random numbers", {
  inputs <- list(x = rep(1, 50))
  plain <- stw_capture(function(x) x + 1, inputs)
  weight <- stw_tensor(1, requires_grad = TRUE)
  random <- stw_capture(function(x) stw_dropout(x * weight), inputs)
  run <- function(graph) as.vector(stw_graph_run(graph, inputs)$output)
  set.seed(1)
  first <- run(random)
  set.seed(1)
  run(plain)
  expect_identical(run(random), first)
  expect_false(identical(run(random), first))
})

test_that("the library's own seed leaves R's alone", {
  set.seed(1)
  state <- .Random.seed
  expect_identical(stw_with_seed(7, draws()), stw_with_seed("7", draws()))
  expect_false(identical(stw_with_seed(7, draws()), stw_with_seed(8, draws())))
  expect_identical(.Random.seed, state)
})

test_that("Ctrl-C is heard at the next operator", {
  x <- stw_tensor(1)
  outcome <- tryCatch(
    {
      tools::pskill(Sys.getpid(), tools::SIGINT)
      stw_relu(x)
      "finished"
    },
    interrupt = function(condition) "interrupted"
  )
  expect_identical(outcome, "interrupted")
})

test_that("Ctrl-C stops a fit, which leaves nothing behind", {
  data <- made_up_ratings()
  before <- live_tensors()
  expect_true(is_interrupted(stw_factorize(rating ~ user * item, data, epochs = 1e6)))
  expect_identical(live_tensors(), before)
  expect_s3_class(stw_factorize(rating ~ user + item, data), "stw_model")
})

test_that("mclapply's children use the parent's tensors and threads, and send tensors back", {
  threads <- stw_set_num_threads(2)
  on.exit(stw_set_num_threads(threads))
  table <- stw_full(c(20000, 64), 1)
  total <- function(scale) sum(table[20000:1, ] * scale)
  expect_values(total(1), 1280000)
  expect_values(do.call(c, parallel::mclapply(1:2, total, mc.cores = 2)), c(1280000, 2560000))
})

test_that("mclapply's children draw apart, and again the same from the same seed", {
  kind <- RNGkind("L'Ecuyer-CMRG")
  on.exit(RNGkind(kind[1]))
  data <- made_up_ratings()
  in_children <- function() {
    set.seed(1)
    work <- function(i) list(draws(), fitted(stw_factorize(rating ~ user * item, data, penalty = 0.1)))
    parallel::mclapply(1:2, work, mc.cores = 2)
  }
  results <- in_children()
  expect_false(any(mapply(identical, results[[1]], results[[2]])))
  expect_identical(in_children(), results)
})

test_that("saveRDS carries tensors, key maps, graphs and models to a new process", {
  table <- stw_tensor(four_rows, requires_grad = TRUE)
  saved <- list(
    table = table,
    packed = stw_quantize_rows(four_rows, 4),
    map = stw_key_map(c("a", "b")),
    graph = stw_capture(function(ids) table[ids, ], list(ids = 1L), list(table = table)),
    model = stw_factorize(rating ~ user * item, made_up_ratings(), penalty = 0.1)
  )
  environment(saved$model$terms) <- globalenv()
  use <- function(saved) {
    list(
      as.array(saved$table), strewn::stw_requires_grad(saved$table),
      as.array(strewn::stw_embedding(saved$packed, 2)),
      as.vector(strewn::stw_key_map_find(saved$map, "b")),
      as.array(strewn::stw_graph_run(saved$graph, list(ids = 4:3))$output),
      names(strewn::stw_graph_parameters(saved$graph)),
      predict(saved$model, data.frame(user = "u02", item = "i03"))
    )
  }
  path <- tempfile()
  saveRDS(saved, path)
  in_new_process(bquote(saveRDS((.(use))(readRDS(.(path))), .(path))))
  expect_identical(readRDS(path), use(saved))
})

test_that("a saved tensor is a copy of its values at that time", {
  x <- stw_tensor(c(1, 2))
  stw_fill(x, 3)
  bytes <- serialize(x, NULL)
  stw_fill(x, 4)
  expect_values(unserialize(serialize(unserialize(bytes), NULL)), c(3, 3))
})

test_that("what saveRDS cannot carry says so when it is used", {
  carried <- function(x, ...) unserialize(serialize(x, NULL, ...))
  x <- stw_tensor(1, requires_grad = TRUE)
  optimizer <- carried(stw_optimizer(x, "sgd"))
  expect_refusal(stw_optimizer_step(optimizer), "argument", "stw_optimizer_load_state()")
  expect_refusal(carried(x, version = 2) + 1, "argument", "version = 2")
  stw_release(x)
  expect_refusal(carried(x) + 1, "argument", "was released")
})
