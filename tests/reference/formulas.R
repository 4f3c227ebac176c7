# The terms of formulas, and the names and order of their columns.
source("helpers.R")

formulas <- c(
  "1", "0 + a", "x + a - 1", "a + 0 + 1", "a - 0", "-1 + a:b", "x - (1 + a) + b", "b:a + a",
  "a:b:x + x + b:a", "a * b * x - a:b:x", "(a + b + x)^2", "(x + b + a)^3 - b", "(a + x:b)^2",
  "a/b", "a/b/x", "(a + b)/x", "a/(b + x)", "a/b * x", "b %in% a", "(x + b) %in% (a + z)",
  "a + b %in% a:x", "x:a + x:b", "x + x:a + x:b", "0 + x:a + b", "0 + x + x:a", "a:x + a:b",
  "x:z + a:x", "a:a + x:x", "a * b - a", "(a + b):(x + z)", "(1 + a):b", "a + b - a + a", "-a + b",
  "a * (b + x) - (a:x + z)", "a:poly(x, 2)", "poly(x, 2) * b", "I(x^2) + x:b + log(z)"
)
changes <- list(
  c("a * z", ". ~ . - a"), c("x:a", ". ~ . + a"), c("a:b + b", ". ~ . - b"), c("a + x", ". ~ .^2"),
  c("a + x - 1", ". ~ . + b"), c("a + x - 1", ". ~ b"), c("0 + a", "~ . + 1"), c("a + b", "~ x:."),
  c("a + x", ". ~ ./b"), c("a + offset(z)", "log(.) ~ . + x")
)

data <- with(read_data("cabbages"), data.frame(
  y = vitamin_c, a = planting, b = cultivar, x = weight, z = seq_along(weight) %% 7 + 1
))
case <- function(right, change = NULL) {
  spec <- model("cabbages", paste("y ~", right))
  formula <- as.formula(spec$formula)
  if (!is.null(change)) formula <- update(formula, change)
  list(
    model = spec, options = if (is.null(change)) setNames(list(), character()) else list(change = change),
    terms = I(labels(terms(formula))), estimate = as.list(coef(lm(formula, data)))
  )
}
write_cases("formulas", c(lapply(formulas, case), lapply(changes, function(pair) case(pair[1], pair[2]))))
