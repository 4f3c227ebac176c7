# Prediction through transforms that learn from the data, however deeply they are nested.
# R's predict() learns a nested transform afresh from the new rows. So each case also gives a
# formula that means the same with its constants fixed, and R predicts from that.
source("helpers.R")

trees <- read_data("trees")
new <- data.frame(Girth = c(9.5, 14, 25), Height = c(88, 71, 60))
girth <- function(x) (x - mean(trees$Girth)) / sd(trees$Girth)
height <- function(x) (x - mean(trees$Height)) / sd(trees$Height)
basis <- function(x) predict(poly(trees$Girth, 2), x)

same_as <- c(
  "Volume ~ poly(Girth, 4) + scale(Height)" = "Volume ~ poly(Girth, 4) + height(Height)",
  "Volume ~ I(scale(Girth)^2)" = "Volume ~ I(girth(Girth)^2)",
  "Volume ~ exp(scale(Height)):Girth" = "Volume ~ exp(height(Height)):Girth",
  "Volume ~ poly(scale(Girth), 3)" = "Volume ~ poly(girth(Girth), 3)",
  "Volume ~ scale(I(scale(Girth)^3))" = "Volume ~ scale(girth(Girth)^3)",
  "Volume ~ I(poly(Girth, 2) * Height)" = "Volume ~ I(basis(Girth) * Height)",
  "Volume ~ I((Height - mean(Height))^2)" = "Volume ~ I((Height - 76)^2)",
  "Volume ~ pmax(Girth - median(Girth), 0)" = "Volume ~ pmax(Girth - 12.9, 0)",
  "Volume ~ Girth + offset(scale(Height))" = "Volume ~ Girth + offset(height(Height))"
)

write_cases("transforms", lapply(names(same_as), function(formula) {
  fit <- lm(as.formula(same_as[[formula]]), trees)
  predicted <- predict(fit, new, se.fit = TRUE)
  list(
    model = model("trees", formula), estimate = unname(coef(fit)), new = as.list(new),
    predict = columns(fit = predicted$fit, std_error = predicted$se.fit)
  )
}))
