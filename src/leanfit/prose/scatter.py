"""A scatter in words: form, direction, strength and unusual points. No test is quoted."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from leanfit.display import number
from leanfit.errors import counted, listing, quoted
from leanfit.kernels.scatter import Scatter, read_scatter

_STRENGTHS = ((0.9, "very strong"), (0.7, "strong"), (0.4, "moderate"), (0.0, "weak"))
_FEW_POINTS = 20
_CURVES = {
    "flattening": "{y} {moves} steeply at first and then more slowly",
    "steepening": "{y} {moves} slowly at first and then more steeply",
    "bent": "{y} {moves} overall, but at an uneven rate",
    "valley": "{y} falls and then rises, and is lowest where {x} is about {turn}",
    "arch": "{y} rises and then falls, and is highest where {x} is about {turn}",
    "wave": "{y} changes direction more than once",
}


def describe_scatter(
    x: ArrayLike,
    y: ArrayLike,
    x_name: str,
    y_name: str,
    row_label: Callable[[int], str],
    say_x: Callable[[float, int], str] = number,
    is_brief: bool = False,
) -> str:
    """A few sentences. `row_label` names a place in the arrays, and the names come unquoted.

    A brief description, as one of several, names only points that stray from a pattern.
    """
    found, names = read_scatter(x, y), (quoted([x_name]), quoted([y_name]))
    pattern = _pattern(found, *names, say_x)
    if found.lever is not None:
        pattern = (
            f"Row {row_label(found.lever)} lies far from the others in {names[0]}, and decides "
            f"the correlation (r = {_r(found.r_all)} with it). "
            f"Without it, {pattern[0].lower()}{pattern[1:]}"
        )
    unusual = (
        ""
        if is_brief and (not found.outliers or found.form == "none")
        else _outliers(found, row_label)
    )
    sentences = [pattern, _fan(found, *names), _clusters(found), unusual]
    return " ".join(filter(None, sentences))


def _pattern(found: Scatter, x: str, y: str, say_x: Callable[[float, int], str]) -> str:
    if found.form == "too_few":
        return f"With {counted(found.n, 'point')}, the plot of {y} against {x} can show no pattern."
    if found.form in ("constant_x", "constant_y"):
        constant = x if found.form == "constant_x" else y
        return f"{constant} has the same value in every row, so no relationship can be seen."
    if found.form == "none":
        few = f", though {found.n} points can show only a strong one" * (found.n < _FEW_POINTS)
        return f"There is no clear trend in {y} as {x} increases ({_correlation(found)}){few}."
    strength = next(word for least, word in _STRENGTHS if round(found.strength, 2) >= least)
    opening = f"The relationship between {y} and {x} is"
    if found.form == "line":
        sign, verb = ("positive", "rise") if found.direction > 0 else ("negative", "fall")
        if found.strength > 1 - 1e-10:
            return f"{opening} {sign} and exactly linear ({_correlation(found)})."
        return (
            f"{opening} {strength}, {sign} and roughly linear ({_correlation(found)}): "
            f"{y} tends to {verb} as {x} increases."
        )
    moves = "rises" if found.direction > 0 else "falls"
    turn = say_x(found.turn, 3) if found.form in ("valley", "arch") else ""
    course = _CURVES[found.form].format(x=x, y=y, moves=moves, turn=turn)
    missed = "most" if found.r**2 < found.strength**2 / 2 else "part"
    understated = (
        f" A straight line ({_correlation(found)}) misses {missed} of this."
        if found.strength - abs(found.r) > 0.1
        else ""
    )
    return f"{opening} {strength} and curved: as {x} increases, {course}.{understated}"


def _correlation(found: Scatter) -> str:
    if found.lever is not None or abs(found.r - found.r_all) < 0.05:
        return f"r = {_r(found.r if found.lever is not None else found.r_all)}"
    points = "point" if found.n_outliers == 1 else "points"
    return f"r = {_r(found.r_all)}, or {_r(found.r)} without the unusual {points}"


def _r(value: float) -> str:
    return f"{value:z.3f}" if 0.995 <= abs(value) < 0.9995 else f"{value:z.2f}"


def _fan(found: Scatter, x: str, y: str) -> str:
    if not found.fan:
        return ""
    return f"The spread of {y} {'widens' if found.fan > 0 else 'narrows'} as {x} increases."


def _clusters(found: Scatter) -> str:
    if not found.clustered:
        return ""
    return "The points fall into separate clusters, and the pattern within each may differ."


def _outliers(found: Scatter, row_label: Callable[[int], str]) -> str:
    rows = listing(map(row_label, found.outliers))
    pattern = "the rest" if found.form == "none" else "the pattern"
    if found.n_outliers > len(found.outliers):
        return f"{found.n_outliers:,} rows lie far from {pattern}, the farthest being rows {rows}."
    if found.outliers:
        subject = f"Row {rows} lies" if found.n_outliers == 1 else f"Rows {rows} lie"
        return f"{subject} far from {pattern}."
    is_judged = found.form not in ("too_few", "constant_x", "constant_y") and found.lever is None
    return "No point stands out." if is_judged else ""
