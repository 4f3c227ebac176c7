# Nonlinear least squares: estimates and their errors.
source("helpers.R")

rate <- "rate ~ Vm * conc / (K + conc)"
models <- list(
  model("puromycin", rate, start = list(Vm = 200, K = 0.05)),
  model("puromycin", rate, start = list(Vm = 200, K = 0.05), weights = "1 / rate", subset = "conc > 0.02"),
  model("puromycin", "rate ~ SSmicmen(conc, Vm, K)"),
  model("dnase", "density ~ SSlogis(log(conc), Asym, xmid, scal)", subset = "Run == 1"),
  model("dnase", "density ~ SSfpl(log(conc), A, B, xmid, scal)", subset = "Run == 2"),
  model("dnase", "density ~ SSgompertz(log(conc), Asym, b2, b3)", subset = "Run == 3"),
  model("loblolly", "height ~ SSasymp(age, Asym, R0, lrc)"),
  model("loblolly", "height ~ SSasympOff(age, Asym, lrc, c0)"),
  model("puromycin", "rate ~ SSasympOrig(conc, Asym, lrc)"),
  model("indometh", "conc ~ SSbiexp(time, A1, lrc1, A2, lrc2)", subset = "Subject == 1"),
  model("theoph", "conc ~ SSfol(Dose, Time, lKe, lKa, lCl)", subset = "Subject == 1"),
  model("wtloss", "Weight ~ b0 + b1 * 2^(-Days / th)", start = list(b0 = 90, b1 = 95, th = 120)),
  model("trees", "Volume ~ a * Girth^b * Height^c", start = list(a = 0.002, b = 2, c = 1)),
  model("airquality", "Ozone ~ exp(a + b * Temp) / Wind^c", start = list(a = 0, b = 0.05, c = 0.5))
)

case_of <- function(spec) {
  data <- read_data(spec$data)
  data$w <- if (is.null(spec$weights)) 1 else eval(str2lang(spec$weights), data)
  if (!is.null(spec$subset)) data <- data[eval(str2lang(spec$subset), data), ]
  call <- list(quote(nls), as.formula(spec$formula), data = data, weights = data$w)
  call$start <- spec$start
  call$start <- as.list(coef(eval(as.call(call))))
  call$control <- list(tol = 2e-8, maxiter = 500, minFactor = 1e-10, warnOnly = TRUE)
  fit <- suppressWarnings(eval(as.call(call)))
  table <- coef(summary(fit))
  list(
    model = spec,
    glance = list(n = nobs(fit), sigma = sigma(fit), deviance = deviance(fit), aic = AIC(fit)),
    terms = I(rownames(table)),
    fixed = columns(estimate = table[, 1], std_error = table[, 2])
  )
}

write_cases("nls", lapply(models, case_of))
