# The numbers behind the figures of a fit: residual panels, added variables, and fitted lines.
source("helpers.R")

# `across` is the variable on the x axis. The others are held at the values given.
case <- function(spec, across, ...) {
  data <- read_data(spec$data)
  fit <- if (is.null(spec$family)) fit_model(spec) else
    glm(as.formula(spec$formula), spec$family, data, control = list(epsilon = 1e-14, maxit = 50))
  used <- function(values) values[!is.na(values)]
  rows <- data[rownames(model.frame(fit)), ]
  ends <- data.frame(setNames(list(range(rows[[across]])), across), ...)
  link <- predict(fit, ends, se.fit = TRUE)
  reach <- if (is.null(spec$family)) qt(0.95, fit$df.residual) else qnorm(0.95)
  line <- lapply(c(0, -1, 1), function(side) family(fit)$linkinv(link$fit + side * reach * link$se.fit))

  # The weighted residuals of the first column on all the others.
  x <- model.matrix(fit)
  weights <- if (is.null(fit$weights)) rep(1, nrow(x)) else fit$weights
  own <- sqrt(weights) * lm.wfit(x[, -2, drop = FALSE], x[, 2], weights)$residuals
  pearson <- used(if (is.null(spec$family)) rstandard(fit) else rstandard(fit, type = "pearson"))
  list(
    model = spec, across = across,
    line = columns(fit = line[[1]], lower = line[[2]], upper = line[[3]]),
    rows = columns(
      leverage = hat(fit$qr), pearson = pearson, cooks_d = used(cooks.distance(fit)),
      quantile = sort(qqnorm(pearson, plot.it = FALSE)$x), own = own,
      added = coef(fit)[2] * own + used(residuals(fit, "pearson"))
    )
  )
}

cases <- list(
  case(model("trees", "Volume ~ Girth"), "Girth"),
  case(model("trees", "log(Volume) ~ log(Girth) + offset(log(Height))"), "Girth", Height = 76),
  case(model("trees", "Volume ~ poly(Girth, 2) + Height", weights = "1/Girth"), "Girth", Height = 76),
  case(model("airquality", "Ozone ~ Temp + Wind", subset = "Month == 7"), "Temp", Wind = 7.4),
  case(model("mtcars", "am ~ wt + hp", family = "binomial"), "wt", hp = 123),
  case(model("mtcars", "carb ~ hp + offset(log(cyl))", family = "poisson"), "hp", cyl = 6),
  case(model("esoph", "cbind(cases, controls) ~ age", family = "binomial"), "age")
)
write_cases("figures", cases)
