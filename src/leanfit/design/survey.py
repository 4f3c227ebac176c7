"""Find the rows of a table that a formula can use, and the levels that they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from leanfit.data import Column, Factor
from leanfit.design.evaluate import ALL, Evaluator
from leanfit.design.frame import Frame, LeftOut, Special
from leanfit.design.rows import (
    gaps_behind,
    refuse_stray_text,
    undefined,
    unusable_rows,
)
from leanfit.design.smooths import learn_smooth, smooth_inputs
from leanfit.design.spec import Design
from leanfit.errors import LeanfitError, counted, listing, quoted
from leanfit.formula import Formula
from leanfit.formula.syntax import Name, Node, is_call
from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.threads import in_parallel

# A transformed variable longer than this is worked out again for each block, not stored.
_STORED_ROWS = 20_000
_THREADED_ROWS = 100_000


# Simulations and group-by loops fit one formula to many tables.
_last_design: list[Design | None] = [None]


def _shared(design: Design) -> Design:
    """The last design, if it is the same: it has already worked out its columns and their names."""
    last = _last_design[0]
    if last and last.formula is design.formula and last.levels == design.levels:
        return last
    _last_design[0] = design
    return design


@dataclass
class Survey:
    """Reads each variable once, to find the rows that are usable and the levels that they hold."""

    evaluator: Evaluator
    picked: Bools | None
    known: dict[str, Column] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)
    gaps: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.usable = self.picked
        self._n_picked, self._zero_weight = self.n_usable, 0

    @property
    def n_usable(self) -> int:
        table = self.evaluator.table
        return table.n_rows if self.usable is None else int(np.count_nonzero(self.usable))

    @property
    def rows(self) -> Ints | None:
        return None if self.usable is None or self.usable.all() else np.flatnonzero(self.usable)

    @property
    def left_out(self) -> LeftOut:
        missing = self._n_picked - self._zero_weight - self.n_usable
        n_unpicked = self.evaluator.table.n_rows - self._n_picked
        return LeftOut(n_unpicked, missing, self._zero_weight, self.gaps)

    def weigh(self, weights: Floats | None) -> None:
        """Leave out the rows whose weight is missing or zero."""
        if weights is not None:
            self.exclude([("weights", np.isnan(weights)), ("", weights == 0)])
            self._zero_weight = self.gaps.pop("", 0)

    def exclude(self, gaps: Iterable[tuple[str, Bools]]) -> None:
        for name, is_gap in gaps:
            if count := np.count_nonzero(is_gap if self.picked is None else is_gap & self.picked):
                self.gaps[name] = max(int(count), self.gaps.get(name, 0))
                self.usable = ~is_gap if self.usable is None else self.usable & ~is_gap

    def read(self, variables: Sequence[Node]) -> None:
        is_long = self.evaluator.table.n_rows > _THREADED_ROWS
        findings = (
            in_parallel(self._inspect, variables) if is_long else map(self._inspect, variables)
        )
        faults = []
        for node, finding in zip(variables, findings, strict=True):
            if finding is not None:
                self.exclude(finding[1])
                faults.append((node, finding[0]))
        for node, is_bad in faults:
            if (is_bad := is_bad if self.usable is None else is_bad & self.usable).any():
                raise undefined(node, is_bad, self.evaluator)

    def _inspect(self, node: Node) -> tuple[Bools, list[tuple[str, Bools]]] | None:
        column = self.evaluator.column(node)
        if isinstance(column, Factor) or isinstance(node, Name) or column.size <= _STORED_ROWS:
            self.known[node.label] = column
        if not isinstance(column, Factor) and column.ndim == 2:
            self.widths[node.label] = len(column)
        if (is_bad := unusable_rows(column)) is None:
            return None
        return is_bad, list(gaps_behind(node, column, is_bad, self.evaluator.table))

    def _find_rows(self, variables: Sequence[Node]) -> None:
        self.read(variables)
        if not self.n_usable:
            raise no_rows(self.left_out)

    def _learn_smooths(self, formula: Formula) -> None:
        """Unlike other transforms, a smooth learns from the rows used and not from the table."""
        plain = [node for node in formula.variables if node not in formula.smooths]
        self._find_rows([*plain, *smooth_inputs(formula)])
        rows = self.rows
        column = partial(self.evaluator.column, rows=ALL if rows is None else rows)
        for call in formula.smooths:
            self.evaluator.learned[call.label] = smooth = learn_smooth(call, formula, column)
            self.widths[call.label] = smooth.width

    def frame(self, formula: Formula, allows: Special | None) -> Frame:
        refuse_special(formula, allows)
        if formula.smooths:
            self._learn_smooths(formula)
        else:
            self._find_rows(formula.variables)
        if formula.response.label in self.widths and not is_call(formula.response, "cbind"):
            raise formula.response.span.error("The response must be one column.")
        rows, levels = self.rows, {}
        for node in formula.predictors:
            if isinstance(factor := self.known.get(node.label), Factor):
                refuse_stray_text(node, factor, self.evaluator.table)
                used = (factor if rows is None else factor[rows]).used_levels()
                if len(used) < 2:
                    raise node.span.error(
                        f"{quoted([node])} has only one level, `{used[0]}`, in the rows used, "
                        "so it cannot explain anything. Leave it out of the formula."
                    )
                levels[node.label], self.known[node.label] = used, factor.recode(used)
        design = Design(formula, self.evaluator.learned, levels, self.widths)
        if not design.learned:
            design = _shared(design)
        return Frame(design, self.evaluator.table, rows, known=self.known, allows=allows)


def refuse_special(formula: Formula, allows: Special | None) -> None:
    if formula.random and allows != "random":
        term = formula.random[0]
        raise term.span.error(
            f"`{term}` is a random term, which this kind of model cannot hold. Fit it with `lme`, "
            "or write `I(a | b)` if you mean one condition or another."
        )
    if formula.smooths and allows != "smooth":
        smooth = formula.smooths[0]
        raise smooth.span.error(
            f"`{smooth}` is a smooth, which this kind of model cannot hold. Fit it with `gam`, "
            "or use `poly(x, 2)` for a simple curve."
        )


def no_rows(left_out: LeftOut) -> LeanfitError:
    if left_out.zero_weight and not left_out.gaps.keys() - {"weights"}:
        return LeanfitError("Every weight is zero.")
    if not left_out.gaps:
        return LeanfitError("`subset` picks no rows.")
    gaps = sorted(left_out.gaps.items(), key=lambda gap: -gap[1])
    counts = listing(f"`{name}` lacks {counted(n, 'value')}" for name, n in gaps)
    return LeanfitError(f"No row is complete: {counts}. Leave out the emptiest variables.")
