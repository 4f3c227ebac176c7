"""Branch and bound over the subsets of a least-squares model, compiled by Numba.

A node is a model and the loose terms that may still leave it. Its child i drops the i-th costliest
of those and fixes the costlier ones, so that the largest subtrees have the worst bounds, as in
Furnival and Wilson's leaps and bounds. Each child carries the range of sizes still in doubt.

Compiling takes longer with each array that a function is passed and each level of calls, so
`_search` calls most helpers itself and gives them only what they need.
"""

from typing import NamedTuple

import numpy as np

from leanfit.kernels.subset_bounds import SPARE_ROWS, Loose, rule_out, set_ceilings
from leanfit.kernels.subset_compiler import entry_point, helper, index, integer, is_compiled
from leanfit.kernels.subset_nodes import cost_of_dropping, drop, gather, invert
from leanfit.kernels.subset_problem import FIXED, LOOSE, OUT, TIE, Found, Problem, States
from leanfit.numerics.arrays import Bools, Floats, Ints

_MOST_FOUND = 2_000
# The cost given to a term that others still need, which sorts it last.
_BLOCKED = -np.inf


class _Path(NamedTuple):
    """The nodes from a root to the current one. Level 0 is the root as fitted, and 1 it sorted."""

    nodes: Floats
    ceilings: Floats
    columns: Ints  # where each column is in the problem
    terms: Ints  # the loose terms, costliest first
    starts: Ints  # their first columns
    n_loose: Ints


class _Children(NamedTuple):
    """Of each node on the path."""

    current: Ints
    rss: Floats
    sizes: Ints  # the least and the most in doubt below each, or -1 if none is


class _Findings(NamedTuple):
    limits: Floats
    lowest: Floats  # the `n_best` lowest RSS of each size
    models: Bools
    rss: Floats


class _Scratch(NamedTuple):
    squares: Floats
    vectors: Floats
    places: Ints
    is_open: Bools
    guesses: Floats  # by size, the last w of the bound: nearby nodes have much the same


def is_ready() -> bool:
    """Whether `explore` can start without compiling."""
    return is_compiled(_search)


def explore(problem: Problem, limits: Floats, roots: States, budget: int) -> tuple[Found, States]:
    """Search below each root in turn, for `budget` nodes. Also returns the nodes still to do."""
    n_terms, n_sizes = len(problem.sizes), len(limits)
    depth, width = n_terms + 2, max(len(problem.products), n_terms) + SPARE_ROWS
    path = _Path(
        np.zeros((depth, width, width)),
        np.zeros((depth, width)),
        *np.zeros((3, depth, width), np.intp),
        np.zeros(depth, np.intp),  # type: ignore[call-arg]
    )
    children = _Children(
        np.zeros(depth, np.intp), np.zeros((depth, depth)), np.zeros((depth, depth, 2), np.intp)
    )
    found = _Findings(
        limits.copy(),
        np.full((n_sizes, problem.n_best), np.inf),
        np.empty((_MOST_FOUND + n_terms, n_terms), bool),
        np.empty(_MOST_FOUND + n_terms),
    )
    scratch = _Scratch(
        np.zeros((2, width, width)),
        np.zeros((8, width)),
        np.zeros((2, width), np.intp),
        np.zeros(depth, bool),
        np.zeros((n_sizes, width)),
    )
    model, left = np.zeros(n_terms, bool), np.empty((depth * depth // 2, n_terms), np.int8)
    n_roots, n_left, n_found, n_nodes = _search(
        problem, path, children, found, scratch, model, np.ascontiguousarray(roots), left, budget
    )
    undone = np.concatenate([left[:n_left], roots[n_roots:]])
    return Found(found.models[:n_found], found.rss[:n_found], n_nodes), undone


@entry_point
def _search(
    problem: Problem,
    path: _Path,
    children: _Children,
    found: _Findings,
    scratch: _Scratch,
    model: Bools,
    roots: States,
    left: States,
    budget: int,
) -> tuple[int, int, int, int]:
    """Depth first. Returns how many roots it took, nodes it left, models it found, nodes it saw."""
    n_roots = n_left = n_found = n_nodes = integer(0)
    costs, places, squares = scratch.vectors[0], scratch.places[0], scratch.squares
    while n_roots < len(roots) and n_nodes < budget and n_found < _MOST_FOUND:
        rss = _open(problem, path, model, roots[n_roots])
        level, place, least, most = integer(0), integer(-1), integer(0), len(found.limits)
        n_roots += 1
        while level >= 0:
            if n_nodes >= budget or n_found >= _MOST_FOUND:
                terms = path.terms[level, : path.n_loose[level]]
                _write_down(problem.needs, model, terms, place, left[n_left])
                n_left += 1
            else:
                terms = path.terms[level]
                if level:
                    rss, model[terms[place]] = children.rss[level, place], False
                    least, most = children.sizes[level, place, 0], children.sizes[level, place, 1]
                size, n_extra = _measure(problem, model)
                n_loose = _sort_terms(problem, path, model, level, place, costs, places, squares)
                for i in range(n_loose if n_extra <= 1 else 0):
                    term = terms[places[i]]
                    smaller = size - problem.sizes[term]
                    if _BLOCKED < rss + costs[i] <= found.limits[smaller]:
                        _record(found, n_found, model, term, smaller, rss + costs[i])
                        n_found += 1
                first = _count_too_dear(
                    found.limits[least : min(most, size) + 1], rss, costs, n_loose
                )
                level, n_nodes = level + 1, n_nodes + 1
                children.current[level] = max(n_loose - first - 1, 0)
                if children.current[level]:
                    _build(path, level, places[first:n_loose], scratch.places[1], squares)
                    for i in range(n_loose - first):
                        children.rss[level, i] = rss + costs[first + i]
                    _weigh(
                        problem.sizes, found.limits, path, children, scratch,
                        level, rss, size, n_extra, least, most,
                    )  # fmt: skip
            level, place = _next_child(children, path.terms, model, level)
    return n_roots, n_left, n_found, n_nodes


@helper
def _open(problem: Problem, path: _Path, model: Bools, state: States) -> float:
    """Fit a node from scratch at level 0. Returns its RSS."""
    n_columns = n_fixed = n_loose = integer(0)
    columns = path.columns[0]
    for wanted in range(FIXED, LOOSE + 1):
        n_fixed, n_loose = n_columns, 0
        for term in range(len(state)):
            model[term] = state[term] != OUT
            if state[term] == wanted:
                path.terms[0, n_loose], path.starts[0, n_loose] = term, n_columns
                n_loose += 1
                for column in range(problem.starts[term], problem.starts[term + 1]):
                    columns[n_columns] = column
                    n_columns += 1
    path.n_loose[0], path.starts[0, n_loose] = n_loose, n_columns
    columns[n_columns] = len(problem.products) - 1
    node = path.nodes[0]
    gather(problem.products, columns, n_columns + 1, node)
    return invert(node, n_fixed, n_columns)


@helper
def _measure(problem: Problem, model: Bools) -> tuple[int, int]:
    """A model's size, and how many terms it has too many."""
    size = count = 0
    for term in range(index(len(model))):
        size += model[term] * problem.sizes[term]
        count += model[term]
    return size, count - problem.max_terms


@helper
def _sort_terms(
    problem: Problem,
    path: _Path,
    model: Bools,
    level: int,
    place: int,
    costs: Floats,
    places: Ints,
    squares: Floats,
) -> int:
    """Drop the term at `place`, or none at -1, and list those still loose, costliest first."""
    terms, starts, node = path.terms[level], path.starts[level], squares[0]
    end, n_loose = starts[path.n_loose[level]], 0
    drop(path.nodes[level], starts[max(place, 0)], starts[place + 1], end, node)
    for i in range(place + 1, path.n_loose[level]):
        if problem.is_flat or not _is_needed(problem.needs, model, terms[i]):
            cost = cost_of_dropping(node, starts[i], starts[i + 1], end, squares[1])
        elif _is_pinned(problem.needs, terms, place, terms[i]):
            continue
        else:
            cost = _BLOCKED
        j = n_loose
        while j and costs[index(j - 1)] < cost:
            costs[index(j)], places[index(j)] = costs[index(j - 1)], places[index(j - 1)]
            j -= 1
        costs[index(j)], places[index(j)] = cost, i
        n_loose += 1
    return n_loose


@helper
def _count_too_dear(limits: Floats, rss: float, costs: Floats, n_loose: int) -> int:
    """How many of the costliest terms no model of interest can lose."""
    reach, count = -np.inf, 0
    for limit in limits:
        reach = max(reach, limit)
    while count < n_loose and rss + costs[count] > reach:
        count += 1
    return count


@helper
def _build(path: _Path, level: int, places: Ints, picks: Ints, squares: Floats) -> None:
    """Make a level from the terms at these places of the one above."""
    above, n_columns = level - 1, integer(0)
    for i, place in enumerate(places):
        path.terms[level, i], path.starts[level, i] = path.terms[above, place], n_columns
        for column in range(path.starts[above, place], path.starts[above, place + 1]):
            picks[n_columns] = column
            path.columns[level, n_columns] = path.columns[above, column]
            path.ceilings[level, n_columns] = path.ceilings[above, column]
            n_columns += 1
    path.n_loose[level], path.starts[level, len(places)] = len(places), n_columns
    picks[n_columns] = path.starts[above, path.n_loose[above]]
    gather(squares[0], picks, n_columns + 1, path.nodes[level])
    # A only shrinks as terms go, so old ceilings still hold. New ones pay at every other level.
    if level % 2:
        set_ceilings(path.nodes[level], n_columns, path.ceilings[level], squares)


@helper
def _weigh(
    term_sizes: Ints,
    limits: Floats,
    path: _Path,
    children: _Children,
    scratch: _Scratch,
    level: int,
    rss: float,
    size: int,
    n_extra: int,
    least: int,
    most: int,
) -> None:
    """Find which sizes, from `least` to `most`, are still in doubt below each child."""
    n_loose, starts, columns = path.n_loose[level], path.starts[level], path.columns[level]
    units, w, is_open = scratch.vectors[1], scratch.vectors[2], scratch.is_open
    in_doubt, n_units, smallest = children.sizes[level], 0, size
    for i in range(n_loose):
        units[i] = unit = term_sizes[path.terms[level, i]]
        n_units, smallest, in_doubt[i, 1] = n_units + unit, min(smallest, unit), -1
    for target in range(max(least, size - n_units), min(most, size - 2 * smallest) + 1):
        shed, limit, spare, first = size - target, limits[target], float(n_units), n_loose
        for i in range(n_loose):
            is_open[i] = (
                (_BLOCKED < children.rss[level, i] <= limit)
                & (units[i] + smallest <= shed <= spare)
                & (n_loose - i >= n_extra)
            )
            spare, first = spare - units[i], min(first, i if is_open[i] else n_loose)
        if first < n_loose and limit < np.inf:
            for j in range(starts[first], starts[n_loose]):
                w[j] = scratch.guesses[target, columns[j]]
            loose = Loose(path.nodes[level], path.ceilings[level], starts, units, first, n_loose)
            rule_out(loose, shed, limit - rss, w, is_open, scratch.vectors[3:])
            for j in range(starts[first], starts[n_loose]):
                scratch.guesses[target, columns[j]] = w[j]
        for i in range(first, n_loose):
            if is_open[i]:
                in_doubt[i, 0] = target if in_doubt[i, 1] < 0 else in_doubt[i, 0]
                in_doubt[i, 1] = target


@helper
def _next_child(children: _Children, terms: Ints, model: Bools, level: int) -> tuple[int, int]:
    """The next child worth a visit: the cheapest first, then back up the path. -1 at the end."""
    current = children.current
    while True:
        while current[level] > 0:
            current[level] -= 1
            if children.sizes[level, current[level], 1] >= 0:
                return level, current[level]
        level -= 1
        if not level:
            return -1, -1
        model[terms[level, current[level]]] = True


@helper
def _is_needed(needs: Bools, model: Bools, term: int) -> bool:
    is_needed = False
    for other in range(index(len(model))):
        is_needed |= model[other] & needs[other, term]
    return is_needed


@helper
def _is_pinned(needs: Bools, terms: Ints, place: int, term: int) -> bool:
    """Whether a term is needed by one of those that the child at `place` fixes."""
    is_pinned = False
    for i in range(place):
        is_pinned |= needs[terms[i], term]
    return is_pinned


@helper
def _write_down(needs: Bools, model: Bools, terms: Ints, place: int, state: States) -> None:
    """Describe a child by its term states, so that any thread can take it up."""
    for term in range(len(state)):
        state[term] = FIXED if model[term] else OUT
    state[terms[place]] = OUT
    for term in terms[place + 1 :]:
        if not _is_pinned(needs, terms, place, term):
            state[term] = LOOSE


@helper
def _record(found: _Findings, slot: int, model: Bools, dropped: int, size: int, rss: float) -> None:
    """Note a model less one term, and lower the limit of its size."""
    found.rss[slot], lowest = rss, found.lowest[size]
    for term in range(len(model)):
        found.models[slot, term] = model[term] and term != dropped
    for i in range(len(lowest)):
        lowest[i], rss = min(lowest[i], rss), max(lowest[i], rss)
    found.limits[size] = min(found.limits[size], lowest[-1] * (1 + TIE))
