library(testthat)
library(strewn)

# Strewn's `./dev test r` counts the cases in this file.
saveRDS(test_check("strewn"), "results.rds")
