# Additive models: fits, effective df, tests, predictions and partial effects, from mgcv.
source("helpers.R")
suppressMessages(library(mgcv))

air <- "Ozone ~ s(Temp) + s(Wind)"
cancers <- "cbind(cases, controls) ~ s(age, k = 5) + alcohol + tobacco"
models <- list(
  model("mcycle", "accel ~ s(times, k = 20)"),
  model("trees", "Volume ~ s(Girth) + Height"),
  model("trees", "Volume ~ s(Girth, Height, k = 12)"),
  model("airquality", "log(Ozone) ~ s(Temp) + s(Wind) + s(Solar.R) + factor(Month)"),
  model("airquality", "log(Ozone) ~ s(Temp, Wind) + s(log(Solar.R), k = 5)"),
  model("airquality", "log(Ozone) ~ s(Temp, Wind, Day, k = 25)"),
  model("airquality", air, weights = "Month - 5", subset = "Day > 2"),
  model("airquality", "Ozone ~ s(Temp) + s(Temp, by = Wind, k = 5) + offset(Day/3)"),
  model("airquality", "Ozone ~ 0 + factor(Month) + s(Wind)"),
  model("penguins", "body_mass_g ~ species + sex + s(bill_depth_mm, by = species, k = 6)"),
  model("airquality", air, link = "log"),
  model("airquality", air, family = "gamma", link = "log"),
  model("airquality", air, family = "gamma", weights = "Month - 4"),
  model("trees", "Volume ~ s(Girth, k = 5) + Height", family = "gamma", link = "identity"),
  model("airquality", air, family = "poisson"),
  model("airquality", air, family = "poisson", link = "sqrt"),
  model("airquality", air, family = "quasipoisson"),
  model("airquality", air, family = "negative_binomial"),
  model("ships", "incidents ~ type + s(year, k = 4) + offset(log(service))", family = "poisson"),
  model("birthwt", "low ~ s(age) + s(lwt) + smoke + race", family = "binomial"),
  model("birthwt", "low ~ s(age) + s(lwt) + ht", family = "binomial", link = "probit"),
  model("birthwt", "low ~ s(age) + s(lwt) + ht", family = "binomial", link = "cloglog"),
  model("penguins", "sex ~ s(body_mass_g) + s(bill_length_mm)", family = "binomial"),
  model("esoph", cancers, family = "binomial"),
  model("esoph", cancers, family = "quasibinomial")
)

family_of <- function(spec) {
  name <- if (is.null(spec$family)) "gaussian" else spec$family
  name <- switch(name, gamma = "Gamma", negative_binomial = "nb", name)
  do.call(name, as.list(c(link = spec$link)))
}

fit_gam <- function(spec) {
  data <- read_data(spec$data)
  data$w <- if (is.null(spec$weights)) 1 else eval(str2lang(spec$weights), data)
  picked <- if (is.null(spec$subset)) TRUE else eval(str2lang(spec$subset), data)
  gam(as.formula(spec$formula), family_of(spec), data[picked & data$w > 0, ], weights = w,
      method = "REML", control = list(epsilon = 1e-10, newton = list(conv.tol = 1e-9)))
}

case_of <- function(spec) {
  fit <- fit_gam(spec)
  told <- summary(fit)
  rows <- as.integer(rownames(fit$model))[round(seq(1, nrow(fit$model), length.out = 12))]
  new <- read_data(spec$data)[rows, ]
  mean <- predict(fit, new, type = "response", se.fit = TRUE)
  parts <- predict(fit, new, type = "terms", se.fit = TRUE)
  first <- rownames(told$s.table)[1]
  list(
    model = spec,
    glance = list(
      n = nrow(fit$model), edf = sum(fit$edf), df_residual = fit$df.residual,
      deviance = deviance(fit), dispersion = fit$sig2
    ),
    # Without an intercept leanfit's shares are uncentred, as those of lm and glm are.
    shares = if (attr(fit$terms, "intercept")) list(deviance_explained = told$dev.expl, adj_r_squared = told$r.sq) else NA,
    theta = if (is.null(fit$family$getTheta)) NA else fit$family$getTheta(TRUE),
    log_lik = as.numeric(logLik(fit)),
    aic_df = sum(fit$edf2),
    ordinary = columns(
      estimate = told$p.table[, 1], std_error = told$p.table[, 2], p_value = told$p.table[, 4]
    ),
    smooths = columns(
      edf = told$s.table[, 1], df = told$s.table[, 2], p_value = told$s.table[, 4]
    ),
    rows = rows - 1,
    predicted = columns(fit = mean$fit, std_error = mean$se.fit),
    first_curve = columns(effect = parts$fit[, first], std_error = parts$se.fit[, first]),
    leverage = I(unname(fit$hat[match(rows, rownames(fit$model))]))
  )
}

write_cases("gam", lapply(models, case_of))
