# Regression and classification trees, from rpart, on the rows that have no gaps.
source("helpers.R")
library(rpart)

models <- list(
  model("airquality", "Ozone ~ Solar.R + Wind + Temp + Month + Day"),
  model("airquality", "log(Ozone) ~ Wind + Temp", cp = 0.002, min_split = 10),
  model("airquality", "Ozone ~ Wind + Temp", weights = "Month - 4", max_depth = 2),
  model("penguins", "body_mass_g ~ species + island + sex + bill_depth_mm"),
  model("penguins", "species ~ island + bill_length_mm + bill_depth_mm + body_mass_g"),
  model("penguins", "sex ~ species + bill_length_mm + bill_depth_mm + body_mass_g"),
  model("quine", "Days ~ Eth + Sex + Age + Lrn"),
  model("oats", "Y ~ B + V + N"),
  model("mcycle", "accel ~ times", min_leaf = 5, min_split = 15)
)

case_of <- function(spec) {
  formula <- as.formula(spec$formula)
  data <- read_data(spec$data)
  data <- data[complete.cases(data[all.vars(formula)]), ]
  weights <- if (!is.null(spec$weights)) eval(str2lang(spec$weights), data)
  given <- c(cp = spec$cp, minsplit = spec$min_split, minbucket = spec$min_leaf, maxdepth = spec$max_depth)
  fit <- do.call(rpart, c(list(formula, data, weights = weights, xval = 0), as.list(given)))
  fitted <- predict(fit)
  list(
    model = spec,
    sizes = I(sort(as.vector(table(fit$where)))),
    fitted = I(unname(if (is.matrix(fitted)) fitted[, 1] else fitted)),
    first_class = if (is.matrix(fitted)) colnames(fitted)[1] else NA,
    importance = as.list(fit$variable.importance)
  )
}

write_cases("tree", lapply(models, case_of))
