"""The samples that a test is given: a formula and a table, columns of a table, or arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from leanfit.classical.source import NO_SOURCE, Source
from leanfit.data import Column, Factor, Table, as_column, as_table
from leanfit.data.columns import as_factor, is_missing, warn_of_case
from leanfit.data.sources import is_table, kind_of
from leanfit.design.evaluate import Evaluator
from leanfit.design.rows import gaps_behind, subset_mask, undefined, unusable_rows
from leanfit.design.values import numbers
from leanfit.errors import LeanfitError, counted, quoted
from leanfit.formula import parse_expression, parse_formula
from leanfit.formula.syntax import Chain, Constant, Dot, Name, Node
from leanfit.inference.study import UNNAMED, Study
from leanfit.numerics.arrays import Floats, Ints
from leanfit.prose.effect_sizes import level_text
from leanfit.results import TableKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Variable(NamedTuple):
    """A column under the user's own name for it. Missing values are still in it."""

    name: str
    column: Column


class Given(NamedTuple):
    """Either `values ~ group | block`, or several variables side by side."""

    values: Sequence[Variable]
    group: Variable | None
    block: Variable | None
    kind: TableKind
    source: Source = NO_SOURCE


def read_given(arguments: Sequence[Any], data: Any = None, subset: Any = None) -> Given:
    """Make sense of a test's leading arguments. A table may come last among them.

    They are a formula (`y ~ g`, `y ~ g | block`, `y ~ 1` or `~ a + b`), names of columns, a table
    alone for all its columns, or arrays.
    """
    given = [argument for argument in arguments if argument is not None]
    if data is None and given and is_table(given[-1]):
        data = given.pop()
    if data is None:
        return _from_arrays(given, subset)
    if not all(isinstance(argument, str) for argument in given):
        raise LeanfitError('With a table, give a formula such as "y ~ group", or names of columns.')
    table = as_table(data)
    picked, evaluator = subset_mask(subset, table), Evaluator(table, {}, learning=True)
    nodes: dict[str, Node] = {}

    def variable(node: Node) -> Variable:
        column = evaluator.column(node)
        if not isinstance(column, Factor) and column.ndim > 1:
            raise node.span.error("This must be one column.")
        if (is_bad := unusable_rows(column)) is not None and not isinstance(column, Factor):
            for _, is_gap in gaps_behind(node, column, is_bad, table):
                is_bad = is_bad & ~is_gap
            if (is_bad := is_bad if picked is None else is_bad & picked).any():
                raise undefined(node, is_bad, evaluator)
        name = node.name if isinstance(node, Name) else node.label
        nodes[name] = node
        warn_of_case(name, column)
        return Variable(name, column if picked is None else column[picked])

    values, group, block = _nodes(given, table)
    optional = (None if node is None else variable(node) for node in (group, block))
    variables, source = [variable(node) for node in values], Source(table, picked, nodes)
    return Given(variables, next(optional), next(optional), type(table), source)


def _nodes(texts: Sequence[str], table: Table) -> tuple[list[Node], Node | None, Node | None]:
    if not texts:
        return [Name(name) for name in table.names], None, None
    if len(texts) > 1 or texts[0] in table or "~" not in texts[0]:
        return (
            [Name(text) if text in table else parse_expression(text) for text in texts],
            None,
            None,
        )
    left, right = parse_formula(texts[0])
    if left is None:
        return _nodes([], table) if isinstance(right, Dot) else (_parts(right, "+"), None, None)
    if right == Constant(1.0):
        return [left], None, None
    group, *blocks = _parts(right, "|")
    if len(blocks) > 1 or any(isinstance(node, Chain | Dot) for node in (group, *blocks)):
        raise right.span.error(
            "This test takes one variable after `~`. For several factors, use `aov`; "
            "for a condition, write it inside I()."
        )
    return [left], group, blocks[0] if blocks else None


def _parts(node: Node, operator: str) -> list[Node]:
    is_chain = isinstance(node, Chain) and all(link == operator for link, _ in node.links)
    return list(node.children) if is_chain else [node]


def _from_arrays(arrays: Sequence[Any], subset: Any) -> Given:
    if not arrays or any(isinstance(array, str) for array in arrays):
        raise LeanfitError('Give the data too, as in `("y ~ group", data)`, or give arrays.')
    if subset is not None:
        raise LeanfitError("`subset` needs a table.")
    names = [getattr(array, "name", None) for array in arrays]
    if not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        names = ["x", "y"] if len(arrays) < 3 else [f"sample {n + 1}" for n in range(len(arrays))]
    variables = [
        Variable(str(n), as_column(a, str(n))) for n, a in zip(names, arrays, strict=False)
    ]
    for name, column in variables:
        if not isinstance(column, Factor) and (is_infinite := np.isinf(column)).any():
            raise LeanfitError(f"`{name}` is infinite at position {is_infinite.argmax() + 1}.")
    return Given(variables, None, None, kind_of(arrays[0]))


def measured(variables: Sequence[Variable], as_ranks: bool) -> tuple[list[Floats], tuple[str, ...]]:
    """Each variable as numbers. A rank method also takes ordered factors, and gets their levels."""
    factors = [v for v in variables if isinstance(v.column, Factor) and not v.column.is_boolean]
    if not factors:
        return [_widened(variable.column) for variable in variables], ()
    name, first = factors[0]
    assert isinstance(first, Factor)
    if not (as_ranks and first.ordered):
        fix = (
            "Use a rank test, such as `wilcoxon_test`."
            if first.ordered
            else _ORDER_HINT
            if as_ranks
            else ""
        )
        example = quoted(first.levels[:2], "or")
        raise LeanfitError(
            f"This test needs numbers, but `{name}` is text, such as {example}. {fix}".strip()
        )
    columns = [variable.column for variable in variables]
    if not all(isinstance(column, Factor) and column.levels == first.levels for column in columns):
        raise LeanfitError("Ordered samples must all have the same levels, in the same order.")
    codes = [column.codes for column in columns if isinstance(column, Factor)]
    return [np.where(each < 0, np.nan, each + 1.0) for each in codes], first.levels


def _widened(column: Column) -> Floats:
    """As doubles. A 32-bit 4.7 becomes 4.7, where a cast would give 4.69999981 and break ties."""
    if isinstance(column, np.ndarray) and column.dtype == np.float32:
        return pl.Series(column).cast(pl.String).cast(pl.Float64).to_numpy()
    return numbers(column)


_ORDER_HINT = 'If it has an order, write `factor(x, levels = c("low", "high"), ordered = TRUE)`.'


@dataclass(frozen=True, eq=False)
class Groups:
    """Independent samples, sorted by group, with missing values counted and gone."""

    response: str  # "" where each sample is a variable of its own
    factor: str
    names: tuple[str, ...]
    values: Floats
    sizes: Ints
    n_missing: int
    kind: TableKind
    scale: tuple[str, ...] = ()  # the levels of an ordered response, which count from 1
    source: Source = NO_SOURCE
    is_logged: bool = False

    @property
    def unit(self) -> str:
        """What is left out when a value is missing."""
        return "row" if self.factor else "cell"

    @cached_property
    def starts(self) -> Ints:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @property
    def samples(self) -> list[Floats]:
        return np.split(self.values, self.starts[1:])

    def sums(self, values: Floats) -> Floats:
        """The total in each group of anything that has a value for each row."""
        return np.add.reduceat(values, self.starts)

    @cached_property
    def means(self) -> Floats:
        firsts = self.values[self.starts]  # Measuring from these keeps the digits of huge values.
        return firsts + self.sums(self.values - firsts.repeat(self.sizes)) / self.sizes

    @cached_property
    def residuals(self) -> Floats:
        return self.values - self.means.repeat(self.sizes)

    @cached_property
    def variances(self) -> Floats:
        """NaN for a group of one."""
        return self.sums(np.square(self.residuals)) / np.where(
            self.sizes > 1, self.sizes - 1, np.nan
        )

    @cached_property
    def medians(self) -> Floats:
        return np.array([np.median(sample) for sample in self.samples])

    def draw(self, axes: "Axes") -> None:
        from leanfit.charts.distributions import boxes

        boxes(axes, self.samples, self.names, self.factor, self.axis_name, self.scale)

    def with_values(self, values: Floats) -> "Groups":
        return replace(self, values=values)

    def logged(self) -> "Groups":
        return replace(self, values=np.log(self.values), is_logged=True)

    @property
    def axis_name(self) -> str:
        return f"log({self.response or 'value'})" if self.is_logged else self.response or "Value"

    @property
    def factor_name(self) -> str:
        return self.source.plain_name(self.factor)

    @property
    def levels(self) -> list[str]:
        """The names, as they stand in a sentence."""
        return [level_text(self.factor_name, name) for name in self.names]

    @property
    def study(self) -> Study:
        if self.factor:
            return Study(self.response, self.source.columns(self.factor), self.n_missing)
        # Blank cells below a shorter column are not lost rows.
        return (
            Study("", UNNAMED) if len(self.names) > 1 else Study(self.names[0], (), self.n_missing)
        )

    @property
    def subject(self) -> str:
        """What is measured, for use after "the mean"."""
        return f"`{self.response}`" if self.response else "value"

    @property
    def collective(self) -> str:
        """All the groups, in words."""
        return f"the levels of `{self.factor_name}`" if self.factor else quoted(self.names)


def independent(given: Given, as_ranks: bool = False) -> Groups:
    """The samples, each without its own missing values."""
    if given.block is not None:
        raise LeanfitError("`|` names blocks or subjects, so it needs a paired test or Friedman's.")
    columns, scale = measured(given.values, as_ranks)
    if given.group is None:
        gaps = [np.isnan(column) for column in columns]
        samples = [x[~gap] if gap.any() else x for x, gap in zip(columns, gaps, strict=True)]
        for variable, sample in zip(given.values, samples, strict=True):
            if not len(sample):
                raise LeanfitError(f"`{variable.name}` has no values.")
        sizes, names = (
            np.array([len(each) for each in samples]),
            tuple(v.name for v in given.values),
        )
        n_missing = sum(map(len, columns)) - int(sizes.sum())
        values, source = np.concatenate(samples), given.source._replace(gaps=gaps)
        return Groups("", "", names, values, sizes, n_missing, given.kind, scale, source)
    values, factor = columns[0], as_factor(given.group.column)
    if (is_gap := np.isnan(values) | is_missing(factor)).any():
        values, factor = values[~is_gap], factor[~is_gap]
    if not len(values):
        raise LeanfitError(f"No row has both `{given.values[0].name}` and `{given.group.name}`.")
    sizes = factor.counts()
    names = tuple(level for level, size in zip(factor.levels, sizes.tolist(), strict=True) if size)
    values = values[order := factor.codes.argsort(kind="stable")]
    return Groups(
        given.values[0].name,
        given.group.name,
        names,
        values,
        sizes[sizes > 0],
        int(is_gap.sum()),
        given.kind,
        scale,
        given.source._replace(gaps=[is_gap], order=order),
    )


def require_several(groups: Groups, most: int | None = None, instead: str = "") -> Groups:
    """Refuse a single group, or more than `most`."""
    count, owner = len(groups.names), f"`{groups.factor}` has" if groups.factor else "there are"
    if count < 2:
        raise LeanfitError(f"This test compares groups, but there is only {quoted(groups.names)}.")
    if most is not None and count > most:
        raise LeanfitError(
            f"This test compares two groups, but {owner} {counted(count, 'group')}: "
            f"{quoted(groups.names)}. Use {instead}, or pick two with `subset`."
        )
    return groups


def is_constant(sd: Any, size: Any) -> Any:
    """Whether a spread is no more than the round-off of values of this size."""
    return sd <= 8 * np.finfo(float).eps * np.abs(size)
