"""Whether the residuals have one spread throughout."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from leanfit.data import Column, Factor
from leanfit.diagnostics.finding import Finding, Limits, too_few
from leanfit.diagnostics.sampling import sample_of
from leanfit.display import number
from leanfit.errors import quoted
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.distributions import chisq_upper

# Of the variance's standard deviation over its mean. Two equal groups reach these when one's
# spread is 1.22 and 1.62 times the other's.
_LIMITS = Limits(0.2, 0.45)
_DESCRIBED_ROWS = 50_000
_FEWEST_IN_LEVEL = 3

ROBUST_ERRORS = 'Use `tidy(errors="HC3")`, whose errors allow for unequal variances.'


class Explained(NamedTuple):
    """A regression of the squared residuals on some predictors."""

    share: float  # its R²
    df: int
    # The name and values of the predictor that tells most. Asked for only if the check fails.
    leader: Callable[[], tuple[str, Column]] | None = None


def along_curves(residuals: Floats, predictors: Mapping[str, Floats]) -> Explained:
    """For a curve, whose spread may rise and fall again: a parabola in each predictor."""
    squares = np.square(residuals / np.abs(residuals).max())
    squares -= squares.mean()
    scaled = np.array([(x - x.mean()) / (x.std() or 1) for x in predictors.values()])
    columns = np.vstack([scaled, scaled**2])
    columns -= columns.mean(axis=1, keepdims=True)
    products = columns @ squares
    slopes, _, rank, _ = np.linalg.lstsq(columns @ columns.T, products, rcond=1e-10)
    leader = list(predictors.items())[int((slopes * products).argmax()) % len(predictors)]
    return Explained(float(slopes @ products / (squares @ squares)), int(rank), lambda: leader)


@quiet
def equal_variance(
    residuals: Floats,
    fitted: Floats,
    df: float,
    on_predictors: Explained | None = None,
    advice: str = ROBUST_ERRORS,
) -> Finding:
    """Koenker's studentized Breusch-Pagan test, on the predictors or else on the fitted values.

    A trend with the fitted values counts in either case, as many predictors would dilute it.
    """
    n, squares = len(residuals), np.square(residuals / np.abs(residuals).max())
    mean = squares.mean()
    squares -= mean
    total, centred = squares @ squares, fitted - fitted.mean()
    spread = centred @ centred
    is_flat = not spread > 1e-24 * (fitted @ fitted)
    on_fitted = Explained(0.0 if is_flat else (centred @ squares) ** 2 / (spread * total), 1)
    main = on_predictors or on_fitted
    if not main.df or (is_flat and on_predictors is None):
        return Finding("equal_variance", "unchecked", "There is no predictor to vary with.")
    if df < 2 or not total > 1e-20 * n * mean**2:
        evidence = too_few(df) if df < 2 else "The residuals are all of one size."
        return Finding("equal_variance", "unchecked", evidence)

    p_value = float(chisq_upper(n * main.share, main.df))
    p_fitted = float(chisq_upper(df * on_fitted.share, 1)) * min(main.df, 4)
    # In small groups the squared residuals resemble each other, which inflates n times R².
    p_main = float(chisq_upper(df * main.share, main.df))
    strongest = on_fitted if p_fitted <= p_main else main
    size = np.sqrt(max(strongest.share - strongest.df / df, 0) * total / n) / mean
    verdict = _LIMITS.verdict(size, min(p_main, p_fitted), df)
    found = Finding("equal_variance", verdict, "", "", n * main.share, p_value, (), "Breusch-Pagan")
    if verdict == "unchecked":
        return found._replace(evidence=too_few(df))
    if verdict == "ok":
        how = "changes only slightly" if p_main < 0.05 else "shows no clear change"
        return found._replace(evidence=f"The residuals' spread {how}.")
    rows = sample_of(n, _DESCRIBED_ROWS)
    contrasts = [] if is_flat else [_contrast(residuals[rows], "the fitted values", fitted[rows])]
    if main.leader:
        name, values = main.leader()
        contrasts.append(_contrast(residuals[rows], quoted([name]), values[rows]))
    ratio, places = max(contrasts, key=lambda contrast: contrast[0], default=(1.0, ""))
    if 1.15 < ratio < 1e6:
        evidence = f"The residuals' spread is {number(ratio, 2)} times as large {places}."
    elif ratio >= 1e6:
        evidence = f"The residuals' spread is far from being the same {places}."
    else:
        evidence = "The residuals' spread changes with the predictors."
    return found._replace(evidence=evidence, advice=advice)


def _contrast(residuals: Floats, name: str, values: Column) -> tuple[float, str]:
    """The largest ratio of spreads between levels or outer thirds, and where it lies."""
    if isinstance(values, Factor):
        codes, places = values.codes, [f"where {name} is {quoted([v])}" for v in values.levels]
    else:
        low, high = np.quantile(values, [1 / 3, 2 / 3])
        is_high = values >= high if low < high or high == values.max() else values > high
        codes = np.where(is_high, 1, np.where(values <= low, 0, 2))
        of = "fitted values" if name == "the fitted values" else name
        places = [f"at low {of}", f"at high {of}"]
    sizes = np.bincount(codes, minlength=len(places))[: len(places)]
    sums = np.bincount(codes, residuals**2, minlength=len(places))[: len(places)]
    if len(usable := np.flatnonzero(sizes >= _FEWEST_IN_LEVEL)) < 2:
        return 1.0, ""
    spreads = np.sqrt(sums[usable] / sizes[usable])
    most, least = usable[spreads.argmax()], usable[spreads.argmin()]
    if isinstance(values, Factor):
        other = f"where it is {quoted([values.levels[least]])}"
    else:
        other = "at high" if least else "at low"
    return float(spreads.max() / spreads.min()), f"{places[most]} as {other}"
