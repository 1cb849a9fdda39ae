# The R side of the bindings' benchmark, as benchmarks/bindings/README.md describes it.
library(strewn)

operands <- stw_load(commandArgs(trailingOnly = TRUE)[1])
table <- operands$table
id_sets <- lapply(seq_len(nrow(operands$ids)), function(set) as.integer(operands$ids[set, ]) + 1L)

# Each prepares its operands, and gives the call.
calls <- list(
  step = function() {
    offsets <- operands$offsets + 1L
    stw_requires_grad(table) <- TRUE
    optimizer <- stw_optimizer(table, "adagrad", 0.01)
    function(ids) {
      bags <- stw_embedding_bag(table, ids, offsets)
      stw_backward(bags, operands$gradient)
      stw_optimizer_step(optimizer)
      bags
    }
  },
  gather = function() function(ids) stw_take(table, ids),
  gather_read = function() function(ids) stw_scope(as.matrix(stw_take(table, ids))),
  gather_own = function() {
    x <- as.matrix(table)
    function(ids) x[ids, ]
  },
  scatter_add = function() {
    rows <- nrow(table)
    function(ids) stw_unsorted_segment_reduce(operands$values, ids, rows)
  },
  scatter_add_own = function() {
    values <- as.matrix(operands$values)
    function(ids) {
      sums <- matrix(0, nrow(table), ncol(table))
      sums[unique(ids), ] <- rowsum(values, ids, reorder = FALSE)
      sums
    }
  }
)

ids_of <- function(number) id_sets[[number %% length(id_sets) + 1]]

answer <- function(verb, call, first, count) {
  if (verb == "check") return(stw_scope(sum(as.double(call(ids_of(first)))^2)))
  start <- Sys.time()
  for (number in first + seq_len(count) - 1) stw_release(call(ids_of(number)))
  as.double(Sys.time() - start, units = "secs")
}

prepared <- list()
input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) == 1) {
  words <- strsplit(line, " ", fixed = TRUE)[[1]]
  name <- words[2]
  if (is.null(prepared[[name]])) prepared[[name]] <- calls[[name]]()
  figure <- answer(words[1], prepared[[name]], as.double(words[3]), as.double(words[4]))
  writeLines(sprintf("%.17g", figure))
  flush(stdout())
}
