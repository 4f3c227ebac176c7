# Type II and III tables, error strata, sphericity and pairwise comparisons. Needs car and emmeans.
source("helpers.R")
suppressMessages({ library(car); library(emmeans) })
emm_options(msg.interaction = FALSE, msg.nesting = FALSE)

case <- function(verb, spec, expect, ...) list(model = spec, options = list(verb = verb, ...), expect = expect)
summed <- function(work) {
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(old))
  work
}

typed <- function(spec, type) {
  a <- summed(Anova(fit_model(spec), type = type))
  a <- a[rownames(a) != "(Intercept)" & a$Df > 0, ]
  case("anova", spec, columns(term = rownames(a), df = a$Df, sum_sq = a$`Sum Sq`, p_value = a$`Pr(>F)`), type = type)
}

generalised <- function(spec, type) {
  fit <- summed(glm(as.formula(spec$formula), spec$family, read_data(spec$data), control = list(epsilon = 1e-13)))
  a <- Anova(fit, type = type, test.statistic = if (startsWith(spec$family, "quasi")) "F" else "LR")
  a <- a[rownames(a) != "Residuals", ]
  case("anova", spec, columns(term = rownames(a), df = a$Df, deviance = a[[1]], p_value = a[[ncol(a)]]), type = type)
}

# In leanfit every variable in Error() is a factor.
coded <- function(spec) {
  data <- read_data(spec$data)
  if (!is.null(spec$subset)) data <- droplevels(data[eval(str2lang(spec$subset), data), ])
  for (name in intersect(c("subject", "block"), names(data))) data[[name]] <- factor(data[[name]])
  data
}

strata <- function(spec) {
  parts <- lapply(summary(suppressWarnings(aov(as.formula(spec$formula), coded(spec)))), `[[`, 1)
  column <- function(name) unlist(lapply(parts, function(a) if (is.null(a[[name]])) rep(NA, nrow(a)) else a[[name]]))
  case("aov", spec, columns(
    term = trimws(unlist(lapply(parts, rownames))), df = column("Df"), sum_sq = column("Sum Sq"), p_value = column("Pr(>F)")
  ))
}

# The same design as a multivariate model, which is how car gives the corrections.
repeated <- function(type) {
  within <- expand.grid(hour = factor(1:5), phase = factor(c("pre", "post", "fup")))
  wide <- as.matrix(OBrienKaiser[, -(1:2)])
  fit <- summed(lm(wide ~ treatment * gender, droplevels(transform(OBrienKaiser, treatment = factor(treatment), gender = factor(gender)))))
  s <- suppressWarnings(summary(Anova(fit, idata = within, idesign = ~ phase * hour, type = type), multivariate = FALSE))
  tests <- s$univariate.tests[-1, ]
  at <- function(table, column) unclass(table)[, column][rownames(tests)]
  spec <- model("obrien_kaiser", "score ~ treatment * gender * phase * hour + Error(subject/(phase * hour))")
  case("repeated", spec, columns(
    term = sub("hour", "factor(hour)", rownames(tests)), sum_sq = tests[, "Sum Sq"], p_value = tests[, "Pr(>F)"],
    mauchly_w = at(s$sphericity.tests, 1), epsilon = at(s$pval.adjustments, 1), p_value_gg = at(s$pval.adjustments, 2)
  ), type = type)
}

mauchly <- function() {
  wide <- unstack(subset(read_data("obrien_kaiser"), phase == "pre"), score ~ hour)
  test <- mauchly.test(lm(as.matrix(wide) ~ 1), X = ~1)
  spec <- model("obrien_kaiser", "score ~ factor(hour) + Error(subject)", subset = 'phase == "pre"')
  case("mauchly", spec, columns(mauchly_w = test$statistic, mauchly_p = test$p.value))
}

# emmeans takes the earlier level less the later, and leanfit the later less the earlier.
compared <- function(spec, term) {
  has_strata <- grepl("Error", spec$formula)
  fit <- if (has_strata) summed(do.call(aov, list(as.formula(spec$formula), coded(spec)))) else fit_model(spec)
  grid <- summed(emmeans(fit, strsplit(term, ":")[[1]], data = coded(spec)))
  found <- summary(pairs(grid, adjust = "none"))
  k <- sum(!is.na(summary(grid)$emmean))
  case("tukey", spec, columns(
    estimate = -found$estimate, std_error = found$SE, conf_low = -found$estimate - qtukey(0.95, k, found$df) / sqrt(2) * found$SE,
    p_value = ptukey(abs(found$t.ratio) * sqrt(2), k, found$df, lower.tail = FALSE)
  ), term = term)
}

unequal <- function(spec) {
  groups <- with(list(f = model.frame(as.formula(spec$formula), read_data(spec$data))), split(f[[1]], f[[2]]))
  tests <- combn(groups, 2, function(pair) t.test(pair[[2]], pair[[1]]), simplify = FALSE)
  t <- sapply(tests, `[[`, "statistic"); df <- sapply(tests, `[[`, "parameter")
  case("games_howell", spec, columns(statistic = t, df = df, p_value = ptukey(abs(t) * sqrt(2), length(groups), df, lower.tail = FALSE)))
}

unbalanced <- list(
  model("quine", "Days ~ Eth * Sex * Age"),
  model("mtcars", "mpg ~ wt * factor(cyl) + hp"),
  model("birthwt", "bwt ~ race * factor(smoke)", weights = "lwt"),
  model("quine", "Days ~ Eth / Age + Sex"),
  model("trees", "Volume ~ Girth * Height")
)
counts <- lapply(c("poisson", "quasipoisson"), function(family) model("quine", "Days ~ Eth * Age + Sex", family = family))
gap <- model("warpbreaks", "breaks ~ wool * tension", subset = 'wool != "A" | tension != "H"')

write_cases("aov", c(
  lapply(unbalanced, typed, 2), lapply(unbalanced, typed, 3), list(typed(gap, 2)),
  lapply(counts, generalised, 2), lapply(counts, generalised, 3),
  lapply(list(
    model("oats", "Y ~ N * V + Error(B/V)"),
    model("oats", "Y ~ N + V + Error(B/(N + V))"),
    model("npk", "yield ~ factor(N) * factor(P) * factor(K) + Error(block)"),
    model("co2", "uptake ~ Type * Treatment * factor(conc) + Error(Plant)"),
    model("co2", "uptake ~ Type * log(conc) + Error(Plant)", subset = "uptake > 12"),
    model("oats", "Y ~ N + V + Error(B)", subset = "Y > 95")
  ), strata),
  list(
    repeated(2), repeated(3), mauchly(),
    compared(model("quine", "Days ~ Eth * Age + Sex"), "Age"),
    compared(model("warpbreaks", "breaks ~ wool * tension"), "wool:tension"),
    compared(model("birthwt", "bwt ~ race * log(lwt) + poly(age, 2)"), "race"),
    compared(model("birthwt", "bwt ~ 0 + race + age", weights = "lwt"), "race"),
    compared(model("co2", "uptake ~ Type / Plant"), "Type"),
    compared(model("quine", "Days ~ Age"), "Age"),
    compared(gap, "tension"),
    compared(model("oats", "Y ~ N * V + Error(B/V)"), "V"),
    compared(model("oats", "Y ~ N * V + Error(B/V)"), "N"),
    compared(model("oats", "Y ~ N * V + Error(B/V)"), "N:V"),
    unequal(model("quine", "Days ~ Age"))
  )
))
