# The statistics of check(), vif() and boxcox().

source("helpers.R")
suppressMessages({
  library(car)
  library(lmtest)
})

# With the df of each term, and its generalised VIF where it has several columns.
inflation <- function(m) {
  found <- as.matrix(suppressMessages(vif(m)))
  columns(term = rownames(found), df = if (ncol(found) > 1) found[, 2] else found^0, vif = found[, 1])
}

# The peak and the 95% limits of the profile, from the likelihood of each transformed fit.
power_of <- function(m) {
  y <- model.response(model.frame(m))
  x <- model.matrix(m)
  w <- if (is.null(weights(m))) rep(1, length(y)) else na.omit(weights(m))
  at <- function(p) c(logLik(lm(bcPower(y, p) ~ 0 + x, weights = w))) + (p - 1) * sum(log(y))
  peak <- optimize(at, c(-3, 3), maximum = TRUE, tol = 1e-9)
  gap <- function(p) at(p) - peak$objective + qchisq(0.95, 1) / 2
  end <- function(far) if (gap(far) > 0) NA else uniroot(gap, c(peak$maximum, far), tol = 1e-10)$root
  list(
    power = peak$maximum, conf_low = end(-3), conf_high = end(3),
    statistic = 2 * (peak$objective - at(1)), at_log = at(0)
  )
}

linear <- function(spec, order = NULL) {
  m <- fit_model(spec)
  m$na.action <- NULL
  root <- if (is.null(weights(m))) 1 else sqrt(weights(m))
  e <- resid(m) * root
  x <- model.matrix(m)
  f <- fitted(m)
  y <- model.response(model.frame(m))
  pair <- function(test) c(test$statistic, test$p.value)
  if (is.null(weights(m))) {
    spread <- if (attr(terms(m), "intercept")) pair(bptest(m))
    curve <- pair(resettest(m))
  } else {
    # leanfit regresses the squares of the weighted residuals on the plain predictors.
    statistic <- length(e) * summary(lm(e^2 ~ x))$r.squared
    spread <- c(statistic, pchisq(statistic, ncol(x) - 1, lower.tail = FALSE))
    wider <- lm(y ~ 0 + x + I(f^2) + I(f^3), weights = root^2)
    curve <- unlist(anova(lm(y ~ 0 + x, weights = root^2), wider)[2, 5:6])
  }
  places <- if (!is.null(order)) read_data(spec$data)[as.integer(names(e)), order]
  serial <- dwtest(I(y * root) ~ 0 + I(x * root), places, "two.sided", exact = FALSE)
  worst <- outlierTest(m, cutoff = Inf, n.max = 1)
  checks <- list(
    normality = pair(shapiro.test(e)), equal_variance = spread, linearity = curve,
    independence = pair(serial), outliers = c(worst$rstudent, min(worst$bonf.p, 1, na.rm = TRUE)),
    leverage = c(max(hatvalues(m)), NA), influence = c(max(cooks.distance(m)), NA)
  )
  has_vif <- length(labels(terms(m))) > 1 && attr(terms(m), "intercept")
  Filter(length, list(
    model = spec, order = order, checks = lapply(Filter(length, checks), unname),
    vif = if (has_vif) inflation(m), boxcox = if (all(y > 0)) power_of(m)
  ))
}

generalised <- function(spec) {
  d <- read_data(spec$data)
  m <- glm(as.formula(spec$formula), spec$family, d, control = list(epsilon = 1e-14))
  checks <- list(leverage = c(max(hatvalues(m)), NA))
  if (spec$family == "binomial") {
    d$eta <- m$linear.predictors
    rao <- anova(m, update(m, . ~ . + I(eta^2) + I(eta^3), data = d, family = binomial), test = "Rao")
    checks$linearity <- c(rao$Rao[2], rao[2, "Pr(>Chi)"])
    checks$influence <- c(max(cooks.distance(m)), NA)
  }
  list(model = spec, checks = checks, vif = inflation(m))
}

write_cases("checks", list(
  linear(model("trees", "Volume ~ Girth + Height")),
  linear(model("trees", "Volume ~ 0 + Girth + Height")),
  linear(model("cement", "y ~ x1 + x2 + x3 + x4")),
  linear(model("swiss", "Fertility ~ Agriculture + Education + Catholic"), order = "Catholic"),
  linear(model("mtcars", "mpg ~ wt * hp + factor(cyl)")),
  linear(model("mtcars", "mpg ~ poly(disp, 2) + qsec", weights = "1 / wt")),
  linear(model("mtcars", "hp ~ disp", subset = "cyl == 4")),
  linear(model("airquality", "Ozone ~ Solar.R + Wind + Temp")),
  linear(model("penguins", "body_mass_g ~ species * sex + flipper_length_mm")),
  linear(model("quine", "Days ~ Eth + Sex + Age + Lrn")),
  generalised(model("birthwt", "low ~ age + lwt + factor(race) + smoke", family = "binomial")),
  generalised(model("quine", "Days ~ Eth + Sex + Age + Lrn", family = "poisson"))
))
