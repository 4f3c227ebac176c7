"""Adjusted means: equal weight on each level of other factors, and covariates at their means."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from leanfit.data import Factor, as_table
from leanfit.design import Frame
from leanfit.design.evaluate import Evaluator
from leanfit.design.spec import Coding
from leanfit.design.values import numbers
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import Term
from leanfit.formula.syntax import Name, Node
from leanfit.inference.pairwise import pairs
from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers
from leanfit.numerics.blocks import Block
from leanfit.numerics.solution import Solution


class Differences(NamedTuple):
    """A term's means, and the difference within each pair. NaN is what the data cannot tell."""

    levels: tuple[str, ...]
    means: Floats
    estimate: Floats
    std_error: Floats
    df: Numbers
    remark: str = ""


def factor_term(frame: Frame, label: str | None) -> Term:
    """The term that `label` names, which can be left out if only one is made of factors."""
    formula, levels = frame.design.formula, frame.design.levels
    options = [term for term in formula.terms if term.key <= levels.keys()]
    if label is None:
        if len(options) == 1:
            return options[0]
        choice = f"Choose {quoted(options, 'or')}." if options else "This model has no factor."
        raise LeanfitError(f"Name the term whose levels are to be compared. {choice}")
    if not isinstance(label, str):
        raise LeanfitError(f'Name one term in text, such as "a" or "a:b", not as {label!r}.')
    if label not in map(str, formula.terms) and f"factor({label})" in map(str, options):
        label = f"factor({label})"
    term = formula.terms[formula.find(label)[0]]
    if slopes := [node for node in term.variables if node.label not in levels]:
        raise LeanfitError(
            f"{quoted(slopes[:1])} is a number, so it has a slope and no levels to compare. "
            f"If its values name groups, write {quoted([f'factor({slopes[0]})'])} in the formula."
        )
    return term


def codes_of(frame: Frame, node: Node) -> Ints:
    factor = frame.variable(node)
    assert isinstance(factor, Factor)
    return factor.codes.astype(np.intp)


def reference_rows(frame: Frame, term: Term) -> tuple[tuple[str, ...], Floats]:
    """The term's cells, with the first factor varying fastest, and the design's row for each."""
    design, parents = frame.design, _parents(frame)
    choices = [design.levels[node.label] for node in reversed(term.variables)]
    pairs(prod(map(len, choices)))  # Refuse too many cells before building them.
    names = np.array([":".join(reversed(cell)) for cell in product(*choices)], dtype=object)
    rows = np.zeros((len(names), design.width))
    rows[:, 0] = 1.0
    for coding in design.codings:
        columns = _averaged(frame, coding, term, parents)
        rows[:, coding.start : coding.stop] = columns.reshape(len(names), -1)
    if any(parents[node] for node in term.variables):
        exists = _observed(frame, term.variables[::-1]).ravel()
        names, rows = names[exists], rows[exists]
    return tuple(names), rows


def estimates(solution: Solution, rows: Floats) -> tuple[Floats, Floats]:
    """The fitted value at each row, and the difference within each pair of rows."""
    rows = rows - solution.shift
    rows[:, -1] = 0.0
    values, (first, second) = -rows @ solution.to_residual, pairs(len(rows))
    means, differences = values + solution.shift[-1], values[second] - values[first]
    if not (is_known := _is_estimable(solution, rows)).all():
        means[~is_known] = np.nan
        each = [_is_estimable(solution, rows[n + 1 :] - row) for n, row in enumerate(rows)]
        differences[~np.concatenate(each)] = np.nan
    return means, differences


def squared_distances(points: Floats) -> Floats:
    """Between each pair of rows."""
    centred, (first, second) = points - points.mean(axis=0), pairs(len(points))
    products = centred @ centred.T
    own = products.diagonal()
    return np.asarray(np.maximum(own[first] + own[second] - 2 * products[first, second], 0))


def _is_estimable(solution: Solution, rows: Floats) -> Bools:
    return solution.is_estimable(Block(slice(0, len(rows)), rows.T))


def _parents(frame: Frame) -> dict[Node, list[Node]]:
    """The factors that each factor is nested in: it never stands without them, but they do."""
    formula = frame.design.formula
    factors = [node for node in formula.predictors if node.label in frame.design.levels]
    holders = {node: {t for t in formula.terms if node.label in t.key} for node in factors}
    return {node: [p for p in factors if holders[node] < holders[p]] for node in factors}


def _observed(frame: Frame, factors: Sequence[Node]) -> Bools:
    """Which cells hold a row, with an axis for each factor."""
    seen = np.zeros([len(frame.design.levels[node.label]) for node in factors], dtype=bool)
    seen[tuple(codes_of(frame, node) for node in factors)] = True
    return seen


def _averaged(frame: Frame, coding: Coding, term: Term, parents: dict[Node, list[Node]]) -> Floats:
    """One term's columns, averaged over its other factors, in each cell of `term`."""
    levels, own = frame.design.levels, [part.variable for part in coding.parts]
    axis = {node: n for n, node in enumerate(dict.fromkeys([*term.variables, *own]))}
    operands: list[Any] = []
    for node in term.variables:
        operands += [np.ones(len(levels[node.label])), [axis[node]]]
    for column_axis, (node, _, first_level) in enumerate(coding.parts, len(axis)):
        if first_level is None:
            operands += [_at_means(frame, node), [column_axis]]
            continue
        columns = np.eye(count := len(levels[node.label]))[:, first_level:]
        operands += [columns, [axis[node], column_axis]]
        if node not in term.variables:
            # A nested factor is averaged over the levels that each of its parents has.
            family = [*parents[node], node]
            seen = _observed(frame, family) if parents[node] else np.ones(count, dtype=bool)
            shares = seen / np.maximum(seen.sum(axis=-1, keepdims=True), 1)
            operands += [shares, [axis[each] for each in family]]
    output = [*reversed(range(len(term.variables))), *reversed(range(len(axis), column_axis + 1))]
    return np.asarray(np.einsum(*operands, output))


def _at_means(frame: Frame, node: Node) -> Floats:
    """A covariate's columns where what it reads is at its mean: `log(x)` is the log of the mean."""
    names = [name for name in node.names() if name.name in frame.table]
    columns = [frame.variable(Name(name.name)) for name in names]
    if isinstance(node, Name) or any(isinstance(column, Factor) for column in columns):
        return np.atleast_1d(_mean(frame, node))
    means = {name.name: [float(_mean(frame, Name(name.name)))] for name in names}
    return numbers(Evaluator(as_table(means), frame.design.learned).column(node)).ravel()


def _mean(frame: Frame, node: Node) -> Floats:
    def sums(part: Frame) -> Floats:
        values = numbers(part.variable(node))
        return np.array([np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1)])

    total, count = np.sum(frame.each(sums), axis=0)
    return np.asarray(total / count)
