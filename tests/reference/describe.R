# Descriptive statistics, overall and by group. Needs e1071.
source("helpers.R")

statistics <- function(all) {
  x <- all[!is.na(all)]
  se <- sd(x) / sqrt(length(x))
  c(
    n = length(x), n_missing = sum(is.na(all)), n_zero = sum(x == 0), sum = sum(x), mean = mean(x),
    setNames(quantile(x), c("min", "q1", "median", "q3", "max")), sd = sd(x), variance = var(x),
    cv = sd(x) / mean(x), se_mean = se, ci_half_width = qt(0.95, length(x) - 1) * se,
    skewness = e1071::skewness(x, type = 2), kurtosis = e1071::kurtosis(x, type = 2)
  )
}

described <- function(name, by = NULL) {
  data <- read_data(name)
  groups <- if (is.null(by)) rep(1, nrow(data)) else interaction(data[by], drop = TRUE, lex.order = TRUE)
  measures <- Filter(is.numeric, data[setdiff(names(data), by)])
  samples <- unlist(lapply(measures, split, groups), FALSE)
  list(
    model = model(name, name), options = c(list(level = 0.9), if (length(by)) list(by = by)),
    tidy = lapply(as.data.frame(t(sapply(samples, statistics))), I),
    z = I(unname(Filter(function(z) abs(z) > 2.5, unlist(lapply(samples, scale)))))
  )
}

write_cases("describe", list(
  described("airquality"), described("airquality", "Month"), described("mtcars"),
  described("penguins", c("species", "sex")), described("quine", "Age")
))
