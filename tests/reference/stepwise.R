# Stepwise paths. R's step() knows only AIC and BIC, so a plain search that refits every candidate
# gives the paths, and is itself checked against step() where that applies.
source("helpers.R")

key <- function(labels) vapply(strsplit(labels, ":"), function(v) paste(sort(v), collapse = ":"), "")

search <- function(spec, direction, criterion, keep = character(), start = NULL,
                   max_terms = Inf, min_gain = 0, alpha_enter = 0.05, alpha_remove = 0.1) {
  data <- read_data(spec$data)
  full <- fit_model(spec, data)
  data <- data[names(full$residuals), ]
  labels <- labels(terms(full))
  fit_of <- function(chosen) {
    spec$formula <- deparse1(reformulate(c("1", labels[labels %in% chosen]), formula(full)[[2]]))
    fit_model(spec, data)
  }
  cost <- function(fit) {
    k <- fit$rank + 1
    switch(criterion,
      aic = AIC(fit), bic = BIC(fit), aicc = AIC(fit) + 2 * k * (k + 1) / (nobs(fit) - k - 1),
      cp = deviance(fit) / sigma(full)^2 - nobs(fit) + 2 * fit$rank,
      adj_r_squared = -summary(fit)$adj.r.squared
    )
  }
  own <- function(found) labels[key(labels) %in% key(as.character(found))]
  chosen <- union(keep, if (is.null(start) && direction == "backward") labels else start)
  moves <- NA_character_
  actions <- "start"
  fits <- list(fit_of(chosen))
  repeat {
    fit <- fits[[length(fits)]]
    drops <- if (direction != "forward" && length(chosen)) setdiff(own(drop.scope(fit)), keep)
    adds <- if (direction != "backward" && length(chosen) < max_terms) own(add.scope(fit, terms(full)))
    toggled <- function(term) if (term %in% chosen) setdiff(chosen, term) else c(chosen, term)
    each <- function(terms, measure) vapply(terms, function(t) measure(fit_of(toggled(t))), 0)
    is_over <- length(chosen) > max_terms
    if (criterion == "p_value") {
      p_value <- function(other) anova(fit, other)$`Pr(>F)`[2]
      leaving <- each(drops, p_value)
      entering <- each(adds, p_value)
      move <- c(
        names(which.max(leaving[is_over | leaving > alpha_remove])),
        names(which.min(entering[entering < alpha_enter]))
      )
    } else {
      gains <- cost(fit) - each(c(drops, adds), cost)
      move <- names(which.max(gains[is_over | gains > min_gain]))
    }
    if (!length(move)) break
    actions <- c(actions, if (move[1] %in% chosen) "drop" else "add")
    moves <- c(moves, move[1])
    chosen <- toggled(move[1])
    fits <- c(fits, list(fit_of(chosen)))
  }
  if (criterion %in% c("aic", "bic") && is.infinite(max_terms) && !min_gain) {
    scope <- list(lower = reformulate(c("1", keep)), upper = formula(terms(full)))
    k <- if (criterion == "aic") 2 else log(nobs(full))
    stepped <- step(fits[[1]], scope, direction = direction, k = k, trace = 0)
    stopifnot(setequal(own(labels(terms(stepped))), chosen))
  }
  list(
    terms = I(labels[labels %in% chosen]),
    steps = columns(
      action = actions, term = moves, deviance = sapply(fits, deviance), aic = sapply(fits, AIC)
    )
  )
}

case <- function(spec, ...) c(list(model = spec, options = list(...)), search(spec, ...))

swiss <- model("swiss", "Fertility ~ .")
cars <- model("mtcars", "qsec ~ mpg + factor(cyl) + disp + hp + drat + wt + vs + am + carb")
cabbages <- model("cabbages", "vitamin_c ~ weight * cultivar * planting", weights = "weight")
air <- model("airquality", "log(Ozone) ~ (Solar.R + Wind + Temp)^2 + factor(Month) + Day")

cases <- list()
for (direction in c("backward", "forward", "both")) {
  for (criterion in c("aic", "aicc", "bic", "cp", "adj_r_squared", "p_value")) {
    cases <- c(cases, lapply(list(cars, cabbages, air), case, direction = direction, criterion = criterion))
  }
  cases <- c(cases, list(
    case(cars, direction = direction, criterion = "bic", keep = I(c("drat", "mpg"))),
    case(cars, direction = direction, criterion = "aic", start = I(c("mpg", "hp", "drat", "am"))),
    case(cars, direction = direction, criterion = "aic", min_gain = 3),
    case(swiss, direction = direction, criterion = "adj_r_squared", min_gain = 0.06),
    case(swiss, direction = direction, criterion = "aic", max_terms = 2),
    case(swiss, direction = direction, criterion = "p_value", max_terms = 2, keep = I("Examination")),
    case(cars, direction = direction, criterion = "p_value", alpha_enter = 0.25, alpha_remove = 0.3)
  ))
}
write_cases("stepwise", cases)
