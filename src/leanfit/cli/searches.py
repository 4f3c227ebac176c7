"""Turn the command line's options into a search."""

from contextlib import suppress
from typing import Any

import leanfit as lf
from leanfit.errors import require_choice

_DIRECTIONS = {"backward": "backward", "forward": "forward", "stepwise": "both"}


def search(
    fit: Any,
    method: str,
    criterion: str | None,
    keep: list[str] | None,
    max_terms: int | None,
    costs: list[str] | None,
    time_limit: float,
) -> Any:
    """The selection that the options ask for."""
    methods = ["all", *_DIRECTIONS, "simplify", "best_subsets"]
    method = require_choice("--method", method.replace("-", "_"), methods)
    if criterion and method in ("all", "simplify"):
        raise lf.LeanfitError("`--criterion` goes with one search, such as `--method backward`.")
    if costs and method != "all":
        raise lf.LeanfitError("`--cost` goes with `--method all`.")
    options: dict[str, Any] = {"keep": keep, "max_terms": max_terms}
    if criterion:
        options["criterion"] = criterion
    if method == "all":
        prices = dict(map(_cost, costs)) if costs else None
        return lf.select(fit, costs=prices, time_limit=time_limit, **options)
    if method == "simplify":
        return lf.simplify(fit, **options)
    if method == "best_subsets":
        return lf.best_subsets(fit, time_limit=time_limit, **options)
    return lf.stepwise(fit, _DIRECTIONS[method], **options)


def _cost(text: str) -> tuple[str, float]:
    name, _, amount = text.rpartition("=")
    if name.strip():
        with suppress(ValueError):
            return name.strip(), float(amount)
    raise lf.LeanfitError(f"Write a cost as NAME=NUMBER, not as `{text}`.")
