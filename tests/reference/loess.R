# Local regression: fitted values, errors and degrees of freedom.
source("helpers.R")

models <- list(
  model("mcycle", "accel ~ times"),
  model("mcycle", "accel ~ times", span = 0.3),
  model("mcycle", "accel ~ times", span = 0.4, degree = 1),
  model("mcycle", "accel ~ times", span = 0.3, robust = TRUE),
  model("trees", "Volume ~ Girth", span = 1.5),
  model("airquality", "Ozone ~ Temp", weights = "Month - 4", subset = "Day > 2"),
  model("airquality", "log(Ozone) ~ Temp + Wind"),
  model("airquality", "Ozone ~ Temp + Wind + Solar.R", span = 0.9, degree = 1),
  model("penguins", "body_mass_g ~ flipper_length_mm + bill_depth_mm", span = 0.5, robust = TRUE)
)

# R's residual df leave the weights out. These make the residual variance unbiased.
weighted_df <- function(fit) {
  left <- apply(diag(fit$n), 2, function(y) residuals(loess(y ~ fit$x, weights = fit$weights)))
  sum(left^2 * outer(fit$weights, 1 / fit$weights))
}

case_of <- function(spec) {
  data <- read_data(spec$data)
  data$w <- if (is.null(spec$weights)) 1 else eval(str2lang(spec$weights), data)
  picked <- if (is.null(spec$subset)) data else data[eval(str2lang(spec$subset), data), ]
  fit <- do.call(loess, c(
    list(as.formula(spec$formula), picked, weights = picked$w, statistics = "exact"),
    spec[intersect(names(spec), c("span", "degree"))],
    family = if (is.null(spec$robust)) "gaussian" else "symmetric"
  ))
  rows <- as.integer(rownames(fit$x))[round(seq(1, fit$n, length.out = 12))]
  mean <- predict(fit, data[rows, ], se = TRUE)
  df <- if (is.null(spec$weights)) fit$one.delta else weighted_df(fit)
  factor <- sqrt(fit$one.delta / df)
  list(
    model = spec,
    glance = list(n = fit$n, sigma = fit$s * factor, df_residual = df),
    rows = rows - 1,
    predicted = columns(fit = mean$fit, std_error = mean$se.fit * factor)
  )
}

write_cases("loess", lapply(models, case_of))
