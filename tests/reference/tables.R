# Chi-square and Fisher's tests. The tables are made up, or counted from the test data.
source("helpers.R")

# `fisher.test` stops its searches near 1e-4, so the same equations are solved here more closely.
odds_ratio <- function(x, alternative) {
  k <- max(0, x[1] - x[4]):(x[1] + min(x[2], x[3]))
  chances <- function(theta) {
    logs <- dhyper(k, x[1] + x[2], x[3] + x[4], x[1] + x[3], log = TRUE) + theta * (k - x[1])
    proportions(exp(logs - max(logs)))
  }
  root <- function(f) exp(uniroot(f, c(-30, 30), tol = 1e-13)$root)
  tail <- if (alternative == "two.sided") 0.025 else 0.05
  least <- x[1] == min(k)
  most <- x[1] == max(k)
  list(
    estimate = if (least) 0 else if (most) Inf else root(function(t) sum(k * chances(t)) - x[1]),
    conf_low = if (least || alternative == "less") 0
      else root(function(t) sum(chances(t)[k >= x[1]]) - tail),
    conf_high = if (most || alternative == "greater") Inf
      else root(function(t) sum(chances(t)[k <= x[1]]) - tail)
  )
}

named <- function(x) list(formula = paste(x, collapse = " "), table = unname(unclass(x)))

two_by_two <- function(x, alternative) {
  exact <- fisher.test(x, alternative = alternative)
  odds <- odds_ratio(x, alternative)
  stopifnot(isTRUE(all.equal(unname(unlist(odds)), unname(c(exact$estimate, exact$conf.int)), 0.03)))
  chisq <- suppressWarnings(prop.test(x, alternative = alternative))
  list(
    model = named(x), options = list(alternative = alternative),
    fisher = do.call(columns, c(list(p_value = exact$p.value), lapply(odds, pmin, 1e300))),
    chisq = columns(p_value = chisq$p.value)
  )
}

chisq_columns <- function(test) list(
  chisq = columns(statistic = test$statistic, df = test$parameter, p_value = test$p.value),
  cells = columns(
    expected = t(test$expected), residual = t(test$residuals), std_residual = t(test$stdres)
  )
)

any_table <- function(x, correct = TRUE) c(
  list(model = named(x), options = list(correct = correct)),
  chisq_columns(suppressWarnings(chisq.test(x, correct = correct))),
  list(fisher = columns(p_value = fisher.test(x, workspace = 2e7)$p.value))
)

one_way <- function(x, p) c(
  list(model = named(x), options = list(p = p)),
  chisq_columns(suppressWarnings(chisq.test(x, p = p, rescale.p = TRUE)))
)

squares <- lapply(
  list(c(3, 1, 1, 3), c(12, 5, 7, 19), c(0, 6, 9, 2), c(7, 0, 1, 4), c(5, 5, 5, 6), c(1, 0, 0, 1),
       c(2, 40, 900, 3100), c(5200, 4800, 4100, 5900)),
  matrix, 2
)
cars <- read_data("mtcars")
births <- read_data("birthwt")
larger <- list(
  table(cars$cyl, cars$gear), table(cars$carb, cars$am), table(cars$gear, cars$carb),
  table(births$race, births$low), table(births$ftv, births$smoke), matrix(2, 3, 3),
  matrix(c(4, 1, 2, 0, 1, 5, 1, 2, 0, 2, 3, 1, 2, 0, 1, 4), 4)
)
write_cases("tables", c(
  unlist(lapply(c("two.sided", "less", "greater"), function(a) lapply(squares, two_by_two, a)), FALSE),
  lapply(c(squares, larger), any_table),
  lapply(squares[1:3], any_table, correct = FALSE),
  list(one_way(c(88, 35, 27, 10), c(9, 3, 3, 1)), one_way(c(14, 0, 6), c(0.5, 0.2, 0.3)),
       one_way(c(61, 39), c(1, 1)))
))
