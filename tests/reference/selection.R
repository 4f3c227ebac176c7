# Simplification by deletion tests, each step from drop1(), and the models that bound the result.
source("helpers.R")

simplify <- function(spec, alpha = 0.05, keep = character()) {
  full <- fit_model(spec)
  data <- read_data(spec$data)[names(full$residuals), ]
  refit <- function(chosen) {
    spec$formula <- deparse1(reformulate(c("1", chosen), formula(full)[[2]]))
    fit_model(spec, data)
  }
  fit <- full
  dropped <- p_values <- NA
  deviances <- deviance(fit)
  while (length(open <- setdiff(drop.scope(fit), keep))) {
    p <- drop1(fit, open, test = "F")[open, "Pr(>F)"]
    if (all(p <= alpha)) break
    first <- order(p <= alpha, -lengths(strsplit(open, ":")), -p)[1]
    fit <- refit(setdiff(labels(terms(fit)), open[first]))
    dropped <- c(dropped, open[first])
    p_values <- c(p_values, p[first])
    deviances <- c(deviances, deviance(fit))
  }
  bounds <- list(full, fit, refit(character()))
  aic <- sapply(bounds, AIC)
  support <- exp((min(aic) - aic) / 2)
  list(
    model = spec,
    options = list(alpha = alpha, keep = I(keep)),
    steps = columns(term = dropped, p_value = p_values, deviance = deviances),
    bounds = columns(
      df = sapply(bounds, function(each) attr(logLik(each), "df")),
      log_lik = sapply(bounds, logLik), aic = aic, delta_aic = aic - min(aic),
      weight = support / sum(support), bic = sapply(bounds, BIC),
      adj_r_squared = sapply(bounds, function(each) summary(each)$adj.r.squared)
    )
  )
}

write_cases("selection", list(
  simplify(model("airquality", "Ozone ~ Solar.R * Wind * Temp")),
  simplify(model("airquality", "Ozone ~ Solar.R * Wind * Temp"), alpha = 0.001),
  simplify(model("cabbages", "vitamin_c ~ cultivar * planting * weight")),
  simplify(model("penguins", "body_mass_g ~ species * sex * flipper_length_mm + island")),
  simplify(model("mtcars", "mpg ~ wt * hp + drat + qsec + am", weights = "carb")),
  simplify(model("mtcars", "mpg ~ ."), keep = "drat")
))
