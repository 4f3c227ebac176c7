"""A fitted regression or classification tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from leanfit.data import Data, Factor, as_table
from leanfit.data.columns import as_factor
from leanfit.data.dates import holds_dates
from leanfit.data.table import NativeTable
from leanfit.design import Frame, bind
from leanfit.design.rows import refuse_stray_text
from leanfit.design.values import numbers
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Picture
from leanfit.errors import LeanfitError, quoted
from leanfit.formula.syntax import Name
from leanfit.kernels.scores import Score, ratio
from leanfit.models.fit import View
from leanfit.models.flexible import Flexible, require_plain_predictors
from leanfit.numerics.arrays import Floats, Ints, frozen
from leanfit.numerics.reduce import SQUARABLE
from leanfit.numerics.trees.growing import Branch, Limits, Response, grow
from leanfit.numerics.trees.importance import importances
from leanfit.numerics.trees.pruning import Path, pruning_path
from leanfit.numerics.trees.splits import Predictors
from leanfit.prose import trees as wording
from leanfit.prose.reading import model_limits
from leanfit.prose.rules import Rules, Variable
from leanfit.prose.voice import PLAIN, Voice

MOST_CLASSES = 100
_FOLDS = 10
_LEAST_CP = 1e-4  # of the tree from which cross-validation prunes


class Settings(NamedTuple):
    cp: float | None  # None if cross-validation is to choose
    limits: Limits
    seed: int


@dataclass(frozen=True, eq=False, repr=False)
class TreeFit(Flexible):
    """A fitted regression or classification tree."""

    settings: Settings
    levels: tuple[str, ...]  # of the response, or none if it is a number
    root: Branch
    cp: float
    searched: Path | None = None  # if cross-validation chose `cp`

    kind = "a tree"
    instead = (
        'A tree chooses its own variables: see `importance()`, and prune it with `cp="cv"`. To '
        "choose between models, run `cross_validate` on each."
    )

    @classmethod
    def assemble(
        cls,
        frame: Frame,
        settings: Settings,
        notes: Sequence[str] = (),
        levels: tuple[str, ...] = (),
    ) -> Self:
        require_plain_predictors(frame, "tree")
        levels, cp = levels or _classes(frame), _LEAST_CP if settings.cp is None else settings.cp
        root = grow(_predictors(frame), _response(frame, levels), settings.limits, cp)
        fit = cls(frame, settings, levels, root, cp)
        if settings.cp is None:
            cp = float(fit.path.typical_cp[fit.path.chosen])
            fit = replace(fit, root=root.pruned(cp * root.risk), cp=cp, searched=fit.path)
        if not fit.root.children:
            notes = [*notes, wording.no_split_note(frame.n_rows, settings.limits, settings.cp)]
        return replace(fit, notes=tuple(notes))

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        is_alike = frame.design.formula.response == self.frame.design.formula.response
        is_all = frame.n_rows >= self.frame.n_rows
        return self.assemble(frame, self.settings, notes, self.levels * (is_alike or not is_all))

    def tidy(self) -> NativeTable:
        """A row for each leaf: `leaf rule n estimate`, then `std_dev`, or its class's `share`."""
        leaves = self.root.leaves
        values = np.array([leaf.value for leaf in leaves])
        columns: dict[str, Any] = {"leaf": np.arange(1, len(leaves) + 1)}
        columns |= {"rule": self.rules.of_leaves(), "n": np.array([leaf.n_rows for leaf in leaves])}
        if self.levels:
            shares = np.array([leaf.shares.max() for leaf in leaves])
            return self._table(columns | {"estimate": self._named(values), "share": shares})
        weights = np.bincount(self.leaf_of_rows, self.frame.weights)
        sizes, risks = columns["n"], np.array([leaf.risk for leaf in leaves])
        spread = np.sqrt(ratio(risks / weights * sizes, sizes - 1))
        return self._table(columns | {"estimate": values, "std_dev": spread})

    def glance(self) -> NativeTable:
        """One row. The accuracy is on the rows that were fitted, and so flatters the tree."""
        score, rows = self.own_score, self.frame.positions
        depth = max(len(path) for path in self.rules.paths)
        sizes = {"n": score.n, "n_leaves": score.rank, "depth": depth, "cp": self.cp}
        return self._row(**sizes, **self.accuracy(rows, self.fitted), deviance=score.deviance)

    def importance(self) -> NativeTable:
        """`term importance share own`, most important first.

        `importance` is the impurity that a variable's splits remove, plus credit for the splits
        that it could stand in for. `own` leaves that credit out.
        """
        names, whole, own = self.importances
        return self._table(
            {"term": names, "importance": whole, "share": ratio(whole, whole.sum()), "own": own}
        )

    def pruning(self) -> NativeTable:
        """A row for each smaller tree: `cp n_leaves error cv_error cv_std_error`.

        The errors are shares of that of a tree with no split.
        """
        return self._table(self.path._asdict())

    def augment(self) -> NativeTable:
        """Every row of the data, with its `.leaf` and `.fitted` value or class."""
        spread = self.frame.spread
        columns: dict[str, Any] = {".leaf": spread(self.leaf_of_rows.astype(float) + 1)}
        if self.levels:
            columns[".fitted"] = np.array(self._named(spread(self.fitted)), dtype=object)
        else:
            columns |= {".fitted": spread(self.fitted), ".residual": spread(self.residuals)}
        return self.frame.table.extended(columns)

    def predict(
        self, new: Data = None, interval: str | None = None, level: float = 0.95
    ) -> NativeTable:
        """`fit leaf extrapolated` for each row, and for classes `probability[LEVEL]` of each."""
        if interval is not None:
            raise LeanfitError(
                "A tree has no intervals: its leaves were chosen to look unlike each other. "
                "`cross_validate` shows how far its predictions miss."
            )
        table = self.frame.table if new is None else as_table(new)
        frame, leaves = bind(self.frame.design, table), self.root.leaves
        places = self._leaf_of(frame)
        fit = frame.spread(self._values[places])
        columns: dict[str, Any] = {"fit": self._named(fit) if self.levels else fit}
        for name, shares in zip(self.levels, np.array([e.shares for e in leaves]).T, strict=True):
            columns[f"probability[{name}]"] = frame.spread(shares[places])
        columns |= {
            "leaf": frame.spread(places.astype(float) + 1),
            "extrapolated": self.ranges.is_beyond(table),
        }
        return table.beside(columns)

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.trees.checks import findings

        return findings(self, order)

    def views(self) -> Mapping[str, View]:
        from leanfit.models.plots.views import CLASS_TREE_VIEWS, NUMBER_TREE_VIEWS

        return CLASS_TREE_VIEWS if self.levels else NUMBER_TREE_VIEWS

    def pictures(self) -> list[Picture]:
        kinds = ["tree", "importance"][: len(self.frame.design.formula.predictors)]
        return [self.views()[kind](self) for kind in kinds if self.root.children]

    def check_pictures(self) -> list[Picture]:
        return [
            self.views()[kind](self)
            for kind in ("pruning", "confusion" if self.levels else "mcheck")
        ]

    def blocks(self) -> list[Block]:
        return wording.summary(self._account)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.explanation(self._account, *self.importances[:2], voice)

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.headline(self._account, voice)

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return model_limits(self.frame, voice, wording.LIMIT)

    def refusal(self, verb: str) -> str:
        return self._no_residuals() if verb == "mcheck" and self.levels else super().refusal(verb)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.levels

    @property
    def dispersion(self) -> float:
        return float(self.own_score.mean_deviance)

    @cached_property
    def own_score(self) -> Score:
        leaves = self.root.leaves
        risk = sum(leaf.risk for leaf in leaves)
        return Score(len(leaves), risk, np.nan, self.frame.n_rows, self.root.risk, True)

    @cached_property
    def fitted(self) -> Floats:
        """The fitted values of the rows used, or the positions of their classes in `classes`."""
        return frozen(self._values[self.leaf_of_rows])

    @property
    def residuals(self) -> Floats:
        if self.levels:
            raise LeanfitError(self._no_residuals())
        return super().residuals

    @cached_property
    def leaf_of_rows(self) -> Ints:
        return self._leaf_of(self.frame)

    @cached_property
    def path(self) -> Path:
        if self.searched is not None:
            return self.searched
        x, y, settings = _predictors(self.frame), _response(self.frame, self.levels), self.settings
        if self.frame.n_rows < 2:
            raise LeanfitError("Cross-validation needs at least 2 rows.")
        folds = np.random.default_rng(settings.seed).permutation(self.frame.n_rows) % _FOLDS
        return pruning_path(self.root, x, y, settings.limits, self.cp, folds)

    @cached_property
    def importances(self) -> tuple[list[str], Floats, Floats]:
        weights = self.observed(self.frame.positions)[1]
        own, borrowed = importances(self.root, _predictors(self.frame), weights)
        order = np.argsort(-(whole := own + borrowed), kind="stable")
        return [self.rules.variables[n].name for n in order], whole[order], own[order]

    @cached_property
    def rules(self) -> Rules:
        frame, variables = self.frame, []
        for node, values in zip(
            frame.design.formula.predictors, _predictors(frame).columns, strict=True
        ):
            name = node.name if isinstance(node, Name) else node.label
            is_date = name in frame.table and holds_dates(
                frame.table, name, int(frame.positions[0])
            )
            variables.append(
                Variable(name, frame.design.levels.get(node.label, ()), is_date, values)
            )
        return Rules(self.root, variables)

    def expected(self, rows: Ints) -> Floats:
        return self._values[self._leaf_of(replace(self.frame, rows=rows))]

    def observed(self, rows: Ints) -> tuple[Floats, Floats]:
        values, weights, _ = _response(replace(self.frame, rows=rows), self.levels)
        return values, np.ones(len(rows)) if weights is None else weights

    def loss(self, rows: Ints, expected: Floats | None = None) -> Floats:
        squares = super().loss(rows, expected)
        return (squares > 0) * self.observed(rows)[1] if self.levels else squares

    def accuracy(self, rows: Ints, expected: Floats) -> dict[str, float]:
        if not self.levels:
            return super().accuracy(rows, expected)
        observed, weights = self.observed(rows)
        commonest = np.bincount(observed.astype(np.intp), weights).max() / weights.sum()
        wrong = float(np.average(observed != expected, weights=weights))
        return {"error_rate": wrong, "baseline_error": float(1 - commonest)}

    def strata(self) -> Ints | None:
        return self.observed(self.frame.positions)[0].astype(np.intp) if self.levels else None

    def _leaf_of(self, frame: Frame) -> Ints:
        places = np.empty(frame.n_rows, dtype=np.intp)
        routed = self.root.routed(_predictors(frame), np.arange(frame.n_rows))
        for place, rows in enumerate(rows for node, rows in routed if not node.children):
            places[rows] = place
        return places

    @cached_property
    def _values(self) -> Floats:
        return np.array([leaf.value for leaf in self.root.leaves])

    def _named(self, positions: Floats) -> list[str | None]:
        names = np.array([*self.levels, None], dtype=object)
        return list(names[np.nan_to_num(positions, nan=-1).astype(np.intp)])

    def _no_residuals(self) -> str:
        return 'A classification tree has no residuals. See `plot("confusion")`.'

    @property
    def _account(self) -> wording.Account:
        accuracy = self.accuracy(self.frame.positions, self.fitted)
        return wording.Account(
            self.frame, self.rules, self.levels, accuracy, self.cp, self.settings.cp is None
        )


def _predictors(frame: Frame) -> Predictors:
    nodes, levels = frame.design.formula.predictors, frame.design.levels
    columns = [
        c.codes
        if isinstance(c := frame.variable(node), Factor) and node.label in levels
        else numbers(c)
        for node in nodes
    ]
    return Predictors(columns, [len(levels.get(node.label, ())) for node in nodes])


def _response(frame: Frame, levels: tuple[str, ...]) -> Response:
    if not levels:
        if not np.abs(values := frame.response()).max() < SQUARABLE:
            raise LeanfitError("The values are too large to square. Rescale the response.")
        return Response(values, frame.weights, 0)
    codes = as_factor(frame.variable(frame.design.formula.response)).recode(levels).codes
    return Response(codes.astype(float), frame.weights, len(levels))


def _classes(frame: Frame) -> tuple[str, ...]:
    node = frame.design.formula.response
    if not isinstance(column := frame.variable(node), Factor):
        if column.ndim > 1:
            raise node.span.error("A tree has one response. For two counts, use `glm`.")
        return ()
    refuse_stray_text(node, column, frame.table)
    if len(levels := column.used_levels()) > MOST_CLASSES:
        raise node.span.error(
            f"{quoted([node])} has {len(levels):,} classes. A tree takes {MOST_CLASSES} at most."
        )
    return levels
