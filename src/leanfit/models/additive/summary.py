"""The summary and the explanation of an additive model."""

import numpy as np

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
    stars,
)
from leanfit.kernels.coefficients import Coefficients
from leanfit.models.additive.model import AdditiveModel
from leanfit.models.additive.shapes import Shape
from leanfit.prose.generalised_notes import spoken
from leanfit.prose.model import coefficient_grid, rows_used
from leanfit.prose.overall import deviance_sentence, search_remark, variation_sentence
from leanfit.prose.reading import Reading
from leanfit.prose.styles import sentences

_MOST_SHAPES = 12
_SMOOTHS = (
    "An edf of 1 is a straight line, and k limits it. Each test is of a curve against zero, and is "
    "approximate: it takes the smoothness as known."
)


def summary(fit: AdditiveModel) -> list[Block]:
    title = "Generalised additive model"
    blocks: list[Block] = [
        Heading(title if fit.convergence.converged else f"{title}: NOT CONVERGED", 1),
        Code(fit.formula),
        Paragraph(f"{_setting(fit)} {rows_used(fit.frame)}"),
    ]
    if len(rows := fit.ordinary_rows):
        every = fit.coefficients
        names = [every.names[row] for row in rows]
        table = Coefficients(names, every.estimate[rows], every.std_error[rows], every.df)
        blocks.append(coefficient_grid(fit.frame, table, fit.chosen_by))
    return [*blocks, *([_smooth_grid(fit)] if fit.curves else []), _facts(fit)]


def explanation(fit: AdditiveModel, reading: Reading) -> list[Block]:
    if not fit.convergence.converged:
        return [Code(fit.formula), Paragraph(_setting(fit)), *map(Note, fit.cautions)]
    remark = search_remark(fit.chosen_by) if fit.chosen_by else ""
    overall = sentences(_setting(fit), _explained(fit, reading), remark, rows_used(fit.frame))
    notes = map(Note, () if fit.chosen_by else fit.cautions)
    return [Code(fit.formula), Paragraph(overall), *notes, *comparisons(fit, reading)]


def comparisons(fit: AdditiveModel, reading: Reading) -> list[Block]:
    """Each curve, and then each ordinary term."""
    shapes = _shapes(fit, reading)
    texts = [shape.paragraph() for shape in shapes[:_MOST_SHAPES]]
    if shapes and len(fit.terms) > 1:
        texts.insert(0, "Each curve is described with the other predictors held fixed.")
    if len(shapes) > _MOST_SHAPES:
        texts.append("The other curves are too many to describe here: see `tidy()` and `plot()`.")
    if not all(shape.is_clear for shape in shapes):
        texts.append("To find no clear change is not to show that there is none.")
    return [*map(Paragraph, texts), *reading.comparisons()]


def headline(fit: AdditiveModel, reading: Reading) -> list[Block]:
    if not fit.convergence.converged:
        return [Paragraph("The fit did not converge, so it gives no answer.")]
    shapes = _shapes(fit, reading)
    best = max(shapes, key=_strength, default=None)
    answer = reading.clearest()
    if best is not None and not (answer and (reading.voice.randomised or not best.is_clear)):
        answer = best.statement()
    remark = search_remark(fit.chosen_by) if fit.chosen_by else ""
    return [Paragraph(sentences(answer, _explained(fit, reading), remark))]


def _shapes(fit: AdditiveModel, reading: Reading) -> list[Shape]:
    design, shapes = fit.frame.design, []
    is_estimated = np.isin(np.arange(len(fit.terms)), design.owners[fit.solution.kept])
    for curve, test in zip(fit.curves, fit.curve_tests, strict=True):
        read = [*curve.variables, *([curve.multiplier] if curve.multiplier else [])]
        own = {name.name for node in read for name in node.names()}
        is_shared = any(
            position != curve.term and is_estimated[position] and own & set(term.columns)
            for position, term in enumerate(design.formula.terms)
        )
        partial, shows_errors = fit.partial(curve), reading.estimates.shows_errors
        if len(partial.rows) and np.isfinite(partial.coefficients).all():
            edf, scale, voice = fit.edf_of(curve), reading.scale, reading.voice
            shapes.append(Shape(partial, edf, test, scale, voice, shows_errors, is_shared))
    return shapes


def _strength(shape: Shape) -> tuple[bool, float, float]:
    test = np.nan_to_num(shape.test)
    return not shape.is_shared and shape.is_clear, -test[2], test[1]


def _explained(fit: AdditiveModel, reading: Reading) -> str:
    if fit.is_least_squares:
        return variation_sentence(fit.frame, fit.own_score, reading.voice)
    return deviance_sentence(fit.shown_score) if fit.terms else "The model has no predictors."


def _setting(fit: AdditiveModel) -> str:
    family = fit.estimate.problem.family
    return sentences(
        f"Family: {spoken(family)}, with the {fit.link} link.",
        f"The model gives the chance of {fit.event}." if fit.event else "",
        "Smoothness is chosen by REML." if fit.curves else "",
    )


def _smooth_grid(fit: AdditiveModel) -> Grid:
    df, statistic, p = np.transpose(fit.curve_tests)
    fields = [
        labels("Term", [curve.name for curve in fit.curves]),
        counts("k", [curve.smooth.request.k for curve in fit.curves]),
        numbers("edf", map(fit.edf_of, fit.curves), decimals=2),
        numbers("Test df", df, decimals=2),
        numbers(fit.own_score.test_name, statistic, decimals=2),
        p_values("p", p),
        stars(p),
    ]
    caveat = ", with textbook p-values that ignore the search" if fit.chosen_by else ""
    return Grid(fields, f"Smooth terms{caveat}", _SMOOTHS)


def _facts(fit: AdditiveModel) -> Facts:
    score, is_plain = fit.shown_score, fit.is_least_squares
    has_dispersion = not (is_plain or score.known_dispersion)
    return Facts(
        {
            "S": number(np.sqrt(fit.dispersion)) if is_plain else "",
            "R²" if is_plain else "Deviance explained": percent(score.r_squared, 2),
            "Adj. R²": percent(fit.adj_r_squared, 2),
            "Dispersion": number(fit.dispersion) if has_dispersion else "",
            "Theta": "infinite" if np.isinf(fit.theta) else number(fit.theta),
            "Total edf": f"{fit.edf:.2f}",
            "AIC": f"{score.aic:.2f}" if score.has_likelihood and fit.convergence.converged else "",
        }
    )
