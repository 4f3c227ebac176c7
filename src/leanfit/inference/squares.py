"""What each term explains, under each of the three rules for what it is adjusted for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leanfit.design import Design
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import Term
from leanfit.inference.coding import pinned, sum_coded
from leanfit.kernels.scores import Score, ratio, reduction_test
from leanfit.models.fit import Fit
from leanfit.models.linear import LinearFit
from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.solution import Solution

NUMERALS = {1: "I", 2: "II", 3: "III"}
QUESTIONS = {
    1: "Each term is tested after the terms above it, and ignoring those below.",
    2: "Each term is tested after all the others, except the interactions that contain it.",
    3: "Each term is tested after all the others, with factors coded to sum to zero.",
}
NEEDS_MARGINS = (
    "Type III tests need the terms within each interaction, as without them the fit depends on how "
    "factors are coded. Add those terms, or use `type=2`."
)


def require_type(value: object) -> int:
    """Return 1, 2 or 3, which may be spelt in Roman numerals."""
    for number, numeral in NUMERALS.items():
        if str(value).upper() in (str(number), numeral):
            return number
    raise LeanfitError(f'`type` must be 1, 2 or 3 (or "I", "II" or "III"), not {value!r}.')


def reductions(fit: Fit, type: int) -> tuple[Ints, Floats]:
    """The df and the deviance that each term takes."""
    design = fit.frame.design
    if type == 1 or len(design.formula.terms) < 2:
        return fit.reductions()
    if type == 3 and has_crossed_factor(design):
        fit = _under_sum_coding(fit)
    elif not isinstance(fit, LinearFit) and (type == 3 or not design.always_slices):
        fit = fit.fit_to(pinned(fit.frame)) if design.levels else fit
    if isinstance(fit, LinearFit):
        return least_squares_reductions(fit.solution, design, type)
    terms, changes = design.formula.terms, []
    for position in range(len(terms)):
        before = [terms[n] for n in adjusted_for(terms, position, type)]
        is_last = len(before) == len(terms) - 1
        small = fit.score(before)
        large = fit.own_score if is_last else fit.score([*before, terms[position]])
        changes.append((large.rank - small.rank, small.deviance - large.deviance))
    df, deviances = np.transpose(changes)
    return df.astype(np.intp), deviances


def least_squares_reductions(solution: Solution, design: Design, type: int) -> tuple[Ints, Floats]:
    """Put each term's columns last. Its own effects then give its squares, with no subtraction."""
    terms, intercept = design.formula.terms, design.formula.intercept
    df, squares = np.zeros(len(terms), dtype=np.intp), np.zeros(len(terms))
    for position in range(len(terms)):
        before, kept, factor = adjusted_for(terms, position, type), solution.kept, solution.factor
        if before != list(range(position)):
            columns = [0] * intercept + design.columns_of([*before, position])
            kept, factor = solution.triangle.eliminate(np.array(columns), intercept)
        effects = factor[:-1, -1][design.owners[kept] == position]
        df[position], squares[position] = len(effects), effects @ effects
    return df, squares


def variance_columns(
    names: Sequence[str], df: Ints, squares: Floats, df_residual: int, rss: float
) -> dict[str, Any]:
    """The rows of terms that have any df, and then the residuals."""
    names = [name for name, size in zip(names, df.tolist(), strict=True) if size]
    df, squares = df[df > 0], squares[df > 0]
    test = reduction_test(squares, df, ratio(rss, df_residual), df_residual)
    df, squares = np.append(df, df_residual), np.append(squares, rss)
    return {
        "term": [*names, "Residuals"],
        "df": df,
        "sum_sq": squares,
        "mean_sq": ratio(squares, df),
        "statistic": np.append(test.statistic, np.nan),
        "p_value": np.append(test.p_value, np.nan),
    }


def effect_columns(columns: dict[str, Any], score: Score) -> dict[str, Floats]:
    """Eta², partial eta² and omega², which is less biased and is never shown below zero."""
    squares, noise = np.append(columns["sum_sq"][:-1], np.nan), score.mean_deviance
    omega = ratio(squares - columns["df"] * noise, score.null_deviance + noise)
    return {
        "eta_sq": ratio(squares, score.null_deviance),
        "partial_eta_sq": ratio(squares, squares + score.deviance),
        "omega_sq": np.maximum(omega, 0),
    }


def no_type_three(terms: Sequence[object]) -> LeanfitError:
    return LeanfitError(
        f"Type III tests are not defined here, as part of {quoted(terms)} cannot be estimated: "
        "the design has an empty cell or an aliased column. Use `type=2`, or drop the term."
    )


def adjusted_for(terms: Sequence[Term], position: int, type: int) -> list[int]:
    if type == 1:
        return list(range(position))
    key = terms[position].key
    return [
        n for n, term in enumerate(terms) if n != position and (type == 3 or not key < term.key)
    ]


def has_crossed_factor(design: Design) -> bool:
    """Whether the coding of factors can change a Type III test."""
    return any(
        part.first_level and (len(coding.parts) > 1 or not design.formula.intercept)
        for coding in design.codings
        for part in coding.parts
    )


def _under_sum_coding(fit: Fit) -> Fit:
    if fit.aliased_terms:
        raise no_type_three([fit.terms[position] for position in fit.aliased_terms])
    recoded = fit.fit_to(sum_coded(fit.frame))
    one, other = fit.own_score, recoded.own_score
    if abs(one.deviance - other.deviance) > 1e-6 * one.null_deviance:
        raise LeanfitError(NEEDS_MARGINS)
    return recoded
