# Installs the package outside the checkout, as users do. `./dev test r` names its tarball.

package_folder <- normalizePath("..")

new_folder <- function() {
  folder <- tempfile()
  dir.create(folder)
  folder
}

# The output, with the exit status as an attribute if that is not 0. Only `settings` lead anywhere.
run <- function(program, arguments, settings = NULL) {
  settings <- c("-u", "LD_LIBRARY_PATH", "-u", "R_LIBS", sprintf("%s=%s", names(settings), settings))
  arguments <- shQuote(c(settings, program, arguments))
  suppressWarnings(system2("env", arguments, stdout = TRUE, stderr = TRUE))
}

expect_runs <- function(...) {
  output <- run(...)
  testthat::expect(is.null(attr(output, "status")), paste(output, collapse = "\n"))
  output
}

expect_remedy <- function(output, problem) {
  testthat::expect_identical(attr(output, "status"), 1L)
  expected <- paste0("libstrewn 0.2.0 or later, ", problem, ".*meson install")
  testthat::expect_match(paste(output, collapse = "\n"), expected)
}

# Runs these of the README's examples, and compares what they print with their `#>` lines.
expect_examples <- function(library, chosen) {
  page <- paste(readLines(file.path(package_folder, "README.md")), collapse = "\n")
  examples <- regmatches(page, gregexpr("(?s)(?<=```r\n).*?(?=```)", page, perl = TRUE))[[1]]
  lines <- unlist(strsplit(examples[chosen], "\n"))
  script <- tempfile()
  model <- file.path(Sys.getenv("STREWN_TEST_DATA"), "model2vec/test-model-float32")
  writeLines(c("setwd(tempdir())", deparse(bquote(invisible(file.symlink(.(model), "model")))), lines), script)
  output <- expect_runs("Rscript", script, c(R_LIBS = library))
  testthat::expect_identical(trimws(output, "right"), substring(grep("^#>", lines, value = TRUE), 4))
}

install_tarball <- function(library) c("CMD", "INSTALL", "-l", library, Sys.getenv("STREWN_TARBALL"))

installed <- new_folder()

test_that("the tarball installs, and the README's examples print what they say", {
  expect_runs("R", install_tarball(installed))
  expect_examples(installed, TRUE)
})

test_that("Python opens our models, and we map its files", {
  in_python <- paste(
    "import strewn as sw",
    "classifier, recommender = sw.TextClassifier.load('classifier'), sw.Recommender.load('recommender')",
    "classifier.learn(['my card'], ['login']); recommender.learn([2**60 + 1], [2**60 + 3])",
    "classifier.save('classifier'); recommender.save('recommender')",
    sep = "\n"
  )
  in_r <- bquote({
    library(strewn)
    setwd(tempdir())
    classifier <- stw_text_classifier_fit(c("cards", "refunds") ~ c("my card", "a refund"))
    recommender <- stw_recommender_fit(~ c(1, 1, 2) + c(7, 8, 7))
    stw_save(classifier, "classifier")
    stw_save(recommender, "recommender")
    stopifnot(system2("python3", c("-c", shQuote(.(in_python)))) == 0)
    stw_learn(classifier, formula = c("login") ~ c("my card"))
    stw_learn(recommender, formula = ~ c("1152921504606846977") + c("1152921504606846979"))
    loaded <- list(stw_text_classifier_load("classifier"), stw_recommender_load("recommender"))
    is_mapped <- function(name) any(endsWith(readLines("/proc/self/maps"), normalizePath(name)))
    cat(
      is_mapped("classifier"), is_mapped("recommender"),
      identical(predict(loaded[[1]], "card", k = 3), predict(classifier, "card", k = 3)),
      identical(stw_recommend(loaded[[2]], 2), stw_recommend(recommender, 2)), stw_recommender_ids(loaded[[2]], "items")
    )
  })
  script <- tempfile()
  writeLines(deparse(in_r), script)
  output <- expect_runs("Rscript", script, c(R_LIBS = installed, PYTHONPATH = normalizePath("../../python")))
  expect_identical(output, "TRUE TRUE TRUE TRUE 7 8 1152921504606846979")
})

test_that("it installs from a git URL, and runs the README's first example", {
  repository <- new_folder()
  dir.create(file.path(repository, "bindings"))
  file.copy(package_folder, file.path(repository, "bindings"), recursive = TRUE)
  git <- c("-C", repository, "-c", "user.name=test", "-c", "user.email=")
  for (command in list("init", c("add", "."), c("commit", "-m", "Add the package"))) {
    expect_runs("git", c(git, command))
  }
  library <- new_folder()
  install <- bquote(remotes::install_git(
    .(paste0("file://", repository)),
    subdir = "bindings/r", git = "external", dependencies = FALSE, upgrade = "never"
  ))
  expect_runs("Rscript", c("-e", deparse1(install)), c(R_LIBS = library))
  expect_examples(library, 1)
})

test_that("installing without the library, or with an old one, gives the remedy", {
  folder <- new_folder()
  settings <- c(PKG_CONFIG_PATH = folder, PKG_CONFIG_LIBDIR = folder)
  expect_remedy(run("R", install_tarball(folder), settings), "and pkg-config finds none")
  writeLines(c("Name: strewn", "Description: old", "Version: 0.0.9"), file.path(folder, "strewn.pc"))
  expect_remedy(run("R", install_tarball(folder), settings), "and pkg-config finds 0.0.9")
})

test_that("loading with a library that is damaged or old gives the remedy", {
  folder <- new_folder()
  old <- file.path(folder, "libstrewn.so.0")
  load_with <- function(...) run("Rscript", c("-e", "library(strewn)"), c(R_LIBS = installed, ...))
  file.create(old)
  expect_remedy(load_with(LD_LIBRARY_PATH = folder), "which is missing or older")

  code <- file.path(folder, "old.c")
  writeLines("const char* stw_version(void) { return \"0.0.9\"; }", code)
  expect_runs("cc", c("-shared", "-fPIC", "-o", old, code))
  expect_remedy(load_with(LD_LIBRARY_PATH = folder), "which is missing or older")
  expect_remedy(load_with(LD_PRELOAD = old), "but the one in use is 0.0.9")
})
