# Generalised linear models: coefficients, intervals, influence, prediction, tests and searches.
source("helpers.R")

cancers <- "cbind(cases, controls) ~ age + alcohol + tobacco"
damage <- "incidents ~ type + factor(year) + period + offset(log(service))"
models <- list(
  model("birthwt", "low ~ age + lwt + race + smoke + ht + ftv", family = "binomial"),
  model("birthwt", "low ~ lwt + race * smoke", family = "binomial", link = "probit"),
  model("birthwt", "I(bwt < 3000) ~ age + race + ui", family = "binomial", link = "cloglog"),
  model("birthwt", "low ~ age + smoke + ui", family = "binomial", link = "cauchit"),
  model("birthwt", "low ~ smoke + ftv", family = "binomial", link = "log"),
  model("birthwt", "low ~ 0 + race + lwt", family = "binomial", weights = "ftv"),
  model("birthwt", "low ~ ht + I(2 * ht) + lwt + offset(age/50)", family = "binomial"),
  model("penguins", "sex ~ body_mass_g + bill_depth_mm + island", family = "binomial"),
  model("esoph", cancers, family = "binomial"),
  model("esoph", cancers, family = "binomial", weights = "age/10"),
  model("esoph", cancers, family = "quasibinomial", link = "probit"),
  model("esoph", "I(cases/(cases + controls)) ~ age + alcohol", family = "binomial",
        weights = "cases + controls"),
  model("ships", damage, family = "poisson"),
  model("ships", damage, family = "quasipoisson"),
  model("warpbreaks", "breaks ~ wool * tension", family = "poisson", link = "identity"),
  model("warpbreaks", "breaks ~ wool + tension", family = "poisson", link = "sqrt"),
  model("airquality", "Ozone ~ 0 + Temp + Wind", family = "poisson", weights = "Month - 4"),
  model("quine", "Days ~ Eth + Sex + Age + Lrn", family = "negative_binomial"),
  model("quine", "Days ~ Eth + Age * Lrn", family = "negative_binomial", link = "sqrt"),
  model("warpbreaks", "breaks ~ wool + tension", family = "negative_binomial", link = "identity"),
  model("airquality", "Ozone ~ Wind + Day + offset(log(Temp))", family = "negative_binomial",
        weights = "Month - 4"),
  model("trees", "Volume ~ log(Girth) + Height", family = "gamma"),
  model("airquality", "Ozone ~ Temp + Wind + Day", family = "gamma", link = "log",
        weights = "Solar.R/100"),
  model("mtcars", "mpg ~ wt + hp + qsec", family = "gamma", link = "identity"),
  model("mtcars", "mpg ~ wt + factor(cyl) + drat", family = "gaussian", weights = "carb"),
  model("trees", "Volume ~ log(Girth) + offset(log(Height))", family = "gaussian", link = "log"),
  model("mtcars", "mpg ~ wt + hp + gear", family = "gaussian", link = "inverse")
)

# R also takes its tolerance for aliasing from this, so it cannot be much smaller.
control <- glm.control(epsilon = 1e-10, maxit = 200)
families <- list(
  gaussian = gaussian, binomial = binomial, poisson = poisson, gamma = Gamma,
  quasibinomial = quasibinomial, quasipoisson = quasipoisson
)

# The rows that the model uses, with their weights in `w`. Those of weight zero are left out.
rows_of <- function(spec) {
  data <- read_data(spec$data)
  data$w <- if (is.null(spec$weights)) 1 else eval(str2lang(spec$weights), data)
  data[complete.cases(data[c(all.vars(as.formula(spec$formula)), "w")]) & data$w > 0, ]
}

# Restarted, because R stops early, and its errors use the weights from before its last step.
fit_glm <- function(spec, formula = as.formula(spec$formula)) {
  fit_from <- function(eta) {
    given <- list(formula, data = rows_of(spec), weights = quote(w), etastart = eta)
    link <- as.list(spec$link)
    if (spec$family == "negative_binomial") {
      do.call(MASS::glm.nb, c(given, link = link, list(control = glm.control(1e-11, 200))))
    } else {
      family <- do.call(families[[spec$family]], link)
      do.call(glm, c(given, list(family = family, control = control)))
    }
  }
  fit <- suppressWarnings(fit_from(NULL))
  for (again in 1:6) fit <- suppressWarnings(fit_from(fit$linear.predictors))
  fit
}

is_known <- function(spec) spec$family %in% c("binomial", "poisson", "negative_binomial")

# Each end is a root of the profile deviance. R's `confint` only interpolates it.
profile_ends <- function(fit, level) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  offset <- if (is.null(fit$offset)) 0 else fit$offset
  target <- deviance(fit) + summary(fit)$dispersion * qchisq(level, 1)
  end <- function(name, side) {
    if (is.na(coef(fit)[name])) return(NA)
    free <- setdiff(colnames(x), name)
    value <- function(z) coef(fit)[name] + side * z * sqrt(vcov(fit)[name, name])
    rise <- function(z) {
      start <- coef(fit)[free] + side * z * vcov(fit)[free, name] / sqrt(vcov(fit)[name, name])
      suppressWarnings(glm.fit(
        x[, free, drop = FALSE], fit$y, fit$prior.weights, start = start, family = fit$family,
        offset = offset + value(z) * x[, name], control = control
      ))$deviance - target
    }
    value(uniroot(rise, c(1, 2), extendInt = "upX", tol = 1e-10)$root)
  }
  names <- names(coef(fit))
  columns(conf_low = sapply(names, end, -1), conf_high = sapply(names, end, 1))
}

# Where the dispersion is estimated, Wald intervals use t, as the tests beside them do.
critical <- function(spec, fit, level) {
  qt((1 + level) / 2, if (is_known(spec)) Inf else df.residual(fit))
}

tidy <- function(spec, fit) {
  table <- coef(summary(fit))[match(names(coef(fit)), rownames(coef(summary(fit)))), ]
  margin <- critical(spec, fit, 0.9) * table[, 2]
  columns(
    term = names(coef(fit)), estimate = table[, 1], std_error = table[, 2], statistic = table[, 3],
    p_value = table[, 4], conf_low = table[, 1] - margin, conf_high = table[, 1] + margin
  )
}

predicted <- function(spec, fit, rows) {
  at <- function(type) suppressWarnings(predict(fit, rows_of(spec)[rows, ], type = type, se.fit = TRUE))
  link <- at("link")
  response <- at("response")
  ends <- link$fit + outer(critical(spec, fit, 0.8) * link$se.fit, c(-1, 1))
  means <- apply(ends, 1, function(pair) sort(fit$family$linkinv(pair)))
  list(
    link = columns(fit = link$fit, std_error = link$se.fit, lower = ends[, 1], upper = ends[, 2]),
    response = columns(
      fit = response$fit, std_error = response$se.fit, lower = means[1, ], upper = means[2, ]
    )
  )
}

# A negative binomial submodel estimates its own theta. R's `anova` and `drop1` hold it fixed.
term_tests <- function(spec, fit) {
  if (spec$family == "negative_binomial") {
    labels <- labels(terms(fit))
    without <- function(gone) {
      fit_glm(spec, update(formula(fit), paste(c(". ~ .", gone), collapse = " - ")))
    }
    nested <- c(lapply(seq_along(labels), function(i) without(labels[i:length(labels)])), list(fit))
    dropped <- lapply(drop.scope(fit), without)
    return(list(
      anova = columns(deviance = 2 * diff(sapply(nested, logLik))),
      drop1 = columns(
        aic = sapply(dropped, AIC), statistic = 2 * (c(logLik(fit)) - sapply(dropped, logLik))
      )
    ))
  }
  test <- if (is_known(spec)) "Chisq" else "F"
  sequential <- subset(suppressWarnings(anova(fit, test = test))[-1, ], Df > 0)
  single <- suppressWarnings(drop1(fit, test = test))[-1, ]
  list(
    anova = columns(
      df = sequential$Df, deviance = sequential$Deviance, p_value = sequential[[ncol(sequential)]]
    ),
    drop1 = columns(df = single$Df, deviance = single$Deviance, p_value = single[[ncol(single)]])
  )
}

describe <- function(spec) {
  fit <- fit_glm(spec)
  rows <- c(2, 11, 23)
  kinds <- c("HC0", "HC1", "HC3")
  glance <- columns(
    n = nobs(fit), df_residual = df.residual(fit), deviance = deviance(fit),
    null_deviance = fit$null.deviance, dispersion = summary(fit)$dispersion,
    log_lik = logLik(fit), aic = AIC(fit), bic = BIC(fit)
  )
  glance$theta <- if (!is.null(fit$theta)) I(fit$theta)
  c(term_tests(spec, fit), list(
    model = spec, options = spec[intersect(c("family", "link"), names(spec))],
    tidy = tidy(spec, fit), profile = profile_ends(fit, 0.9), glance = glance,
    robust = sapply(kinds, function(kind) {
      I(unname(sqrt(diag(sandwich::vcovHC(fit, kind)))[names(coef(fit))]))
    }, simplify = FALSE),
    rows = as.integer(rownames(rows_of(spec))[rows]) - 1,
    augment = columns(
      .fitted = fitted(fit)[rows], .linear = fit$linear.predictors[rows],
      .residual = residuals(fit)[rows], .pearson_residual = residuals(fit, "pearson")[rows],
      .std_residual = rstandard(fit)[rows], .leverage = hatvalues(fit)[rows],
      .cooks_d = cooks.distance(fit)[rows]
    ),
    # R scales these by a deletion estimate of sigma in the negative binomial too.
    studentized = if (is.null(fit$theta)) I(unname(rstudent(fit)[rows])) else NA,
    predict = predicted(spec, fit, rows)
  ))
}

write_cases("glm", lapply(models, describe))

searches <- list(
  model("birthwt", "low ~ age + lwt + race * smoke + ptl + ht + ui + ftv", family = "binomial"),
  model("birthwt", "low ~ (age + lwt + smoke + ui)^2", family = "binomial", link = "cloglog"),
  model("esoph", "cbind(cases, controls) ~ age * (alcohol + tobacco)", family = "binomial"),
  model("ships", "incidents ~ (type + year) * period + offset(log(service))", family = "poisson"),
  model("mtcars", "mpg ~ wt + hp + qsec + drat + disp + factor(cyl)", family = "gaussian",
        link = "log")
)

search <- function(spec, direction, criterion) {
  fit <- fit_glm(spec)
  empty <- update(formula(fit), paste(c(". ~ .", labels(terms(fit))), collapse = " - "))
  start <- if (direction == "backward") fit else fit_glm(spec, empty)
  start$call$etastart <- NULL
  k <- if (criterion == "aic") 2 else log(nobs(fit))
  path <- step(start, list(upper = formula(fit)), direction = direction, k = k, trace = 0)$anova
  # `step` does not charge the dispersion at the rate that `BIC` does.
  uncounted <- if (is_known(spec)) 0 else k - 2
  list(
    model = spec, options = list(direction = direction, criterion = criterion),
    moves = I(as.character(path$Step[-1])), scores = I(path$AIC + uncounted)
  )
}

write_cases("glm_stepwise", c(
  lapply(searches, search, "backward", "aic"), lapply(searches, search, "both", "aic"),
  lapply(searches, search, "forward", "bic")
))
