# Sequential tables, comparisons of nested models, and single-term deletions and additions.
source("helpers.R")

models <- list(
  model("swiss", "Fertility ~ Catholic + Education * Agriculture",
    smaller = ". ~ . - Education:Agriculture", scope = "~ . + Examination + Catholic:Education"),
  model("cabbages", "vitamin_c ~ weight + planting * cultivar",
    smaller = ". ~ weight + cultivar", scope = "~ .^2"),
  model("cabbages", "weight ~ 0 + cultivar + planting",
    smaller = ". ~ . - cultivar", scope = "~ . + vitamin_c * planting"),
  model("anorexia", "Postwt ~ Treat + offset(Prewt)", weights = "1/Prewt",
    smaller = ". ~ . - Treat", scope = "~ . + Prewt"),
  model("mtcars", "qsec ~ wt + factor(cyl) * factor(gear)",
    smaller = ". ~ wt + factor(gear)", scope = "~ . + hp + wt:factor(cyl)"),
  model("mtcars", "hp ~ poly(disp, 2) + qsec", weights = "carb - 1",
    smaller = ". ~ disp + qsec", scope = "~ . + factor(am) + drat"),
  model("trees", "Volume ~ Girth + I(Girth/12) + Height",
    smaller = ". ~ Height", scope = "~ . + Girth:Height"),
  model("warpbreaks", "sqrt(breaks) ~ tension", subset = "breaks < 60",
    smaller = ". ~ 1", scope = "~ wool * tension"),
  model("penguins", "flipper_length_mm ~ species/bill_length_mm + island",
    smaller = ". ~ species + island", scope = "~ . + body_mass_g + factor(year)")
)

# Each candidate is refitted, so that `aic` is AIC() and a term's factors are coded afresh.
single_terms <- function(fit, labels, sign) {
  fits <- lapply(labels, function(label) update(fit, paste(". ~ .", sign, label)))
  tests <- do.call(rbind, lapply(fits, function(other) anova(fit, other)[2, ]))
  columns(
    term = labels, df = abs(tests$Df), deviance = sapply(fits, deviance), aic = sapply(fits, AIC),
    statistic = tests$F, p_value = tests$`Pr(>F)`
  )
}

write_cases("anova", lapply(models, function(spec) {
  fit <- fit_model(spec)
  own <- anova(fit)
  between <- anova(update(fit, spec$smaller), fit)
  upper <- terms(update(formula(fit), spec$scope))
  list(
    model = spec,
    sequential = columns(
      term = rownames(own), df = own$Df, sum_sq = own$`Sum Sq`, mean_sq = own$`Mean Sq`,
      statistic = own$`F value`, p_value = own$`Pr(>F)`
    ),
    between = columns(
      df_residual = between$Res.Df, deviance = between$RSS, df = between$Df,
      statistic = between$F, p_value = between$`Pr(>F)`
    ),
    drop1 = single_terms(fit, drop.scope(fit), "-"),
    add1 = single_terms(fit, add.scope(fit, upper), "+")
  )
}))
