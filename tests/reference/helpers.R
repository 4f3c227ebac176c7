# What the reference scripts share. Run them from this folder.

invisible(Sys.setlocale("LC_COLLATE", "C"))

read_data <- function(name) {
  paths <- file.path(c("../data", "../../src/leanfit/data/bundled"), paste0(name, ".csv"))
  read.csv(paths[file.exists(paths)][1], stringsAsFactors = TRUE, na.strings = c("", "NA"))
}

# The arguments of a model, as text that both R and leanfit read.
model <- function(data, formula, ...) list(data = data, formula = formula, ...)

# Rows of weight zero are left out, as in leanfit.
fit_model <- function(spec, data = read_data(spec$data)) {
  call <- list(quote(lm), as.formula(spec$formula), data = data, na.action = na.exclude)
  picked <- if (is.null(spec$subset)) TRUE else eval(str2lang(spec$subset), data)
  if (!is.null(spec$weights)) {
    call$weights <- eval(str2lang(spec$weights), data)
    picked <- picked & (is.na(call$weights) | call$weights > 0)
  }
  call$subset <- which(rep_len(picked, nrow(data)))
  eval(as.call(call))
}

# Columns that stay arrays in JSON, even with one row.
columns <- function(...) lapply(list(...), function(values) I(unname(c(values))))

# One line for each case, so that a change is easy to read.
write_cases <- function(area, cases) {
  lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(12), na = "null")
  writeLines(
    c(sprintf('{"r_version": "%s", "cases": [', getRversion()), paste(lines, collapse = ",\n"), "]}"),
    paste0(area, ".json")
  )
}
