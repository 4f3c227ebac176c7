"""A model as a whole: how closely it fits, and whether chance could explain that."""

import numpy as np

from leanfit.design import Frame
from leanfit.design.transforms import OrthogonalPolynomials
from leanfit.design.values import numbers
from leanfit.display import Block, Paragraph, percent
from leanfit.errors import listing, quoted
from leanfit.kernels.scatter import read_scatter
from leanfit.kernels.scores import Score, Test
from leanfit.prose.reading import Reading
from leanfit.prose.reading.variables import name_of
from leanfit.prose.scatter import describe_scatter
from leanfit.prose.styles import aside, bounded, sentences, statistic_text
from leanfit.prose.voice import Voice


def share(value: float) -> str:
    """A percentage that reads 100% only if it is."""
    return "over 99.9%" if 0.9995 <= value < 1 else percent(value)


def variation_sentence(frame: Frame, score: Score, voice: Voice) -> str:
    """What R² says."""
    formula = frame.design.formula
    response = quoted([name_of(formula.response)])
    if not score.deviance:
        return f"The model reproduces {response} exactly in these rows."
    if not formula.terms:
        return f"The model has no predictors of {response}."
    what = "variation in" if formula.intercept else "sum of squares about zero of"
    beyond = " that the offset leaves" if formula.offsets else ""
    r_squared = f"R² = {bounded(voice, score.r_squared)}" if voice.style == "apa" else ""
    return (
        f"The model accounts for {share(score.r_squared)} of the {what} {response}{beyond}"
        f"{aside(r_squared)}."
    )


def deviance_sentence(score: Score) -> str:
    """The counterpart of R² in a generalised linear model."""
    if not np.isfinite(score.r_squared):
        return ""
    return (
        f"The model accounts for {share(score.r_squared)} of the null deviance, a measure like R²."
    )


def evidence(score: Score, overall: Test, voice: Voice) -> str:
    """What the test of all the terms says, if there is one and the style has tests."""
    name, df = "F", [overall.df, score.df_residual]
    if score.known_dispersion:
        name, df = "chi-square", [overall.df]
    test = statistic_text(voice, name, overall.statistic, df, overall.p_value, int(score.n))
    if not test:
        return ""
    if not score.intercept:
        return f"With no intercept, the overall test asks only if all coefficients are 0 ({test})."
    if voice.style == "apa":
        verdict = "was" if overall.p_value < 0.05 else "was not"
        return f"The model as a whole {verdict} statistically significant, {test}."
    if overall.p_value < 0.05:
        return f"Chance alone would seldom give so close a fit ({test})."
    return f"Chance alone could give so close a fit ({test}), though a relation is not ruled out."


def opening(reading: Reading, fit: str, support: str, overall: Test, chosen_by: str) -> list[Block]:
    """The answer: the clearest effect, how closely the model fits, and the evidence for it."""
    variables = reading.effects.layout.variables
    # The largest of several effects that are all within chance would only mislead.
    is_one_effect = len(variables) == 1 and overall.df == 1
    is_quiet = not is_one_effect and overall.p_value >= 0.05 and not reading.voice.randomised
    effect = "" if is_quiet else reading.clearest()
    if not variables:
        return [Paragraph(sentences(fit, reading.intercept()))]
    return [Paragraph(sentences(effect, fit, search_remark(chosen_by) if chosen_by else support))]


def search_remark(chosen_by: str) -> str:
    """Why the effects of a chosen model have no intervals."""
    return (
        f"These terms came from {chosen_by} on the same rows, so the model's own figures tend "
        "to look too strong. They describe it. Claims should rest on the tests that allow for "
        "the search (`inference()`)."
    )


def search_limit(chosen_by: str) -> str:
    if not chosen_by:
        return ""
    return (
        "The terms were chosen on these same rows. Another sample might lead to another model, "
        "and leaving a term out does not show that it is unrelated to the response."
    )


def scatter(reading: Reading) -> list[Block]:
    """The plot behind a regression on one number, on the scales that the formula gives it."""
    frame, variables = reading.frame, reading.effects.layout.variables
    formula = frame.design.formula
    if len(variables) != 1 or variables[0].is_discrete or formula.offsets:
        return []
    variable = variables[0]
    (reader, *others), y = variable.readers, frame.response()
    is_one_column = not others and reader.label not in (*frame.design.widths, *frame.design.levels)
    node = reader if is_one_column and not reader.label.startswith("I(") else variable.node
    x = numbers(frame.variable(node))
    # A turning point would be given in days since 1970.
    is_unreadable = variable.is_date and read_scatter(x, y).form in ("valley", "arch")
    if is_unreadable or not np.isfinite(x).all():
        return []
    text = describe_scatter(x, y, name_of(node), name_of(formula.response), frame.row_label)
    return [Paragraph(text)]


def equations(reading: Reading, left_side: str) -> list[Block]:
    """What follows the equation: one for each group, and how to read any odd column in it."""
    variables, learned = reading.effects.layout.variables, reading.frame.design.learned
    blocks: list[Block] = [*reading.equations(left_side)]
    dates = [each.quoted for each in variables if each.is_date]
    nodes = reading.frame.design.formula.predictors
    orthogonal = [n for n in nodes if isinstance(learned.get(n.label), OrthogonalPolynomials)]
    remarks = sentences(
        f"A date, as in {listing(dates)}, counts the days since 1970." if dates else "",
        f"The columns of {quoted(orthogonal)} are orthogonal polynomials, not plain powers."
        if orthogonal
        else "",
    )
    return [*blocks, Paragraph(remarks)] if remarks else blocks
