# Loads the shim, and with it the native library.

.onLoad <- function(libname, pkgname) {
  requirements <- utils::packageDescription(pkgname, libname, "SystemRequirements")
  needed <- sub("^libstrewn \\(>= ([0-9.]+)\\).*", "\\1", requirements)
  shim <- tryCatch(
    library.dynam("strewn", pkgname, libname),
    error = function(error) stop_for_library(needed, "which is missing or older", error$message)
  )
  routines <- getDLLRegisteredRoutines(shim)$.Call
  names(routines) <- paste0("C_", names(routines))
  list2env(unclass(routines), topenv())
  found <- stw_version()
  if (found < needed) stop_for_library(needed, paste("but the one in use is", found))
}

stop_for_library <- function(needed, problem, cause = NULL) {
  lines <- c(
    sprintf("strewn needs the native library libstrewn %s or later, %s.", needed, problem),
    "Install it with `meson install` in Strewn's source folder, and then this package again.",
    cause
  )
  stop(paste(lines, collapse = "\n"), call. = FALSE)
}
