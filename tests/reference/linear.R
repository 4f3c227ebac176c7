# Linear models: coefficients, fit statistics, influence, prediction and robust errors.
source("helpers.R")

models <- list(
  model("trees", "Volume ~ 1"),
  model("trees", "Volume ~ 0 + Girth + Height"),
  model("trees", "sqrt(Volume) ~ log2(Girth) + I(1/Height)"),
  model("trees", "Volume ~ poly(Height, 3) + Girth"),
  model("trees", "Volume ~ poly(Girth, 2, raw = TRUE) + scale(Height)"),
  model("trees", "log(Volume) ~ log(Girth) + offset(log(Height))"),
  model("trees", "Volume ~ Girth + I(3 * Girth - 2) + Height"),
  model("swiss", "Fertility ~ ."),
  model("swiss", "Fertility ~ . - Examination", weights = "1/Education"),
  model("swiss", "Fertility ~ Agriculture * I(Catholic > 50)", subset = "Education < 30"),
  model("swiss", "Fertility ~ poly(Education, 2):Catholic", subset = "Agriculture > 20"),
  model("cabbages", "vitamin_c ~ weight + planting * cultivar"),
  model("cabbages", "vitamin_c ~ planting/weight - 1"),
  model("cabbages", "vitamin_c ~ cultivar:planting"),
  model("cabbages", 'vitamin_c ~ relevel(planting, ref = "d21") + poly(weight, 2) * cultivar'),
  model("toothgrowth", "len ~ supp * factor(dose)", subset = '!(supp == "VC" & dose == 1)'),
  model("toothgrowth", "len ~ 0 + dose + supp", weights = "dose"),
  model("anorexia", "Postwt ~ Treat + offset(Prewt)", weights = "Prewt/80"),
  model("anorexia", "Postwt ~ Prewt * Treat", subset = 'Treat != "CBT"'),
  model("mtcars", "qsec ~ hp + factor(gear)", weights = "carb - 1"),
  model("mtcars", "I(100/mpg) ~ (wt + qsec + factor(vs))^2"),
  model("warpbreaks", "log(breaks) ~ tension + wool %in% tension"),
  model("airquality", "Temp ~ log(Ozone) + Solar.R + factor(Month)"),
  model("airquality", "Wind ~ Temp", weights = "Solar.R", subset = "Ozone < 100"),
  model("penguins", "bill_depth_mm ~ sex * species + scale(body_mass_g)")
)

# With an offset, R² and F are about the response less the offset. R 4.2 counts it as explained.
glance <- function(fit) {
  frame <- model.frame(fit)
  w <- if (is.null(fit$weights)) rep(1, nrow(frame)) else fit$weights
  y <- model.response(frame) - if (is.null(fit$offset)) 0 else fit$offset
  intercept <- attr(terms(fit), "intercept")
  total <- sum(w * (y - intercept * weighted.mean(y, w))^2)
  n <- nobs(fit)
  k <- fit$rank + 1
  df <- fit$rank - intercept
  f <- if (df > 0) (total - deviance(fit)) / df / sigma(fit)^2 else NA
  leverage <- rowSums(qr.Q(fit$qr)[, seq_len(fit$rank), drop = FALSE]^2)
  columns(
    n = n, df_residual = fit$df.residual, sigma = sigma(fit),
    r_squared = 1 - deviance(fit) / total,
    adj_r_squared = 1 - sigma(fit)^2 / (total / (n - intercept)),
    pred_r_squared = 1 - sum(w * (fit$residuals / (1 - leverage))^2) / total,
    statistic = f, p_value = pf(f, df, fit$df.residual, lower.tail = FALSE),
    log_lik = logLik(fit), aic = AIC(fit), aicc = AIC(fit) + 2 * k * (k + 1) / (n - k - 1),
    bic = BIC(fit), deviance = deviance(fit)
  )
}

describe <- function(spec) {
  data <- read_data(spec$data)
  fit <- fit_model(spec, data)
  by_name <- function(values) values[match(names(coef(fit)), names(values))]
  table <- coef(summary(fit))
  tested <- function(column) by_name(setNames(table[, column], rownames(table)))
  limits <- confint(fit, level = 0.9)
  shown <- as.character(round(seq(4, nrow(data), length.out = 5)))
  at_shown <- function(values) replace(values[shown], !shown %in% names(fit$residuals), NA)
  used <- names(fit$residuals)[c(2, 17, 23)]
  predicted <- function(...) suppressWarnings(predict(fit, data[used, ], level = 0.8, ...))
  mean <- predicted(interval = "confidence", se.fit = TRUE)
  single <- predicted(interval = "prediction", weights = 2)
  spread <- function(x) sqrt(diag(cov.wt(cbind(x), c(fit$weights, rep(1, nobs(fit)))[1:nobs(fit)])$cov))
  y <- model.response(model.frame(fit)) - if (is.null(fit$offset)) 0 else fit$offset
  beta <- coef(fit) * spread(model.matrix(fit)) / spread(y)
  list(
    model = spec,
    tidy = columns(
      term = names(coef(fit)), estimate = coef(fit), std_error = tested(2), statistic = tested(3),
      p_value = tested(4), conf_low = limits[, 1], conf_high = limits[, 2],
      std_estimate = replace(beta, names(beta) == "(Intercept)", NA)
    ),
    robust = sapply(paste0("HC", 0:3), simplify = FALSE, function(type) {
      I(unname(by_name(sqrt(diag(sandwich::vcovHC(fit, type))))))
    }),
    glance = glance(fit),
    augment_rows = as.integer(shown) - 1,
    augment = columns(
      .fitted = at_shown(fitted(fit)), .residual = at_shown(residuals(fit)),
      .std_residual = at_shown(rstandard(fit)), .studentized = at_shown(rstudent(fit)),
      .leverage = at_shown(hatvalues(fit)), .cooks_d = at_shown(cooks.distance(fit))
    ),
    predict_rows = as.integer(used) - 1,
    confidence = columns(
      fit = mean$fit[, 1], std_error = mean$se.fit, lower = mean$fit[, 2], upper = mean$fit[, 3]
    ),
    prediction = columns(lower = single[, 2], upper = single[, 3])
  )
}

write_cases("linear", lapply(models, describe))
