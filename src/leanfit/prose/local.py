"""The summary and the explanation of a loess fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.display import Block, Bullets, Code, Facts, Heading, Paragraph, number, percent
from leanfit.errors import counted, quoted
from leanfit.kernels.turns import stretches
from leanfit.numerics.arrays import Floats
from leanfit.prose.model import rows_used
from leanfit.prose.overall import share
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import capital, figure, sentences
from leanfit.prose.turns import course_words
from leanfit.prose.voice import Voice

TOO_FEW_VALUES = (
    "Near some points the predictors take too few values to fix the local polynomial, so the curve "
    "between those values is unreliable. Use a larger span or a lower degree."
)
LIMIT = (
    "The span was given, not estimated, and another would bend the curve more or less. The curve "
    "is least certain near the ends of its data, and its bands do not allow for what it "
    "smooths away."
)
_DEGREES = ("means", "lines", "quadratics")


class Settings(NamedTuple):
    span: float
    degree: int
    is_robust: bool


class Account(NamedTuple):
    frame: Frame
    settings: Settings
    edf: float
    sigma: float
    r_squared: float
    n_ignored: int  # rows that a robust fit gives no weight


class Course(NamedTuple):
    """The fit along one predictor."""

    steps: Floats
    heights: Floats
    errors: Floats


def summary(account: Account) -> list[Block]:
    settings = account.settings
    facts = {
        "Span": number(settings.span),
        "Degree": str(settings.degree),
        "Equivalent parameters": number(account.edf, 3),
        "S": number(account.sigma),
        "R²": percent(account.r_squared, 2),
    }
    return [
        Heading("Robust local regression" if settings.is_robust else "Local regression", 1),
        Code(str(account.frame.design.formula)),
        Paragraph(sentences(rows_used(account.frame), _ignored(account))),
        Facts({name: value for name, value in facts.items() if value}),
    ]


def explanation(account: Account, courses: Sequence[Course], voice: Voice) -> list[Block]:
    settings, verb = account.settings, "was" if voice.style == "apa" else "is"
    method = (
        f"The fit {verb} made of {'robust ' * settings.is_robust}local {_DEGREES[settings.degree]}"
        f", each on the nearest {percent(min(settings.span, 1), 0)} of the rows, and {verb} about "
        f"as flexible as a model with {number(account.edf, 2)} coefficients."
    )
    miss = f"A row typically lies about {figure(voice, account.sigma)} from it." * (
        account.sigma > 0
    )
    blocks = headline(account, courses, voice)
    if len(courses) > 1:
        blocks.append(
            Paragraph("With the others at their medians, over each predictor's middle 80%:")
        )
        blocks.append(
            Bullets([_told(account, axis, each, voice) for axis, each in enumerate(courses)])
        )
    return [
        *blocks,
        Paragraph(sentences(method, miss, _ignored(account), rows_used(account.frame))),
    ]


def headline(account: Account, courses: Sequence[Course], voice: Voice) -> list[Block]:
    formula = account.frame.design.formula
    response = quoted([name_of(formula.response)])
    if len(courses) == 1:
        lead, subject = _told(account, 0, courses[0], voice), "The smooth curve"
    else:
        lead, subject = "", f"A smooth surface in {quoted(map(name_of, formula.predictors))}"
    fit = f"accounts for {share(account.r_squared)} of the variation in {response}"
    if not account.r_squared > 0:
        fit = f"fits {response} no better than its mean does"
    return [Paragraph(sentences(lead, f"{subject} {fit}."))]


def _told(account: Account, axis: int, course: Course, voice: Voice) -> str:
    formula, (steps, heights, errors) = account.frame.design.formula, course
    x, y = (quoted([name_of(node)]) for node in (formula.predictors[axis], formula.response))
    found = stretches(heights, lambda a, b: float(np.nan_to_num(np.hypot(errors[a], errors[b]))))
    if not any(each.direction for each in found):
        return f"The data show no clear change in {y} with {x}."
    words = course_words(found, heights, lambda at: number(steps[at], 3))
    low, high = (figure(voice, value) for value in (heights.min(), heights.max()))
    return capital(f"as {x} increases, {y} {words}. The fit lies between {low} and {high}.")


def _ignored(account: Account) -> str:
    if not account.n_ignored:
        return ""
    return f"For lying far from the fit, {counted(account.n_ignored, 'row')} got no weight."
