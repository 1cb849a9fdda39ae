# Where a ready-made model finds its columns in a data frame. A layout has
# - `roles`: for each of the library's columns, such as `users`, a list of expressions;
# - `environment`: where they find what the data frame lacks;
# - `is_kept`: whether it is a model's, in which case every variable must be in the data frame;
# - `integer64`: the roles whose ids came as bit64's, and so go back as those.

role_names <- c("texts", "labels", "users", "items", "ratings", "weights")

# A formula's `response`, which may be NULL, and the `variables` on its right.
formula_sides <- function(formula, data, operation, example) {
  if (!inherits(formula, "formula")) {
    refuse(operation, "formula", "is ", described(formula), ", not a formula such as ", example)
  }
  terms <- stats::terms(formula, data = if (is.list(data)) data)
  list(
    response = if (length(formula) == 3) list(formula[[2]]),
    variables = unname(term_variables(terms)[unique(unlist(term_members(terms)))])
  )
}

new_layout <- function(roles, environment, is_kept = FALSE, integer64 = NULL) {
  list(roles = Filter(length, roles), environment = environment, is_kept = is_kept, integer64 = integer64)
}

layout_of <- function(model) attr(model, "layout")

# A function's frame would keep the training data alive, and saveRDS would write it out.
with_layout <- function(model, layout) {
  structure(model, layout = new_layout(layout$roles, topenv(layout$environment), TRUE, layout$integer64))
}

only_roles <- function(layout, roles) {
  layout$roles <- layout$roles[intersect(roles, names(layout$roles))]
  layout
}

# The column of each role. Several texts are joined into one.
read_columns <- function(layout, data, operation) {
  if (!is.list(data) && (layout$is_kept || !is.null(data))) {
    refuse(operation, "data", "is ", described(data), ", not a data frame")
  }
  columns <- lapply(layout$roles, lapply, read_column, layout, data, operation)
  count <- if (is.data.frame(data)) nrow(data) else length(columns[[1]][[1]])
  for (role in names(columns)) {
    for (found in setdiff(lengths(columns[[role]]), count)) {
      refuse(operation, role, "has ", counted(found, "value"), " for ", counted(count, "row"), kind = "shape")
    }
  }
  lapply(columns, function(parts) if (length(parts) == 1) parts[[1]] else joined_texts(parts))
}

read_column <- function(expression, layout, data, operation) {
  for (name in setdiff(needed_columns(expression, layout), names(data))) {
    remedy <- if (layout$is_kept) ", which the model expects: see ?stw_learn"
    refuse(operation, "data", "has no column ", described(name), remedy, kind = "not_found")
  }
  drop(eval(expression, data, layout$environment))
}

# A formula that is given with the call may use other variables too. A name such as `text` or `weights`
# would find one of R's functions there.
needed_columns <- function(expression, layout) {
  if (layout$is_kept) return(all.vars(expression))
  if (!is.symbol(expression)) return(NULL)
  found <- get0(as.character(expression), layout$environment)
  if (is.null(found) || is.function(found)) as.character(expression)
}

joined_texts <- function(parts) replace(do.call(paste, c(parts, sep = "\n")), Reduce(`|`, lapply(parts, is.na)), NA)

# A file has each expression as the name of a column, so that loading it never runs code.
layout_metadata <- function(layout) {
  names_of <- function(expressions) vapply(expressions, deparse1, "")
  entries <- Filter(length, c(lapply(layout$roles, names_of), list(integer64 = layout$integer64)))
  stats::setNames(lapply(entries, paste, collapse = "\n"), paste0("r.", names(entries)))
}

stored_layout <- function(archive, default) {
  stored <- function(key) unlist(strsplit(.Call(C_archive_metadata, archive, paste0("r.", key)) %||% "", "\n"))
  roles <- Filter(length, by_name(role_names, stored))
  new_layout(lapply(if (length(roles) > 0) roles else default, lapply, as.name), globalenv(), TRUE, stored("integer64"))
}
