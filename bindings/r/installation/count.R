# Runs the tests beside it, and writes their counts and those of `R CMD check`'s tests.
# Usage: Rscript count.R RESULTS_OF_CHECK REPORT
arguments <- commandArgs(trailingOnly = TRUE)
results <- list(testthat::test_dir(".", reporter = "check", stop_on_failure = FALSE))
if (file.exists(arguments[1])) results <- c(results, list(readRDS(arguments[1])))
cases <- do.call(rbind, lapply(results, as.data.frame))
failed <- cases$failed > 0 | cases$error
counts <- c(sum(!failed & !cases$skipped), sum(failed), sum(!failed & cases$skipped))
writeLines(toString(paste(counts, c("passed", "failed", "skipped"))), arguments[2])
