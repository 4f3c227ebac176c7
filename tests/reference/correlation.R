# Correlation tests, and matrices with gaps.
source("helpers.R")

p_value <- function(x, y, method, alternative = "two.sided") {
  p <- suppressWarnings(cor.test(x, y, method = method, alternative = alternative))$p.value
  # R's series can fall below the chance of a perfect order, where leanfit stops.
  rows <- complete.cases(x, y)
  by_series <- method == "spearman" && !anyDuplicated(x[rows]) && !anyDuplicated(y[rows])
  if (by_series) max(p, (1 + (alternative == "two.sided")) * exp(-lfactorial(sum(rows)))) else p
}

one_test <- function(x, y, method, alternative) {
  test <- suppressWarnings(cor.test(x, y, method = method, alternative = alternative))
  found <- columns(
    statistic = test$statistic, estimate = test$estimate, p_value = p_value(x, y, method, alternative)
  )
  if (method == "pearson") found <- c(found, columns(conf_low = test$conf.int[1], conf_high = test$conf.int[2]))
  list(options = list(method = method, alternative = alternative), tidy = found)
}

methods <- c("pearson", "spearman", "kendall")

# Made-up pairs on either side of each size at which the p-value changes its method.
made_up <- function(n, step, is_tied = FALSE) {
  x <- seq_len(n)
  y <- rank(rnorm(n) + step * x / n)
  if (is_tied) y <- y %/% 3
  if (is_tied) x <- x %/% 2
  grid <- expand.grid(methods, c("two.sided", "less", "greater"), stringsAsFactors = FALSE)
  list(
    model = list(formula = paste(n, step, is_tied)), x = x, y = y,
    tests = unname(Map(function(m, a) one_test(x, y, m, a), grid[[1]], grid[[2]]))
  )
}

matrix_case <- function(name, method) {
  data <- Filter(is.numeric, read_data(name))
  pairs <- combn(names(data), 2)
  p <- apply(pairs, 2, function(pair) p_value(data[[pair[1]]], data[[pair[2]]], method))
  list(
    model = model(name, name), options = list(method = method),
    tidy = columns(
      n = crossprod(!is.na(data))[t(pairs)], p_value = p, p_holm = p.adjust(p),
      estimate = cor(data, use = "pairwise", method = method)[t(pairs)]
    ),
    covariances = lapply(as.data.frame(cov(data, use = "pairwise")), I)
  )
}

set.seed(1)
write_cases("correlation", c(
  Map(made_up, c(4, 7, 9, 10, 20, 49, 50, 1290, 1291), c(0, 2, -2, 3, 2, -1, 1, 0.2, 0.2)),
  Map(made_up, c(8, 30, 200), c(2, -2, 1), TRUE),
  unlist(lapply(c("airquality", "trees", "swiss"), function(d) lapply(methods, matrix_case, name = d)), FALSE)
))
