"""The counts that a test is given: raw rows, a table of counts, or arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leanfit.classical.samples import Variable, read_given
from leanfit.data import Factor, Table, as_column, as_table
from leanfit.data.columns import as_factor, is_missing
from leanfit.data.polars_table import PolarsTable
from leanfit.data.sources import is_table, kind_of
from leanfit.design.rows import subset_mask
from leanfit.errors import LeanfitError, counted, quoted
from leanfit.formula import parse_formula
from leanfit.formula.syntax import Chain
from leanfit.numerics.arrays import Bools, Floats
from leanfit.results import TableKind

_MOST_CELLS = 5_000_000
_MOST_PLAIN_ROWS = 30
_TOTALS = {"total", "totals", "all", "sum"}
_USE_FORMULA = 'For raw rows, name the variables, as in `("a ~ b", data)`.'


class Margin(NamedTuple):
    """The categories along one side of a table."""

    name: str  # "" where the user gave none
    levels: tuple[str, ...]
    ordered: bool = True  # whether only neighbours may be combined

    def keeping(self, is_kept: Bools | np.bool_) -> "Margin":
        if is_kept.all():
            return self
        return self._replace(levels=tuple(self.levels[k] for k in np.flatnonzero(is_kept)))


@dataclass(frozen=True, eq=False)
class Counts:
    """A table of counts. One variable alone has a single column, and `columns` is None."""

    observed: Floats
    rows: Margin
    columns: Margin | None
    kind: TableKind
    n_missing: int = 0
    notes: tuple[str, ...] = ()
    has_outcome_in_rows: bool = False  # as after `y ~ group`; a typed table has it in columns

    @cached_property
    def n(self) -> int:
        return int(self.observed.sum())

    @cached_property
    def independent(self) -> Floats:
        """The counts to expect if rows and columns are independent."""
        return np.asarray(self.observed.sum(axis=1)[:, None] * self.observed.sum(axis=0) / self.n)


def read_counts(x: Any, y: Any, data: Any, counts: Any, labels: str | None, subset: Any) -> Counts:
    """Make sense of a test's leading arguments. A two-way table loses its empty categories."""
    given = [argument for argument in (x, y) if argument is not None]
    if data is None and given and is_table(given[-1]):
        data = given.pop()
    if labels is not None and (data is None or given):
        raise LeanfitError("`labels` names a column in a table of counts, which is given alone.")
    if data is None:
        found = _from_arrays(given, counts, subset)
    elif given or counts is not None:
        found = _from_rows(given, as_table(data), counts, subset)
    else:
        found = _from_table(as_table(data), labels, subset)
    if not found.n:
        raise LeanfitError("There is nothing to count: every count is zero or missing.")
    return found if found.columns is None else _without_empty(found, found.columns)


def _from_rows(texts: Sequence[Any], table: Table, counts: Any, subset: Any) -> Counts:
    if len(texts) == 1 and isinstance(texts[0], str) and "~" in texts[0] and texts[0] not in table:
        left, right = parse_formula(texts[0])
        if left is not None and isinstance(right, Chain):
            if counts is not None or any(link not in ("+", "*", ":") for link, _ in right.links):
                raise right.span.error("Write `a ~ b` for raw rows, or `count ~ a + b` for counts.")
            texts, counts = [part.label for part in right.children], left.label
    texts = texts or [name for name in table.names if not isinstance(counts, str) or name != counts]
    given = read_given(texts, table, subset)
    variables = [v for v in (*given.values, given.group, given.block) if v is not None]
    weights = None
    if isinstance(counts, str):
        weights = read_given([counts], table, subset).values[0]
    elif counts is not None:
        column = as_column(table.aligned(counts, "counts"), "counts")
        is_whole = subset is None or len(column) != table.n_rows
        weights = Variable("counts", column if is_whole else column[subset_mask(subset, table)])
    elif given.group is not None and _is_tally(*variables[:2]):
        weights = variables.pop(0)
    found = _tabulate(variables, weights, given.kind)
    if given.group is not None:
        found = replace(found, has_outcome_in_rows=True)
    if subset is not None and found.columns is None:
        is_used = found.observed[:, 0] > 0  # The subset may have ruled the others out.
        return replace(found, observed=found.observed[is_used], rows=found.rows.keeping(is_used))
    return found


def _is_tally(left: Variable, right: Variable) -> bool:
    """Whether `left ~ right` has one row for each category, so that `left` must count them."""
    if isinstance(left.column, Factor) or len(left.column) > 1_000:
        return False
    return bool(as_factor(right.column).counts().max(initial=0) == 1)


def _from_arrays(arrays: Sequence[Any], counts: Any, subset: Any) -> Counts:
    if len(arrays) == 1 and subset is None and counts is None and _is_nested(arrays[0]):
        return _from_matrix(arrays[0])
    given = read_given(arrays, None, subset)
    name, column = given.values[0]
    if len(arrays) > 1 or counts is not None or isinstance(column, Factor):
        weights = None if counts is None else Variable("counts", as_column(counts, "counts"))
        return _tabulate(given.values, weights, given.kind)
    rows = _numbered(len(column))
    if kind_of(arrays[0]) is not PolarsTable:
        rows = _index_margin(arrays[0].index)
    observed = _checked(column[:, None], rows.levels, [name])
    return Counts(observed, rows, None, given.kind, notes=_raw_doubt(len(column)))


def _is_nested(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return any(isinstance(row, list | tuple | np.ndarray) for row in values[:1])
    return getattr(values, "ndim", 1) > 1


def _from_matrix(values: Any) -> Counts:
    try:
        matrix = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise LeanfitError(
            "A table of counts needs rows of numbers that are equally long."
        ) from None
    if matrix.ndim != 2:
        raise LeanfitError(f"A table of counts has two dimensions, but this has {matrix.ndim}.")
    n_rows, n_columns = matrix.shape
    return _assembled(
        matrix, _numbered(n_rows, "row "), _numbered(n_columns, "column "), PolarsTable
    )


def _from_table(table: Table, labels: str | None, subset: Any) -> Counts:
    texts = [name for name in table.names if isinstance(table[name], Factor) or name == labels]
    numeric = [name for name in table.names if name not in texts]
    if len(texts) > 2 or (len(texts) == 2 and len(numeric) > 1) or not table.n_rows:
        raise LeanfitError(
            f"This is not a table of counts with one column of labels. {_USE_FORMULA}"
        )
    if not numeric or len(texts) == 2:
        return _from_rows(texts, table, numeric[0] if numeric else None, subset)
    matrix = np.column_stack([np.asarray(table[name], dtype=float) for name in numeric])
    rows, columns, notes = _numbered(table.n_rows, "row "), Margin("", tuple(numeric)), []
    if texts or labels is not None:
        rows = _label_margin(table, texts[0] if labels is None else labels)
    elif not isinstance(table, PolarsTable) and type(table.native.index).__name__ != "RangeIndex":
        rows = _index_margin(table.native.index)
        columns = columns._replace(name=str(table.native.columns.name or ""))
    elif table.n_rows > 2 and (np.diff(matrix[:, 0]) == 1).all():
        notes.append(
            f'`{numeric[0]}` was read as counts. If it holds labels, add `labels="{numeric[0]}"`.'
        )
    else:
        notes += _raw_doubt(table.n_rows)
    if (picked := subset_mask(subset, table)) is not None:
        matrix, rows = matrix[picked], rows.keeping(picked)
    return _assembled(matrix, rows, columns, type(table), notes)


def _numbered(count: int, prefix: str = "") -> Margin:
    return Margin("", tuple(f"{prefix}{place + 1}" for place in range(count)))


def _index_margin(index: Any) -> Margin:
    return Margin(str(index.name or ""), tuple(map(str, index)))


def _label_margin(table: Table, name: str) -> Margin:
    factor = as_factor(table[name])
    if factor.counts().max(initial=0) > 1:
        raise LeanfitError(
            f"`{name}` repeats a label, so this is not a table of counts. {_USE_FORMULA}"
        )
    levels = (*factor.levels, "(no label)")
    return Margin(name, tuple(levels[code] for code in factor.codes.tolist()))


def _raw_doubt(n_rows: int) -> tuple[str, ...]:
    doubt = f"Each of the {n_rows:,} rows was read as a category with its counts. {_USE_FORMULA}"
    return (doubt,) if n_rows > _MOST_PLAIN_ROWS else ()


def _assembled(
    matrix: Floats, rows: Margin, columns: Margin, kind: TableKind, notes: Sequence[str] = ()
) -> Counts:
    """A table as it was typed, less any totals. A single row or column is one variable."""
    matrix = _checked(matrix, rows.levels, columns.levels)
    margins, said = [rows, columns], list(notes)
    for side, margin in enumerate(margins):
        is_named = len(margin.levels) > 2 and margin.levels[-1].strip().casefold() in _TOTALS
        if is_named and (matrix[:-1].sum(axis=0) == matrix[-1]).all():
            said.append(
                f"The {('row', 'column')[side]} `{margin.levels[-1]}` holds totals, so it was "
                "left out."
            )
            matrix, margins[side] = matrix[:-1], margin._replace(levels=margin.levels[:-1])
        matrix = matrix.T
    if matrix.shape[0] == 1:
        matrix, margins = matrix.T, margins[::-1]
    return Counts(
        matrix, margins[0], margins[1] if matrix.shape[1] > 1 else None, kind, 0, tuple(said)
    )


def _checked(matrix: Any, rows: Sequence[str] | None, columns: Sequence[str]) -> Floats:
    """Whole numbers of zero or more."""
    whole = np.rint(matrix, dtype=float)
    is_good = (
        (whole >= 0)
        & (whole < 2**53)
        & (np.abs(np.minimum(matrix, 2.0**53) - np.maximum(whole, 0)) < 1e-7)
    )
    if is_good.all():
        return np.asarray(whole)
    row, column = np.argwhere(~is_good)[0]
    value = matrix[row, column]
    where = (
        f"`{columns[column]}` in row {row + 1}" if rows is None else f"The count for `{rows[row]}`"
    )
    where += f" and `{columns[column]}`" if rows is not None and len(columns) > 1 else ""
    if np.isnan(value):
        raise LeanfitError(f"{where} is missing. Write 0 if nothing was counted there.")
    if value < 0:
        raise LeanfitError(f"{where} is {value:g}, but a count cannot be negative.")
    raise LeanfitError(
        f"{where} is {value:g}, but a count must be a whole number. "
        "Give the counts themselves, not percentages, proportions or measurements."
    )


def _tabulate(variables: Sequence[Variable], weights: Variable | None, kind: TableKind) -> Counts:
    names = [variable.name for variable in variables]
    if not 0 < len(variables) < 3:
        raise LeanfitError(
            f"This test takes one or two variables, not {len(names)}: {quoted(names)}."
        )
    for name, column in (*variables[1:], *([weights] if weights else [])):
        if len(column) != len(variables[0].column):
            raise LeanfitError(
                f"`{names[0]}` has {counted(len(variables[0].column), 'value')} and `{name}` has "
                f"{len(column):,}. They must be equally long, with one value for each row."
            )
    factors = [as_factor(variable.column) for variable in variables]
    _require_categories(variables, factors, weights is not None)
    # Missing values are counted in a first row and column of their own.
    shape = [len(factor.levels) + 1 for factor in factors]
    cells = np.add(factors[0].codes, 1, dtype=np.intp)
    if len(factors) > 1:
        cells *= shape[1]
        cells += factors[1].codes + np.int32(1)
    tally = np.bincount(cells, _weights(weights), int(np.prod(shape))).reshape(shape).astype(float)
    observed = tally[1:, 1:] if len(factors) > 1 else tally[1:, None]
    margins = [
        Margin(name, factor.levels, factor.ordered or not isinstance(column, Factor))
        for (name, column), factor in zip(variables, factors, strict=True)
    ]
    n_missing = int(tally.sum() - observed.sum())
    if len(factors) == 1:
        return Counts(observed, margins[0], None, kind, n_missing)
    rows, columns = observed.any(axis=1), observed.any(axis=0)
    return Counts(
        observed[rows][:, columns],
        margins[0].keeping(rows),
        margins[1].keeping(columns),
        kind,
        n_missing,
    )


def _require_categories(
    variables: Sequence[Variable], factors: Sequence[Factor], is_weighted: bool
) -> None:
    sizes = [len(factor.levels) for factor in factors]
    if len(factors) < 2:
        return
    is_numeric = not any(isinstance(variable.column, Factor) for variable in variables)
    is_too_fine = is_numeric and not is_weighted and 2 < max(sizes) == len(factors[0])
    if is_too_fine or sizes[0] * sizes[1] > _MOST_CELLS:
        raise LeanfitError(
            f"`{variables[int(np.argmax(sizes))].name}` has {max(sizes):,} different values, so it "
            "does not hold categories. Give two rows of counts as `[first, second]` and expected "
            "counts as `p=`. For measurements, use `cor_test`."
        )


def _weights(weights: Variable | None) -> Floats | None:
    if weights is None:
        return None
    name, column = weights
    if isinstance(column, Factor):
        raise LeanfitError(f"`{name}` must hold counts, but it is text. {_USE_FORMULA}")
    if is_missing(column).all():
        raise LeanfitError(f"`{name}` has no values.")
    return _checked(column[:, None], None, [name])[:, 0]


def _without_empty(found: Counts, columns: Margin) -> Counts:
    used = found.observed.any(axis=1), found.observed.any(axis=0)
    empty: list[str] = []
    for margin, is_used, side in zip((found.rows, columns), used, ("row", "column"), strict=True):
        if is_used.sum() < 2:
            owner = (
                f"`{margin.name}` has only one category"
                if margin.name
                else f"Only one {side} has counts"
            )
            raise LeanfitError(
                f"{owner}, {quoted(margin.keeping(is_used).levels)}, and a test of association "
                "needs two."
            )
        empty += margin.keeping(~is_used).levels
    if not empty:
        return found
    note = (
        f"Nothing was counted for {quoted(empty, 'or')}, so the test leaves "
        f"{'it' if len(empty) == 1 else 'them'} out."
    )
    return replace(
        found,
        observed=found.observed[used[0]][:, used[1]],
        rows=found.rows.keeping(used[0]),
        columns=columns.keeping(used[1]),
        notes=(*found.notes, note),
    )
