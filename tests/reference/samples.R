# t, rank, normality and variance tests. Needs car, nortest and e1071.
source("helpers.R")

row_of <- function(result, ...) Filter(function(v) length(v) && all(is.finite(v)), list(
  statistic = unname(result$statistic), df = unname(result$parameter[1]), p_value = result$p.value,
  conf_low = result$conf.int[1], conf_high = result$conf.int[2], ...))
case <- function(verb, data, formula, expected, ...)
  list(verb = verb, model = model(data, formula), options = list(alpha = 0.1, ...), expected = expected)

cases <- list()
add <- function(...) cases[[length(cases) + 1]] <<- case(...)
tooth <- read_data("toothgrowth"); anorexia <- read_data("anorexia"); swiss <- read_data("swiss")
air <- read_data("airquality"); cars <- read_data("mtcars"); cement <- read_data("cement")

for (side in c("two.sided", "less", "greater")) {
  for (pooled in c(FALSE, TRUE)) {
    result <- t.test(len ~ supp, tooth, var.equal = pooled, alternative = side, mu = 1, conf.level = 0.9)
    add("t_test", "toothgrowth", "len ~ supp", row_of(result), equal_var = pooled, alternative = side, mu = 1)
  }
  result <- t.test(anorexia$Postwt, anorexia$Prewt, paired = TRUE, alternative = side, conf.level = 0.9)
  add("t_test", "anorexia", "~ Postwt + Prewt", row_of(result, estimate = unname(result$estimate)),
      paired = TRUE, alternative = side)
  add("t_test", "airquality", "Ozone ~ 1", row_of(t.test(air$Ozone, mu = 40, alternative = side, conf.level = 0.9)),
      mu = 40, alternative = side)
  # With ties: the normal approximation.
  add("wilcoxon_test", "toothgrowth", "len ~ supp",
      row_of(wilcox.test(len ~ supp, tooth, alternative = side, exact = FALSE)), alternative = side)
  # leanfit keeps ties that round-off would break, so the differences are rounded here.
  add("wilcoxon_test", "anorexia", "~ Postwt + Prewt", paired = TRUE, alternative = side,
      row_of(wilcox.test(round(anorexia$Postwt - anorexia$Prewt, 8), alternative = side, exact = FALSE)))
  # Without ties: exact p-values and intervals.
  result <- wilcox.test(cement$y, mu = 85, alternative = side, conf.int = TRUE, conf.level = 0.9)
  add("wilcoxon_test", "cement", "y ~ 1", row_of(result, estimate = unname(result$estimate)), mu = 85, alternative = side)
  result <- wilcox.test(y ~ I(x1 > 7), cement, alternative = side, conf.int = TRUE, conf.level = 0.9)
  add("wilcoxon_test", "cement", "y ~ I(x1 > 7)", row_of(result, estimate = unname(result$estimate)), alternative = side)
}
add("kruskal_test", "airquality", "Ozone ~ Month", row_of(kruskal.test(Ozone ~ Month, air), critical_value = qchisq(0.9, 4)))
add("friedman_test", "cement", "~ x1 + x3 + x4", row_of(friedman.test(as.matrix(cement[c("x1", "x3", "x4")]))))
for (pooled in c(FALSE, TRUE)) {
  result <- oneway.test(Ozone ~ Month, air, var.equal = pooled)
  add("oneway_test", "airquality", "Ozone ~ Month", row_of(result, df_residual = result$parameter[[2]]), equal_var = pooled)
}
for (center in c("median", "mean")) {
  table <- car::leveneTest(mpg ~ factor(cyl), cars, center = center)
  add("levene_test", "mtcars", "mpg ~ cyl", list(statistic = table[1, 2], p_value = table[1, 3]), center = center)
}
add("normality_test", "swiss", "Education", row_of(shapiro.test(swiss$Education), estimate = e1071::skewness(swiss$Education, type = 2)))
add("normality_test", "mtcars", "hp ~ cyl", row_of(shapiro.test(resid(lm(hp ~ factor(cyl), cars)))))
add("normality_test", "swiss", "Education", row_of(nortest::lillie.test(swiss$Education)), method = "ks")
add("normality_test", "airquality", "Ozone", row_of(nortest::lillie.test(air$Ozone)), method = "ks")

write_cases("samples", cases)
