"""The summary and the explanation of a generalised linear model."""

from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.display import (
    Block,
    Code,
    Facts,
    Grid,
    Heading,
    Note,
    Paragraph,
    counts,
    labels,
    number,
    numbers,
    p_values,
    percent,
)
from leanfit.errors import quoted
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import Score, Test
from leanfit.numerics.families import Family
from leanfit.numerics.reweighting import Convergence
from leanfit.prose.effects import Scale, effects
from leanfit.prose.generalised_notes import spoken
from leanfit.prose.model import coefficient_grid, equation, evidence, rows_used, textbook_caveat


class Described(NamedTuple):
    frame: Frame
    family: Family
    link: str
    event: str  # for a binomial model, what it gives the chance of
    coefficients: Coefficients
    score: Score
    overall: Test
    dispersion: float
    theta: float  # NaN outside the negative binomial
    convergence: Convergence
    is_separated: bool
    has_sound_tests: bool
    firth: bool
    chosen_by: str
    cautions: tuple[str, ...]


def summary(fit: Described) -> list[Block]:
    title = "Generalised linear model"
    blocks: list[Block] = [
        Heading(title if fit.convergence.converged else f"{title}: NOT CONVERGED", 1),
        Code(str(fit.frame.design.formula)),
        Paragraph(f"{_setting(fit)} {rows_used(fit.frame)}"),
    ]
    if _has_equation(fit):
        blocks += [Heading("Equation"), _equation(fit)]
    coefficients = coefficient_grid(fit.frame, fit.coefficients, fit.chosen_by)
    return [*blocks, coefficients, _facts(fit), _deviance_grid(fit)]


def explanation(fit: Described) -> list[Block]:
    formula = fit.frame.design.formula
    if not fit.convergence.converged:
        return [Code(str(formula)), Paragraph(_setting(fit)), *map(Note, fit.cautions)]
    sentences = [_setting(fit)]
    if formula.terms and np.isfinite(fit.score.r_squared):
        sentences.append(f"The terms explain {percent(fit.score.r_squared)} of the null deviance.")
    if fit.chosen_by:
        sentences.append(textbook_caveat(fit.chosen_by))
    elif fit.has_sound_tests:
        sentences.append(evidence(fit.score, fit.overall))
    has_intervals = not fit.chosen_by and fit.has_sound_tests
    return [
        _equation(fit) if _has_equation(fit) else Code(str(formula)),
        Paragraph(" ".join(filter(None, [*sentences, rows_used(fit.frame)]))),
        *([] if fit.chosen_by else map(Note, fit.cautions)),
        *map(Paragraph, effects(fit.frame, fit.coefficients, has_intervals, _scale(fit))),
    ]


def _setting(fit: Described) -> str:
    sentence = f"Family: {spoken(fit.family)}, with the {fit.link} link."
    if fit.event:
        sentence += f" The model gives p, the chance of {fit.event}."
    if fit.firth:
        sentence += (
            " The coefficients are Firth's. The deviances, their tests and the AIC are those of"
            " the fit without his penalty."
        )
    return sentence


def _has_equation(fit: Described) -> bool:
    return fit.convergence.converged and not fit.is_separated


def _equation(fit: Described) -> Code:
    mean = "p" if fit.event else f"mean {fit.frame.design.formula.response}"
    left_side = {"identity": mean, "inverse": f"1 / {mean}"}.get(fit.link, f"{fit.link}({mean})")
    return equation(left_side, fit.frame, fit.coefficients)


def _scale(fit: Described) -> Scale:
    response = quoted([fit.frame.design.formula.response])
    mean = f"the chance of {fit.event}" if fit.event else f"the mean of {response}"
    if fit.link == "logit":
        return Scale(f"the odds of {fit.event} are", is_ratio=True)
    if fit.link in ("log", "identity"):
        return Scale(f"{mean} is", is_ratio=fit.link == "log")
    return Scale(f"on the {fit.link} scale, {mean} is")


def _facts(fit: Described) -> Facts:
    score = fit.score
    return Facts(
        {
            "Deviance explained": percent(score.r_squared, 2),
            "Dispersion": "" if fit.family.known_dispersion else number(fit.dispersion),
            "Theta": "infinite" if np.isinf(fit.theta) else number(fit.theta),
            "AIC": f"{score.aic:.2f}" if score.has_likelihood and fit.convergence.converged else "",
            "Iterations": str(fit.convergence.iterations),
        }
    )


def _deviance_grid(fit: Described) -> Grid:
    score, overall = fit.score, fit.overall
    explained = max(score.null_deviance - score.deviance, 0.0) if overall.df else 0.0
    fields = [
        labels("Source", ["Regression", "Residual", "Null"]),
        counts("df", [overall.df, score.df_residual, overall.df + score.df_residual]),
        numbers("Deviance", [explained, score.deviance, score.null_deviance], digits=5),
        numbers(score.test_name, [overall.statistic, np.nan, np.nan], decimals=2),
        p_values("p", [overall.p_value, np.nan, np.nan]),
    ]
    caption = "Analysis of deviance" + (", ignoring the search" if fit.chosen_by else "")
    footnote = "The deviances share this model's theta. The test lets the null model have its own."
    return Grid(fields, caption, footnote if overall.df and np.isfinite(fit.theta) else "")
