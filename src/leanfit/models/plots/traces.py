"""A fit's predictions along one input, split by another, with the rows that go beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from leanfit.charts.curves import MOST_BANDS, MOST_TRACES, Dots, Trace
from leanfit.charts.points import thinned
from leanfit.diagnostics.calibration import bins_of
from leanfit.models.fit import Fit
from leanfit.models.plots.inputs import Input, Inputs, response_name
from leanfit.numerics.arrays import Bools, Floats, Ints, quiet

_STEPS = 100
_SHARES = (0.1, 0.5, 0.9)  # where a measurement is held when it splits the lines
_LEAST_BINNED = 30


class Rows:
    """A fit's rows, ready to be shown beside predictions that hold other inputs fixed."""

    def __init__(self, inputs: Inputs, most: int) -> None:
        self.inputs, self.fit, self.most = inputs, inputs.fit, most
        self.response, self.weights = self.fit.observed(self.fit.frame.positions)

    @cached_property
    def is_binary(self) -> bool:
        return is_chance(self.fit) and bool(((self.response == 0) | (self.response == 1)).all())

    @cached_property
    def are_weighted(self) -> bool:
        return bool(np.ptp(self.weights))

    @cached_property
    def expected(self) -> Floats:
        return self.fit.expected(self.fit.frame.positions)

    @cached_property
    def sample(self) -> Ints:
        return thinned(self.response - self.expected, most=self.most)

    @quiet
    def adjusted(self, rows: Ints, moved: Floats) -> Floats:
        """The response of rows whose mean is `moved`, each keeping its own residual."""
        response, expected = self.response[rows], self.expected[rows]
        if self.fit.link == "log" and self.fit.family != "gaussian":
            return np.asarray(moved * response / expected)
        if is_chance(self.fit) and not self.is_binary:
            # Scaling the odds keeps a proportion between 0 and 1.
            events = response * moved * (1 - expected)
            return np.asarray(events / (events + (1 - response) * (1 - moved) * expected))
        return np.asarray(moved + response - expected)


@dataclass(frozen=True, eq=False)
class Slice:
    """What one panel shows. `fixed` holds some inputs at positions other than the typical."""

    inputs: Inputs
    across: Input
    by: Input | None = None
    fixed: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def splits(self) -> Floats:
        return np.zeros(1) if self.by is None else splits_of(self.by, MOST_TRACES)

    @property
    def varied(self) -> list[Input]:
        return [self.across] if self.by is None else [self.across, self.by]

    @property
    def is_whole(self) -> bool:
        """Whether each row's own prediction lies on one of the lines."""
        splitting = [*self.varied[1:], *(self.inputs.every[name] for name in self.fixed)]
        are_levels = all(each.levels for each in splitting)
        return are_levels and 1 + len(splitting) == len(self.inputs.every)

    def traces(self, intervals: Sequence[str], level: float) -> list[Trace]:
        spans = [self._span(split) for split in self.splits]
        sizes = [len(span) for span in spans]
        grid = self._grid(np.concatenate(spans), self.splits.repeat(sizes))
        wanted = intervals if len(spans) <= MOST_BANDS else ()
        parts = [
            self.inputs.predict(grid)["fit"],
            *(
                self.inputs.band(grid, kind, level) if kind in wanted else None
                for kind in ("confidence", "prediction")
            ),
        ]
        traces, stops = [], np.cumsum(sizes)
        for split, span, stop in zip(self.splits, spans, stops, strict=True):
            y, *bands = (p if p is None else p[..., stop - len(span) : stop] for p in parts)
            name = "" if self.by is None else self.by.say(split)
            traces.append(Trace(name, span, np.asarray(y, dtype=float), *bands))
        return traces

    def dots(self, rows: Rows) -> list[Dots]:
        """The rows as observed if the lines are their own, and else moved to the held values."""
        taken = np.arange(len(rows.response)) if self.is_whole else rows.sample
        taken = taken[self._is_in_panel[taken]]
        trace = self._trace_of(taken)
        taken, trace = taken[trace >= 0], trace[trace >= 0]
        x, y = self.across.positions[taken], rows.response[taken]
        if not self.is_whole:
            y = rows.adjusted(taken, self.inputs.predict(self._grid(x, self.splits[trace]))["fit"])
        is_known = np.isfinite(y)
        taken, x, y, trace = taken[is_known], x[is_known], y[is_known], trace[is_known]
        if not len(taken):
            return []
        weights = rows.weights[taken]
        shown = rows.response[taken] if rows.is_binary else y
        dots = Dots(x, shown, trace, weights if rows.are_weighted else None)
        # A level's adjusted share would only repeat its fitted value.
        has_shares = rows.is_binary and (self.is_whole or not self.across.levels)
        if not has_shares or len(x) < _LEAST_BINNED or len(self.splits) > MOST_BANDS:
            return [dots]
        return [dots, _binned(x, y, trace, weights, by_level=bool(self.across.levels))]

    @cached_property
    def _is_in_panel(self) -> Bools:
        """A panel for one level of a factor has that level's rows."""
        is_in = np.isfinite(self.across.positions)
        for name, position in self.fixed.items():
            if (each := self.inputs.every[name]).levels:
                is_in &= each.positions == position
        return is_in

    def _grid(self, x: Floats, splits: Floats) -> dict[str, Floats]:
        grid = {name: np.full(len(x), position) for name, position in self.fixed.items()}
        return grid | {self.across.name: x} | ({} if self.by is None else {self.by.name: splits})

    def _span(self, split: float) -> Floats:
        """A level's line covers its own rows only: beyond them it would be a guess."""
        if self.by is None or not self.by.levels or self.across.levels:
            return self.across.span(_STEPS)
        own = self.across.positions[self._is_in_panel & (self.by.positions == split)]
        return self.across.span(_STEPS, own if len(own) else None)

    def _trace_of(self, rows: Ints) -> Ints:
        """The trace nearest to each row, or -1 if its level has none."""
        if self.by is None:
            return np.zeros(len(rows), dtype=np.intp)
        positions, splits = self.by.positions[rows], self.splits
        nearest = np.searchsorted((splits[1:] + splits[:-1]) / 2, positions)
        return np.where(splits[nearest] == positions, nearest, -1) if self.by.levels else nearest


def splits_of(by: Input, most: int) -> Floats:
    """The positions of the commonest levels, or a low, a middle and a high value."""
    if not by.levels:
        found = np.unique(by.quantiles(*_SHARES))
        return found if len(found) > 1 else np.unique(by.span(2))
    codes = by.positions[np.isfinite(by.positions)].astype(np.intp)
    return np.sort(np.argsort(-np.bincount(codes), kind="stable")[:most]).astype(float)


def is_chance(fit: Fit) -> bool:
    return fit.family.endswith("binomial") and not fit.family.startswith("negative")


def mean_name(fit: Fit) -> str:
    """What the fit predicts, for an axis."""
    outcome = getattr(fit, "outcome", None)
    if outcome is None or not is_chance(fit):
        return response_name(fit)
    return f"Probability of {outcome.event_phrase}".replace("`", "")


def _binned(x: Floats, y: Floats, trace: Ints, weights: Floats, by_level: bool) -> Dots:
    """The share of events among each trace's rows with similar values of `x`."""
    parts = []
    for place in np.unique(trace):
        own = trace == place
        bins = np.unique(x[own], return_inverse=True)[1] if by_level else bins_of(x[own])
        own_weights = weights[own]
        total = np.bincount(bins, own_weights)
        means = [np.bincount(bins, own_weights * values[own]) / total for values in (x, y)]
        parts.append([*means, np.full(len(total), place)])
    middles, shares, places = np.concatenate(parts, axis=1)
    return Dots(middles, shares.clip(0, 1), places.astype(np.intp), are_summaries=True)
