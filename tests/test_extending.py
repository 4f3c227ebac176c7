"""A new family, criterion or check needs a change in one place."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats
from support import assert_close

import leanfit as lf
from leanfit.diagnostics.finding import Finding
from leanfit.models.checks import linear
from leanfit.numerics.families import FAMILIES, Family
from leanfit.selection.criteria import CRITERIA, Criterion

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")

CARS = lf.dataset("mtcars")


@dataclass(frozen=True)
class Geometric(Family):
    title, links = "geometric", ("log",)
    bounds, demands = (0.0, np.inf), "counts of 0 or more"

    def first_mean(self, data):
        return data.y + 0.1

    def variance(self, mean):
        return mean + mean**2

    def deviance(self, y, mean):
        return 2 * (self._log_chance(y, np.maximum(y, 1e-300)) - self._log_chance(y, mean))

    def likelihood_constant(self, data):
        return float(data.weights @ self._log_chance(data.y, np.maximum(data.y, 1e-300)))

    def _log_chance(self, y, mean):
        return y * np.log(mean) - (y + 1) * np.log1p(mean)


def test_a_family(monkeypatch, run):
    monkeypatch.setitem(FAMILIES, "geometric", Geometric())
    fit = lf.glm("carb ~ factor(cyl)", CARS, "geometric")
    means = CARS.select(CARS["carb"].alias("y"), "cyl").to_pandas().groupby("cyl")["y"]
    assert_close(fit.fitted, means.transform("mean"), 1e-7)
    log_lik = stats.geom.logpmf(CARS["carb"] + 1, 1 / (1 + fit.fitted)).sum()
    assert_close(fit.glance()["log_lik"][0], log_lik)
    assert (
        run("report", "mtcars", "carb ~ hp + wt", "--family", "geometric", "-o", "a.md").status == 0
    )


@pytest.mark.parametrize("search", [lf.stepwise, lf.best_subsets])
def test_a_criterion(search, monkeypatch):
    def hannan_quinn(score, scorer):
        return -2 * score.log_lik + 2 * score.n_parameters * np.log(np.log(score.n))

    monkeypatch.setitem(CRITERIA, "hq", Criterion("hq", "Hannan-Quinn", hannan_quinn))
    found = search(lf.lm("mpg ~ .", CARS), criterion="hq")
    assert found.model.terms == ["wt", "qsec", "am"]
    assert "Hannan-Quinn" in str(found)
    assert "Hannan-Quinn" in found.explain()


def test_a_check(monkeypatch, tmp_path):
    new, usual = Finding("rounding", "problem", "It is rounded.", "Measure again."), linear.findings
    monkeypatch.setattr(linear, "findings", lambda *given: [*usual(*given), new])
    page = lf.report(lf.lm("mpg ~ wt", CARS), tmp_path / "a.md").read_text(encoding="utf-8")
    assert "The rounding check fails. It is rounded. Measure again." in page
