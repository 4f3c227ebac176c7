"""A first look at a model's variables, for its report."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from leanfit.charts.groups import split
from leanfit.data.columns import as_factor
from leanfit.design import Frame
from leanfit.display import (
    Block,
    Bullets,
    Field,
    Grid,
    Paragraph,
    Picture,
    counts,
    labels,
    number,
    percent,
)
from leanfit.errors import listing, quoted
from leanfit.explore.chart import MOST_COLOURS, choose_chart, mean_by, shares_along
from leanfit.explore.layouts import side_by_side
from leanfit.explore.reading import grouping_variables, plain_predictors
from leanfit.explore.variables import Variable, as_response, name_of, variable
from leanfit.formula.syntax import Call, Node
from leanfit.kernels.scatter import correlation
from leanfit.numerics.arrays import Floats, quiet
from leanfit.prose.scatter import describe_scatter
from leanfit.prose.shapes import describe_groups, describe_levels, describe_numbers, describe_shares

_MOST_LISTED, _MOST_DRAWN, _MOST_DESCRIBED = 24, 9, 5  # predictors
_MOST_LEVELS = 15  # in a small panel
_RANKED_ROWS = 5000
_TWINS, _FEWEST_FOR_TWINS = 0.94, 20  # a correlation, and the rows needed to trust it


def overview(frame: Frame) -> list[Block]:
    """Tables of the variables, then the response alone and against each predictor."""
    nodes = plain_predictors(frame.design.formula, frame.table)
    response = _read(frame, frame.design.formula.response)
    outcome = _weighted(as_response(response), frame.weights)
    y = _per_exposure(frame, outcome)
    ranked = _by_strength(frame, y, nodes) if len(nodes) > _MOST_DESCRIBED else nodes
    listed = {node: _read(frame, node) for node in nodes if node in ranked[:_MOST_LISTED]}
    blocks = _tables([response, *listed.values()], len(nodes) - len(listed))
    blocks += _alone(frame, outcome)
    if not nodes:
        return blocks
    drawn = [x for node, x in listed.items() if node in ranked[:_MOST_DRAWN]]
    blocks.append(
        _against(y, drawn, len(nodes), frame.table_weights is not None and y.trials is None)
    )
    if len(nodes) == 1:
        return [*blocks, Paragraph(_relation(y, drawn[0], frame.row_label, is_brief=False))]
    words = _relations(y, [listed[node] for node in ranked[:_MOST_DRAWN]], frame.row_label)
    which = "Each predictor" if len(nodes) <= _MOST_DESCRIBED else "The closest relationships, each"
    opening = Paragraph(f"{which} taken alone, with no allowance for the others:")
    return [*blocks, opening, Bullets(words)]


def _read(frame: Frame, node: Node) -> Variable:
    column = frame.variable(node)
    is_group = node in grouping_variables(frame.design.formula)
    found = variable(node, as_factor(column) if is_group else column, frame.table)
    return found.as_levels() if found.levels else found


def _weighted(y: Variable, weights: Floats | None) -> Variable:
    """A table of outcomes with their frequencies as weights would otherwise show 50% throughout."""
    return y if y.trials is None or weights is None else replace(y, trials=y.trials * weights)


def _per_exposure(frame: Frame, y: Variable) -> Variable:
    """A count with `offset(log(t))` is compared as a rate, or the figure would mostly show t."""
    match frame.design.formula.offsets:
        case (Call(arguments=(Call("log", (exposure,), ()),)),) if (
            not y.levels
            and (y.values >= 0).all()
            and (y.values % 1 == 0).all()
            and y.trials is None
        ):
            return Variable(f"{y.name} / {name_of(exposure)}", y.values / np.exp(frame.offset()))
    return y


def _by_strength(frame: Frame, y: Variable, nodes: Sequence[Node]) -> list[Node]:
    """The predictors, from the most closely related to the response, judged on a sample."""
    if frame.n_rows > _RANKED_ROWS:
        rows = np.random.default_rng(0).choice(frame.n_rows, _RANKED_ROWS, replace=False)
        frame, y = frame.taking(rows), y[rows]
    return sorted(nodes, key=lambda node: -_explained(y, _read(frame, node)))


@quiet
def _explained(y: Variable, x: Variable) -> float:
    """The adjusted R² of the means in groups of x, which also sees a curve."""
    count = int(np.clip(np.sqrt(len(x)) / 1.5, 2, 12))
    x = x.as_groups(count, count)
    y = y.lumped(MOST_COLOURS)
    columns = [1.0 * (y.codes == code) for code in range(len(y.levels))] or [y.values]
    misses = [v - mean_by(x.codes, len(x.levels), v, None)[x.codes] for v in columns]
    within = np.sum(np.square(misses)) / (len(x) - len(x.levels))
    share = float(1 - within / np.var(columns, axis=1, ddof=1).sum())
    return share if np.isfinite(share) else 0.0


def _tables(variables: Sequence[Variable], n_unlisted: int) -> list[Block]:
    grids = []
    if measured := [each for each in variables if not each.levels]:
        cells = zip(*map(_summary, measured), strict=True)
        fields = map(Field, ("Mean", "SD", "Lowest", "Median", "Highest"), cells)
        names = labels("Variable", (each.name for each in measured))
        grids.append(Grid([names, *fields], "Numbers, in the rows used"))
    if factors := [each for each in variables if each.levels]:
        grids.append(
            Grid(
                [
                    labels("Variable", (each.name for each in factors)),
                    counts("Levels", (len(each.levels) for each in factors)),
                    labels("Rows at each", map(_commonest, factors)),
                ],
                "Categories, in the rows used",
            )
        )
    if n_unlisted:
        note = f"Not listed: {n_unlisted:,} more, less closely related to the response."
        grids[-1] = replace(grids[-1], footnote=note)
    return list(grids)


def _summary(x: Variable) -> list[str]:
    values = x.values
    spread = float(values.std(ddof=1)) if len(x) > 1 else np.nan
    mean = float(values.mean())
    mean = 0.0 if abs(mean) < 1e-12 * spread else mean  # as after `scale`
    centres = np.array([mean, values.min(), np.median(values), values.max()])
    if x.is_date and (values % 1 == 0).all():
        centres = centres.round()
    texts = [x.say(value) for value in centres]
    texts.insert(1, replace(x, is_date=False).say(spread) + " days" * x.is_date)
    return texts


def _commonest(x: Variable) -> str:
    tally, shown = x.counts, np.flatnonzero(x.largest(4 if len(x.levels) == 4 else 3))
    if len(x.levels) > 4 and not np.ptp(tally):
        return f"{tally[0]:,} at every level"
    texts = [f"{x.levels[code]} ({tally[code]:,})" for code in shown]
    rest = len(x.levels) - len(texts)
    return ", ".join(texts) + (f" and {rest:,} more" if rest else "")


def _alone(frame: Frame, y: Variable) -> list[Block]:
    """Two outcomes need only a sentence."""
    if y.trials is not None:
        total, unit = y.trials.sum(), "rows" if (y.trials == 1).all() else "trials"
        unit = unit if frame.table_weights is None else "by weight"
        events = float(y.values @ y.trials)
        share = f"{percent(events / total)}: {number(events)} of {number(total)} {unit}"
        return [Paragraph(f"Overall, {_share(y)} is {share}.")]
    if y.levels:
        chart, words = "Bar chart", describe_levels(y.counts, y.levels, y.name)
    else:
        chart = "Histogram"
        words = "" if y.is_date else describe_numbers(y.values, y.name, frame.row_label)
    figure = side_by_side([choose_chart(y, None)], [])
    figure.set_figheight(figure.get_figheight() - 1.1)
    return [Picture(figure, f"{chart} of the response, {y.name}.", words)]


def _against(y: Variable, drawn: Sequence[Variable], total: int, is_weighted: bool) -> Picture:
    most = _MOST_LEVELS if len(drawn) > 2 else 2 * _MOST_LEVELS
    figure = side_by_side([choose_chart(x.lumped(most), y) for x in drawn], [])
    if total == len(drawn):
        others = quoted([drawn[0].name]) if total == 1 else "each predictor"
    else:
        others = f"the {len(drawn)} of its {total:,} predictors that are most closely related to it"
    subject = quoted([y.name]) if y.trials is None else f"T{_share(y)[1:]}"
    caption = f"{subject} against {others}." + " The weights are not shown." * is_weighted
    alt = f"{y.name} plotted against {listing((x.name for x in drawn), most=_MOST_DRAWN)}."
    return Picture(figure, alt, caption)


def _relations(y: Variable, xs: Sequence[Variable], row_label: Callable[[int], str]) -> list[str]:
    """Predictors that all but repeat an earlier one share its description."""
    twins: dict[Variable, list[str]] = {}
    for x in xs:
        if (first := next((each for each in twins if _are_twins(each, x)), None)) is not None:
            twins[first].append(x.name)
        elif len(twins) < _MOST_DESCRIBED:
            twins[x] = []
    words = []
    for x, names in twins.items():
        verb = "rises" if len(names) == 1 else "rise"
        echo = f" {quoted(names)} {verb} almost in step with {quoted([x.name])}." if names else ""
        words.append(_relation(y, x, row_label, is_brief=True) + echo)
    return words


def _are_twins(first: Variable, second: Variable) -> bool:
    if first.levels or second.levels or len(first) < _FEWEST_FOR_TWINS:
        return False
    return correlation(first.values, second.values) > _TWINS


def _relation(y: Variable, x: Variable, row_label: Callable[[int], str], is_brief: bool) -> str:
    x = x.as_levels() if x.levels or x.has_at_most(2) else x
    if len(x.levels) == 1:
        return f"{quoted([x.name])} has the same value in every row."
    if y.levels and not x.levels:
        return _medians(x, y)
    if y.levels:
        top = int(y.counts.argmax())
        name = f"Share with {y.name} = {y.levels[top]}"
        y = Variable(name, 1.0 * (y.codes == top), trials=np.ones(len(y)))
    if y.trials is None:
        if x.levels:
            return _medians(y, x)
        return describe_scatter(x.values, y.values, x.name, y.name, row_label, x.say, is_brief)
    if x.levels:
        shares = mean_by(x.codes, len(x.levels), y.values, y.trials)
        return describe_groups(_share(y), shares, x.levels, x.name, percent)
    ranges, _, shares = shares_along(x, y)
    trials = np.bincount(ranges.codes, y.trials)
    return describe_shares(_share(y), shares, trials, ranges.levels, x.name)


def _medians(y: Variable, x: Variable) -> str:
    medians = np.array([np.median(part) for part in split(y.values, x.codes, len(x.levels))])
    return describe_groups(f"the median of {quoted([y.name])}", medians, x.levels, x.name, y.say)


def _share(y: Variable) -> str:
    """From "Share with sex = male", the words for a sentence."""
    _, link, subject = y.name.split(" ", 2)
    return f"the share {link} {quoted([subject])}"
