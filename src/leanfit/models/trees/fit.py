"""The public function for trees."""

from typing import Any

from leanfit.data import Data, as_table
from leanfit.design import learn
from leanfit.errors import LeanfitError, require_count, require_number, warn
from leanfit.models.trees.model import Settings, TreeFit
from leanfit.numerics.trees.growing import Limits
from leanfit.results import recorded

MOST_DEPTH = 30


@recorded
def tree(
    formula: str,
    data: Data,
    cp: float | str = 0.01,
    min_split: int = 20,
    min_leaf: int | None = None,
    max_depth: int = MOST_DEPTH,
    weights: Any = None,
    subset: Any = None,
    seed: int = 0,
) -> TreeFit:
    """Fit a regression tree, or a classification tree if the response is a factor.

    Args:
        formula: Such as `"y ~ ."`. A tree finds its own curves and interactions.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        cp: The share of the total error that a split must remove to be kept. `"cv"` takes the
            smallest tree within one standard error of the best under cross-validation.
        min_split: The fewest rows that a node must have to be split.
        min_leaf: The fewest rows in a leaf. By default a third of `min_split`.
        max_depth: The most splits between the root and a leaf.
        weights: As in `lm`; and so is `subset`.
        seed: For dealing the rows into folds.
    """
    is_validated = isinstance(cp, str) and cp.casefold() == "cv"
    if not is_validated and (isinstance(cp, str) or require_number("cp", cp) < 0):
        raise LeanfitError(f'`cp` must be a number from 0 up, or "cv", not {cp!r}.')
    require_count("min_split", min_split, 2)
    least = (
        max(round(min_split / 3), 1) if min_leaf is None else require_count("min_leaf", min_leaf, 1)
    )
    if require_count("max_depth", max_depth, 1) > MOST_DEPTH:
        raise LeanfitError(f"`max_depth` can be {MOST_DEPTH} at most, not {max_depth:,}.")
    limits = Limits(int(min_split), least, int(max_depth))
    settings = Settings(None if is_validated else float(cp), limits, require_count("seed", seed))
    frame, notes = learn(formula, as_table(data), weights, subset)
    fit = TreeFit.assemble(frame, settings, notes)
    warn(fit.notes)
    return fit
