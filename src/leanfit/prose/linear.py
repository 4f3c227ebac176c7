"""The summary and the explanation of a linear model."""

import numpy as np

from leanfit.design import Frame
from leanfit.display import (
    Block,
    Code,
    Facts,
    Grid,
    Heading,
    Paragraph,
    counts,
    labels,
    number,
    numbers,
    p_values,
    percent,
)
from leanfit.formula.syntax import Name
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import Score, Test, ratio
from leanfit.numerics.solution import Solution
from leanfit.prose.model import coefficient_grid, equation, rows_used
from leanfit.prose.overall import (
    equations,
    evidence,
    opening,
    scatter,
    search_remark,
    variation_sentence,
)
from leanfit.prose.reading import Reading
from leanfit.prose.styles import figure, sentences
from leanfit.prose.voice import Voice


def exactness_notes(solution: Solution) -> list[str]:
    """Say so if nothing is left over to judge the fit by."""
    if solution.rank == solution.triangle.n_rows:
        return [
            "The model has as many coefficients as rows, so its fit is perfect whatever the data. "
            "There are no standard errors or tests. Use fewer terms, or more rows."
        ]
    if not solution.is_perfect:
        return []
    if solution.triangle.spread[-1] <= solution.triangle.tolerance[-1]:
        return ["The response is constant, so the fit is perfect and there is nothing to test."]
    return [
        "The fit is perfect, so there are no tests. "
        "Check whether the response was computed from the predictors."
    ]


def summary(
    frame: Frame, coefficients: Coefficients, score: Score, overall: Test, chosen_by: str
) -> list[Block]:
    formula = frame.design.formula
    kind = "" if formula.intercept else " (uncentred)"
    facts = {
        "S": number(score.sigma),
        f"R²{kind}": percent(score.r_squared, 2),
        f"Adjusted R²{kind}": percent(score.adj_r_squared, 2),
    }
    return [
        Heading("Linear model", 1),
        Code(str(formula)),
        Paragraph(rows_used(frame)),
        Heading("Equation"),
        equation(formula.response.label, frame, coefficients),
        coefficient_grid(frame, coefficients, chosen_by),
        Facts({name: value for name, value in facts.items() if value}),
        _variance_grid(score, overall, chosen_by),
    ]


def _variance_grid(score: Score, overall: Test, chosen_by: str) -> Grid:
    explained = max(score.null_deviance - score.deviance, 0.0) if overall.df else 0.0
    total = "Total" if score.intercept else "Total (uncentred)"
    fields = [
        labels("Source", ["Regression", "Residual", total]),
        counts("df", [overall.df, score.df_residual, overall.df + score.df_residual]),
        numbers("Sum of squares", [explained, score.deviance, score.null_deviance]),
        numbers("Mean square", [ratio(explained, overall.df), score.mean_deviance, np.nan]),
        numbers("F", [overall.statistic, np.nan, np.nan], decimals=2),
        p_values("p", [overall.p_value, np.nan, np.nan]),
    ]
    return Grid(fields, "Analysis of variance" + (", ignoring the search" if chosen_by else ""))


def explanation(
    reading: Reading, coefficients: Coefficients, score: Score, overall: Test, chosen_by: str
) -> list[Block]:
    frame, voice = reading.frame, reading.voice
    left_side = frame.design.formula.response.label
    support = search_remark(chosen_by) if chosen_by else evidence(score, overall, voice)
    fit = variation_sentence(frame, score, voice), _typical_miss(frame, score, voice)
    return [
        *scatter(reading),
        equation(left_side, frame, coefficients),
        *equations(reading, left_side),
        Paragraph(sentences(*fit, support if frame.design.formula.terms else "", rows_used(frame))),
        *reading.blocks(),
    ]


def headline(reading: Reading, score: Score, overall: Test, chosen_by: str) -> list[Block]:
    fit = variation_sentence(reading.frame, score, reading.voice)
    return opening(reading, fit, evidence(score, overall, reading.voice), overall, chosen_by)


def _typical_miss(frame: Frame, score: Score, voice: Voice) -> str:
    if not score.sigma > 0:
        return ""
    row = "A row" if frame.table_weights is None else "A row of weight 1"
    response = frame.design.formula.response
    scale = "" if isinstance(response, Name) else ", on that scale"
    return f"{row} typically lies about {figure(voice, score.sigma)} from its fitted value{scale}."
