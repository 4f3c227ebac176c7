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
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import Score, Test
from leanfit.numerics.families import Family
from leanfit.numerics.reweighting import Convergence
from leanfit.prose.generalised_notes import spoken
from leanfit.prose.model import coefficient_grid, equation, rows_used
from leanfit.prose.overall import deviance_sentence, equations, evidence, opening, search_remark
from leanfit.prose.reading import Reading
from leanfit.prose.styles import sentences
from leanfit.prose.voice import Voice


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


def explanation(fit: Described, reading: Reading) -> list[Block]:
    formula, voice = fit.frame.design.formula, reading.voice
    if not fit.convergence.converged:
        return [Code(str(formula)), Paragraph(_setting(fit)), *map(Note, fit.cautions)]
    support = search_remark(fit.chosen_by) if fit.chosen_by else _evidence(fit, voice)
    shown: list[Block] = [Code(str(formula))]
    if _has_equation(fit):
        shown = [_equation(fit), *equations(reading, _left_side(fit))]
    overall = _setting(fit), _explained(fit), support if formula.terms else ""
    return [
        *shown,
        Paragraph(sentences(*overall, rows_used(fit.frame))),
        *([] if fit.chosen_by else map(Note, fit.cautions)),
        *reading.blocks(),
    ]


def headline(fit: Described, reading: Reading) -> list[Block]:
    if not fit.convergence.converged:
        return [Paragraph("The fit did not converge, so it gives no answer.")]
    support = _evidence(fit, reading.voice)
    return opening(reading, _explained(fit), support, fit.overall, fit.chosen_by)


def _explained(fit: Described) -> str:
    if not fit.frame.design.formula.terms:
        return "The model has no predictors."
    return deviance_sentence(fit.score)


def _evidence(fit: Described, voice: Voice) -> str:
    return evidence(fit.score, fit.overall, voice) if fit.has_sound_tests else ""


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
    return equation(_left_side(fit), fit.frame, fit.coefficients)


def _left_side(fit: Described) -> str:
    mean = "p" if fit.event else f"mean {fit.frame.design.formula.response}"
    return {"identity": mean, "inverse": f"1 / {mean}"}.get(fit.link, f"{fit.link}({mean})")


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
