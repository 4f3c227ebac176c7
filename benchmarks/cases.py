"""Every public function, with the same work in R and in Python's own libraries."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import stats

import leanfit as lf


class Case(NamedTuple):
    name: str
    ours: Callable  # of a table or a path
    in_r: str = ""  # on the table `d`
    python: Callable | None = None  # SciPy, pandas or glum, on a pandas table


def untuned_table(n_rows):
    """With gaps, weights, text of up to 300 levels, and years whose powers are nearly collinear."""
    random = np.random.default_rng(11)
    x = random.normal(size=(8, n_rows))
    x[1:] += 0.6 * x[:-1]
    n_levels = min(n_rows // 20, 300)
    g, h, two = (random.integers(n, size=n_rows) for n in (n_levels, 4, 2))
    year = random.uniform(1990, 2025, n_rows)
    signal = 0.5 * x[0] + np.sin(x[1]) + 0.3 * h + random.normal(0, 0.5, n_levels)[g]
    columns = {
        "y": 20 + signal + random.normal(size=n_rows),
        **{f"x{n + 1}": column for n, column in enumerate(x)},
        "gappy": np.where(random.random(n_rows) < 0.05, np.nan, random.normal(size=n_rows)),
        "year": year,
        "w": random.uniform(0.5, 2, n_rows),
        "count": random.poisson(np.exp(signal / 2)),
        "event": (random.random(n_rows) < 1 / (1 + np.exp(-signal))).astype(int),
        "rate": 10 * (year - 1989) / (year - 1985) + random.normal(0, 0.5, n_levels)[g] + x[7] / 5,
        "g": pl.Series([f"site {level}" for level in range(n_levels)]).gather(g),
        "h": pl.Series(["north", "east", "south", "west"]).gather(h),
        "two": pl.Series(["control", "treated"]).gather(two),
        "subject": np.arange(n_rows) // 4,
        "turn": pl.Series(["t1", "t2", "t3", "t4"]).gather(np.arange(n_rows) % 4),
    }
    return pl.DataFrame(columns, nan_to_null=True).with_columns(pl.col(pl.Float64).round(5))


def samples(table, by):
    return [values.to_numpy() for _, values in table.groupby(by)["y"]]


def by_glum(table, family, response, columns):
    import glum

    rows = table.dropna(subset=columns)
    x = rows[columns].astype({name: "category" for name in columns if name in ("g", "h")})
    model = glum.GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True)
    model.fit(x, rows[response], sample_weight=rows["w"])
    return model.std_errors(x, rows[response], sample_weight=rows["w"], robust=False)


XS = [f"x{n}" for n in range(1, 9)]
PLAIN = "y ~ " + " + ".join(XS)
MIXED = "y ~ (x1 + x2 + gappy) * h + x3 + two"
YEARS = "y ~ year + I(year^2) + I(year^3) + h"
CROSSED = "y ~ (x1 + x2 + x3 + x4 + h + two)^3"
CURVE, START = "rate ~ top * (year - 1989) / (year - half)", {"top": 9, "half": 1984}
R_START = "c(top = 9, half = 1984)"
FOLDS = f"""fold <- sample(nrow(d)) %% 10; for (k in 0:9)
    predict(lm({PLAIN}, d[fold != k, ]), d[fold == k, ])"""
RESAMPLES = f"""for (k in 1:100) summary(regsubsets({PLAIN}, d[sample(nrow(d), 0.632 * nrow(d)), ],
    method = "backward"))"""
CHECKS = f"""m <- lm({PLAIN}, d); shapiro.test(head(resid(m), 5000)); rstudent(m); vif(m)
    cooks.distance(m); bptest(m); resettest(m); dwtest(m)"""


def plain(data):
    return lf.lm(PLAIN, data)


def mixed(data):
    return lf.lm(MIXED, data, "w")


def nested(data):
    return (fit := mixed(data)).update(". ~ x1 + gappy"), fit


def drawn(figure):
    figure.savefig("figure.png", dpi=100)


def in_png(code):
    return f'png("figure.png", 700, 500, type = "cairo"); {code}; dev.off()'


R_MIXED = f"lm({MIXED}, d, weights = w)"
R_COMPLETE = "d <- d[!is.na(d$gappy), ]"  # or `step` stops when it drops that term
R_NESTED = f"m <- {R_MIXED}; s <- update(m, . ~ x1 + gappy)"

MODELS = [
    Case(
        "`lm`, weights, gaps, many levels",
        lambda d: lf.lm("y ~ x1 + x2 + gappy + g", d, "w").tidy(),
        "summary(lm(y ~ x1 + x2 + gappy + g, d, weights = w))",
        lambda d: by_glum(d, "normal", "y", ["x1", "x2", "gappy", "g"]),
    ),
    Case(
        "`lm`, 74 interaction columns",
        lambda d: lf.lm(CROSSED, d).tidy(),
        f"summary(lm({CROSSED}, d))",
    ),
    Case(
        "`lm`, powers of years",
        lambda d: lf.lm(YEARS, d).tidy(),
        f"summary(lm({YEARS}, d, tol = 1e-12))",
    ),
    Case(
        "`glm`, Poisson, many levels",
        lambda d: lf.glm("count ~ x1 + gappy + g", d, "poisson", weights="w").tidy(),
        "summary(glm(count ~ x1 + gappy + g, poisson, d, weights = w))",
        lambda d: by_glum(d, "poisson", "count", ["x1", "gappy", "g"]),
    ),
    Case(
        "`model`, logistic",
        lambda d: lf.model("event ~ x1 * h + gappy", d).tidy(),
        "summary(glm(event ~ x1 * h + gappy, binomial, d))",
    ),
    Case(
        "`gam`",
        lambda d: lf.gam("y ~ s(x1) + s(x2) + h", d).tidy(),
        'summary(gam(y ~ s(x1) + s(x2) + h, data = d, method = "REML"))',
    ),
    Case(
        "`lme`",
        lambda d: lf.lme("y ~ x1 + h + (1 | g)", d).tidy(),
        "summary(lmer(y ~ x1 + h + (1 | g), d))",
    ),
    Case("`nls`", lambda d: lf.nls(CURVE, d, START).tidy(), f"summary(nls({CURVE}, d, {R_START}))"),
    Case(
        "`nlme`",
        lambda d: lf.nlme(CURVE, d, START, "top", "g").tidy(),
        f"nlme({CURVE}, d, top + half ~ 1, top ~ 1 | g, start = {R_START})",
    ),
    Case(
        "`loess`",
        lambda d: lf.loess("y ~ x2", d).fitted,
        'loess(y ~ x2, d, trace.hat = "approximate")',
    ),
    Case(
        "`tree`",
        lambda d: lf.tree("y ~ x1 + x2 + x3 + g", d),
        "rpart(y ~ x1 + x2 + x3 + g, d, xval = 0)",
    ),
]
ON_FITS = [
    Case(
        "`predict`",
        lambda d: mixed(d).predict(interval="confidence"),
        f'predict({R_MIXED}, d, interval = "confidence")',
    ),
    Case(
        "`augment`", lambda d: mixed(d).augment(), f"m <- {R_MIXED}; rstudent(m); cooks.distance(m)"
    ),
    Case("`check`", lambda d: plain(d).check(), CHECKS),
    Case("`anova`, Type II", lambda d: lf.anova(mixed(d), type=2).tidy(), f"Anova({R_MIXED})"),
    Case("`drop1`", lambda d: lf.drop1(mixed(d)).tidy(), f'drop1({R_MIXED}, test = "F")'),
    Case(
        "`add1`",
        lambda d: lf.add1(plain(d), "~ .^2").tidy(),
        f'add1(lm({PLAIN}, d), ~ .^2, test = "F")',
    ),
    Case("`compare`", lambda d: lf.compare(*nested(d)).tidy(), f"{R_NESTED}; AIC(s, m); BIC(s, m)"),
    Case("`tukey`", lambda d: lf.tukey(lf.lm("y ~ h", d), "h").tidy(), "TukeyHSD(aov(y ~ h, d))"),
    Case("`vif`", lambda d: lf.vif(plain(d)).tidy(), f"vif(lm({PLAIN}, d))"),
    Case(
        "`boxcox`",
        lambda d: lf.boxcox(plain(d)).glance(),
        f"MASS::boxcox({PLAIN}, data = d, plotit = FALSE)",
    ),
]
SEARCHES = [
    Case(
        "`stepwise`",
        lambda d: lf.stepwise(mixed(d)).model,
        f"{R_COMPLETE}; step({R_MIXED}, trace = 0)",
    ),
    Case(
        "`simplify`",
        lambda d: lf.simplify(mixed(d)).model,
        f"{R_COMPLETE}; step({R_MIXED}, trace = 0, k = 3.84)",
    ),
    Case(
        "`best_subsets`",
        lambda d: lf.best_subsets(plain(d)).tidy(),
        f"summary(regsubsets({PLAIN}, d))",
    ),
    Case(
        "`select`",
        lambda d: lf.select(plain(d)).model,
        f"m <- lm({PLAIN}, d); step(m, trace = 0); summary(regsubsets({PLAIN}, d))",
    ),
    Case("`merge_levels`", lambda d: lf.merge_levels(lf.lm("y ~ x1 + turn", d), "turn").model),
    Case("`zero_slope`", lambda d: lf.zero_slope(lf.lm("y ~ x5 * h", d), "x5:h", "east")),
    Case("`cross_validate`", lambda d: lf.cross_validate(plain(d)).glance(), FOLDS),
    Case(
        "`stability`, 100 samples",
        lambda d: lf.stability(lf.stepwise(plain(d)), 100).tidy(),
        RESAMPLES,
    ),
]
TESTS = [
    Case(
        "`describe`",
        lambda d: lf.describe(d, columns=XS).tidy(),
        "sapply(d[2:9], function(x) c(summary(x), sd(x), e1071::skewness(x), e1071::kurtosis(x)))",
        lambda d: (d[XS].describe(), d[XS].skew(), d[XS].kurt()),
    ),
    Case(
        "`t_test`",
        lambda d: lf.t_test("y ~ two", d).tidy(),
        "t.test(y ~ two, d)",
        lambda d: stats.ttest_ind(*samples(d, "two"), equal_var=False).confidence_interval(),
    ),
    Case(
        "`wilcoxon_test`",
        lambda d: lf.wilcoxon_test("y ~ two", d).p_value,
        "wilcox.test(y ~ two, d)",
        lambda d: stats.mannwhitneyu(*samples(d, "two")),
    ),
    Case(
        "`kruskal_test`",
        lambda d: lf.kruskal_test("y ~ g", d).tidy(),
        "kruskal.test(y ~ g, d)",
        lambda d: stats.kruskal(*samples(d, "g")),
    ),
    Case(
        "`levene_test`",
        lambda d: lf.levene_test("y ~ g", d).tidy(),
        "leveneTest(y ~ g, d)",
        lambda d: stats.levene(*samples(d, "g")),
    ),
    Case(
        "`oneway_test`",
        lambda d: lf.oneway_test("y ~ g", d).tidy(),
        "oneway.test(y ~ g, d)",
        lambda d: stats.f_oneway(*samples(d, "g"), equal_var=False),
    ),
    Case(
        "`friedman_test`",
        lambda d: lf.friedman_test("y ~ turn | subject", d).tidy(),
        "friedman.test(y ~ turn | subject, d)",
        lambda d: stats.friedmanchisquare(
            *d.pivot(index="subject", columns="turn", values="y").to_numpy().T
        ),
    ),
    Case(
        "`normality_test`",
        lambda d: lf.normality_test("y", d, method="ks").tidy(),
        "nortest::lillie.test(d$y)",
    ),
    Case(
        "`chisq_test`",
        lambda d: lf.chisq_test("two ~ h", d).tidy(),
        "chisq.test(d$two, d$h)",
        lambda d: stats.chi2_contingency(d.groupby(["two", "h"]).size().unstack()),
    ),
    Case(
        "`fisher_test`",
        lambda d: lf.fisher_test("two ~ event", d).tidy(),
        "fisher.test(d$two, d$event)",
    ),
    Case(
        "`cor_test`, Spearman",
        lambda d: lf.cor_test("x1", "x2", d, method="spearman").tidy(),
        'cor.test(d$x1, d$x2, method = "spearman", exact = FALSE)',
        lambda d: stats.spearmanr(d["x1"], d["x2"]),
    ),
    Case(
        "`correlations`",
        lambda d: lf.correlations(d, columns=XS).tidy(),
        "combn(2:9, 2, function(k) cor.test(d[[k[1]]], d[[k[2]]])$p.value)",
    ),
    Case("`aov`", lambda d: lf.aov("y ~ h * two", d).tidy(), "summary(aov(y ~ h * two, d))"),
    Case(
        "`games_howell`",
        lambda d: lf.games_howell("y ~ h", d).tidy(),
        "",
        lambda d: stats.tukey_hsd(*samples(d, "h"), equal_var=False).confidence_interval(),
    ),
    Case(
        "`dunn_test`", lambda d: lf.dunn_test("y ~ h", d).tidy(), "pairwise.wilcox.test(d$y, d$h)"
    ),
    Case("`compare_groups`", lambda d: lf.compare_groups("y ~ h", d).tidy()),
    Case("`stack`", lambda d: lf.stack(d, XS), "stack(d[2:9])", lambda d: d[XS].melt()),
]
OUTPUT = [
    Case("`plot`", lambda d: drawn(lf.plot("y ~ x1", d)), in_png("plot(y ~ x1, d)")),
    Case("`pairs`", lambda d: drawn(lf.pairs(d, "~ x1 + x2 + x3")), in_png("pairs(d[2:4])")),
    Case(
        "`plot_map`",
        lambda d: drawn(lf.plot_map("y ~ x1 + x2", d)),
        in_png("plot(x2 ~ x1, d, col = cut(y, 8))"),
    ),
    Case(
        "`mcheck`",
        lambda d: drawn(lf.mcheck(plain(d))),
        in_png(f"par(mfrow = 1:2); plot(lm({PLAIN}, d), 1:2)"),
    ),
    Case(
        "`export`",
        lambda d: lf.export(lf.read(d) if isinstance(d, str) else d, "out.csv"),
        'data.table::fwrite(d, "out.csv")',
    ),
    Case("`explain`", lambda d: mixed(d).explain()),
    Case("`report`", lambda d: lf.report(lf.select(mixed(d)), "report.html")),
]
CASES = [*MODELS, *ON_FITS, *SEARCHES, *TESTS, *OUTPUT]

# Each command, and the R that a script would run after reading the file.
COMMANDS = {
    "fit": ([MIXED], f"summary(lm({MIXED}, d))"),
    "check": ([PLAIN], f"library(car); library(lmtest); {CHECKS}"),
    "select": ([PLAIN], f"step(lm({PLAIN}, d)); summary(leaps::regsubsets({PLAIN}, d))"),
    "predict": (
        [MIXED, "-o", "out.csv"],
        f'data.table::fwrite(cbind(d, predict(lm({MIXED}, d), d)), "out.csv")',
    ),
    "describe": ([], "summary(d)"),
    "test": (["y ~ two"], "t.test(y ~ two, d)"),
    "anova": (["y ~ h * two"], "summary(aov(y ~ h * two, d))"),
    "plot": (["y ~ x1", "-o", "figure.png"], in_png("plot(y ~ x1, d)")),
    "report": ([MIXED, "-o", "report.html"], ""),
}
