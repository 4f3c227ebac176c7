# Linear mixed models: estimates, variances, Satterthwaite tests and group effects, from lmerTest.
source("helpers.R")
suppressMessages(library(lmerTest))

sleep <- "Reaction ~ Days + (Days | Subject)"
models <- list(
  model("sleepstudy", sleep),
  model("sleepstudy", sleep, method = "ML"),
  model("sleepstudy", sleep, weights = "1 + Days / 3", subset = "Days != 4"),
  model("sleepstudy", "Reaction ~ Days + (Days || Subject)"),
  model("sleepstudy", "log(Reaction) ~ poly(Days, 2) + (1 | Subject)"),
  model("penicillin", "diameter ~ 1 + (1 | plate) + (1 | sample)"),
  model("pastes", "strength ~ 1 + (1 | batch/cask)"),
  model("oats", "Y ~ V * N + (1 | B/V)"),
  model("machines", "score ~ Machine + (1 | Worker) + (1 | Worker:Machine)"),
  model("machines", "score ~ Machine + (0 + Machine | Worker)"),
  model("pixel", "pixel ~ day + I(day^2) + (day | Dog) + (1 | Dog:Side)"),
  model("chickweight", "weight ~ Time * factor(Diet) + (Time | Chick)"),
  model("airquality", "Ozone ~ Temp + Wind + (1 | Month) + (1 | Day)"),
  model("dyestuff2", "Yield ~ 1 + (1 | Batch)")
)

fit_lmer <- function(spec) {
  data <- read_data(spec$data)
  data$w <- if (is.null(spec$weights)) 1 else eval(str2lang(spec$weights), data)
  if (!is.null(spec$subset)) data <- data[eval(str2lang(spec$subset), data), ]
  control <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-11, maxfun = 1e6))
  suppressMessages(
    lmer(as.formula(spec$formula), data, is.null(spec$method), control, weights = w)
  )
}

# The hypotheses that Type II tests in a linear model. lmerTest's own Type II tests a factor that
# is crossed with a number where that number is 0.
type_two <- function(fit) {
  x <- model.matrix(fit)
  owner <- attr(x, "assign")
  uses <- attr(terms(fit), "factors") > 0
  tests <- lapply(seq_len(max(owner)), function(term) {
    containing <- which(colSums(uses[uses[, term], , drop = FALSE]) == sum(uses[, term]))
    left <- qr.resid(qr(x[, !owner %in% containing, drop = FALSE]), x[, owner == term, drop = FALSE])
    contest(fit, solve(crossprod(left), crossprod(left, x)))
  })
  none <- data.frame(NumDF = numeric(), DenDF = numeric(), `F value` = numeric(), check.names = FALSE)
  if (length(tests)) do.call(rbind, tests) else none
}

case_of <- function(spec) {
  fit <- fit_lmer(spec)
  table <- coef(summary(fit))
  parts <- as.data.frame(VarCorr(fit))
  modes <- as.data.frame(ranef(fit))
  terms <- type_two(fit)
  list(
    model = spec,
    glance = list(n = nobs(fit), sigma = sigma(fit), log_lik = c(logLik(fit)), aic = AIC(fit)),
    singular = isSingular(fit),
    fixed = columns(estimate = table[, 1], std_error = table[, 2], df = table[, 3]),
    variances = I(sort(parts$vcov)),
    modes = I(sort(modes$condval)),
    mode_errors = I(sort(modes$condsd)),
    terms = columns(df = terms$NumDF, df_error = terms$DenDF, statistic = terms$`F value`),
    fitted = I(unname(head(fitted(fit), 12)))
  )
}

write_cases("lme", lapply(models, case_of))
