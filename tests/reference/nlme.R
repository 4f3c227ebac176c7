# Nonlinear mixed models, from nlme.
source("helpers.R")
library(nlme)

models <- list(
  model("loblolly", "height ~ SSasymp(age, Asym, R0, lrc)", group = "Seed", random = I("Asym")),
  model("orange", "circumference ~ SSlogis(age, Asym, xmid, scal)", group = "Tree", random = I("Asym")),
  model("dnase", "density ~ SSlogis(log(conc), Asym, xmid, scal)", group = "Run", random = c("Asym", "xmid")),
  model("theoph", "conc ~ SSfol(Dose, Time, lKe, lKa, lCl)", group = "Subject",
        random = c("lKa", "lCl"), correlated = FALSE),
  model("indometh", "conc ~ SSbiexp(time, A1, lrc1, A2, lrc2)", group = "Subject",
        random = c("A1", "lrc1", "A2"), correlated = FALSE)
)

case_of <- function(spec) {
  data <- read_data(spec$data)
  formula <- as.formula(spec$formula)
  start <- coef(nls(formula, data))
  varying <- function(names) as.formula(paste(paste(names, collapse = "+"), "~ 1"))
  shape <- if (is.null(spec$correlated)) pdSymm else pdDiag
  fit <- do.call(nlme, list(
    formula, data, varying(names(start)), shape(varying(spec$random)), reformulate(spec$group), start,
    control = nlmeControl(tolerance = 1e-7, pnlsTol = 1e-5, maxIter = 500, msMaxIter = 500, returnObject = TRUE)
  ))
  table <- summary(fit)$tTable
  list(
    model = spec,
    glance = list(n = nrow(data), sigma = fit$sigma, log_lik = c(logLik(fit)), aic = AIC(fit)),
    fixed = columns(estimate = table[, 1], std_error = table[, 2]),
    sd = I(unname(sqrt(diag(as.matrix(fit$modelStruct$reStruct[[1]]))) * fit$sigma)),
    fitted = I(unname(c(head(fitted(fit), 12))))
  )
}

write_cases("nlme", suppressWarnings(lapply(models, case_of)))
