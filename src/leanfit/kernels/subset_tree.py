"""Branch and bound over the subsets of a least-squares model, compiled by Numba.

A node is a model and the loose terms that may still leave it. Its child i drops the i-th costliest
of those and fixes the costlier ones, so that the largest subtrees have the worst bounds, as in
Furnival and Wilson's leaps and bounds. `subset_nodes` has the algebra and the bound.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from leanfit.kernels.subset_nodes import (
    OPTIONS,
    Level,
    build,
    drop_columns,
    exact_cost,
    fit_columns,
    helper,
    index,
    set_ceilings,
)
from leanfit.numerics.arrays import Bools, Floats, Ints

# The state of a term in a node.
OUT, FIXED, LOOSE = 0, 1, 2
# Fresh ceilings are tighter, and worth their cost at a node with this many children to visit.
_CHILDREN_FOR_CEILINGS = 8


class Problem(NamedTuple):
    products: Floats  # of the columns, and last of the response
    starts: Ints  # each term's first column, and the end of the last
    sizes: Ints  # what each term adds to a model's size
    needs: Bools  # whether term i needs term j
    is_flat: bool  # whether no term needs another
    max_terms: int


class Findings(NamedTuple):
    limits: Floats  # by size, the RSS above which a model is of no interest
    rss: Floats  # by size and place
    models: Bools
    left: Any  # the nodes still to search, as rows of term states


class _Path(NamedTuple):
    """The nodes from a root to the current one. Level 0 is the root as fitted, and 1 it sorted."""

    matrix: Floats
    beta: Floats
    precision: Floats
    terms: Ints  # the loose terms, costliest first
    starts: Ints  # their first columns
    n_loose: Ints
    size: Ints
    child: Ints  # the child being visited
    child_rss: Floats  # infinite for one not worth a visit
    is_in: Bools  # for the current node only, as is the next
    blockers: Ints  # how many terms in the model need each term


class _Scratch(NamedTuple):
    beta: Floats
    removed: Floats
    square: Floats
    costs: Floats
    bounds: Floats
    rates: Floats
    room: Floats
    places: Ints
    sources: Ints
    is_fixed: Bools


def explore(
    problem: Problem, limits: Floats, n_best: int, nodes: Any, budget: int
) -> tuple[Findings, int]:
    """Search below `nodes`, the last first, until about `budget` models have been expanded.

    Returns the `n_best` models of each size that are within `limits`, and the work done.
    """
    n_terms, width = len(problem.sizes), len(problem.products) + 1
    depth = n_terms + 2

    def counts(*shape: int) -> Ints:
        return np.zeros(shape, np.intp)

    found = Findings(
        limits.copy(),
        np.full((len(limits), n_best), np.inf),
        np.zeros((len(limits), n_best, n_terms), bool),
        np.empty((len(nodes) + depth * depth // 2, n_terms), np.int8),
    )
    path = _Path(
        np.empty((depth, width, width)),
        *np.empty((2, depth, width)),
        *counts(2, depth, depth),
        *counts(3, depth),
        np.empty((depth, depth)),
        np.zeros(n_terms, bool),
        counts(n_terms),
    )
    longest = max(width, depth)
    scratch = _Scratch(
        np.zeros(width),
        np.zeros((width, width)),
        np.empty((2, width, width)),
        *np.empty((3, longest)),
        np.empty((2, longest)),
        *counts(2, longest),
        np.zeros(n_terms, bool),
    )
    n_left, work = _search(problem, found, path, scratch, np.ascontiguousarray(nodes), budget)
    return found._replace(left=found.left[:n_left]), work


@njit(cache=True, **OPTIONS)
def _search(
    problem: Problem, found: Findings, path: _Path, scratch: _Scratch, nodes: Any, budget: int
) -> tuple[int, int]:
    n_left = work = 0
    for root in range(len(nodes) - 1, -1, -1):
        if work >= budget:
            for term in range(len(problem.sizes)):
                found.left[n_left, term] = nodes[root, term]
            n_left += 1
            continue
        rss, count = _open(problem, path, scratch, nodes[root])
        level, place, work = 0, -1, work + 100
        while level >= 0:
            if level and work >= budget:
                _write_down(problem, path, level, place, found.left[n_left])
                n_left += 1
            else:
                if level:
                    rss = path.child_rss[level, place]
                    _move(problem, path, path.terms[level, place], -1)
                _expand(problem, found, path, scratch, level, place, rss, count - level)
                level, work = level + 1, work + 1
            level, place = _next_child(problem, path, level)
    return n_left, work


@helper
def _next_child(problem: Problem, path: _Path, level: int) -> tuple[int, int]:
    """The next child worth a visit: the cheapest first, then back up the path. -1 at the end."""
    while True:
        while path.child[level] > 0:
            path.child[level] -= 1
            if path.child_rss[level, path.child[level]] < np.inf:
                return level, path.child[level]
        level -= 1
        if not level:
            return -1, -1
        _move(problem, path, path.terms[level, path.child[level]], 1)


@helper
def _level(path: _Path, level: int) -> Level:
    return Level(path.matrix[level], path.beta[level], path.precision[level])


@helper
def _open(problem: Problem, path: _Path, scratch: _Scratch, state: Any) -> tuple[float, int]:
    """Fit a node from scratch at level 0. Returns its RSS and its number of terms."""
    n_columns = n_fixed = n_loose = count = path.size[0] = 0
    for term in range(len(state)):
        path.is_in[term], path.blockers[term] = False, 0
    for wanted in (FIXED, LOOSE):
        n_fixed = n_columns
        for term in range(len(state)):
            if state[term] != wanted:
                continue
            _move(problem, path, term, 1)
            count += 1
            path.size[0] += problem.sizes[term]
            if wanted == LOOSE:
                path.terms[0, n_loose], path.starts[0, n_loose] = term, n_columns - n_fixed
                n_loose += 1
            for column in range(problem.starts[term], problem.starts[term + 1]):
                scratch.sources[n_columns] = column
                n_columns += 1
    path.n_loose[0], path.starts[0, n_loose] = n_loose, n_columns - n_fixed
    scratch.sources[n_columns] = len(problem.products) - 1
    node = _level(path, 0)
    rss = fit_columns(
        problem.products, scratch.sources, n_fixed, n_columns, node, scratch.square[0]
    )
    set_ceilings(node, 0, n_columns - n_fixed, scratch.square)
    return rss, count


@helper
def _expand(
    problem: Problem,
    found: Findings,
    path: _Path,
    scratch: _Scratch,
    level: int,
    place: int,
    rss: float,
    count: int,
) -> None:
    """Make the next level the child at `place`, or at -1 the node itself, and weigh its children."""
    node, starts, below = _level(path, level), path.starts[level], level + 1
    low = starts[max(place, 0)]
    n_removed = starts[place + 1] - low
    drop_columns(node, low, n_removed, starts[path.n_loose[level]], scratch.beta, scratch.removed)
    size = path.size[level] - (problem.sizes[path.terms[level, place]] if place >= 0 else 0)
    path.size[below], path.child[below] = size, 0
    n_loose, n_units = _bound_terms(problem, path, scratch, level, place)
    if not _find_room(found.limits, scratch, size, rss, n_units):
        return
    _sort_terms(problem, path, scratch, level, n_loose, n_removed)
    first, n_open = _weigh_children(problem, found, path, scratch, below, n_units, rss, count)
    if not n_open:
        return
    n_columns = 0
    for i in range(n_loose):
        path.starts[below, i] = n_columns
        for column in range(starts[scratch.places[i]], starts[scratch.places[i] + 1]):
            scratch.sources[n_columns] = column
            n_columns += 1
    path.starts[below, n_loose] = n_columns
    child, low = _level(path, below), path.starts[below, first]
    build(node, scratch.removed, n_removed, scratch.beta, scratch.sources, low, n_columns, child)
    if n_open >= _CHILDREN_FOR_CEILINGS:
        set_ceilings(child, low, n_columns, scratch.square)


@helper
def _bound_terms(
    problem: Problem, path: _Path, scratch: _Scratch, level: int, place: int
) -> tuple[int, int]:
    """List the terms still loose, with each one's least cost, and those costs per unit of size.

    Returns how many terms and units there are. The rates end up in ascending order.
    """
    terms, starts, precision = path.terms[level], path.starts[level], path.precision[level]
    n_loose = n_units = 0
    for i in range(path.n_loose[level] - 1, place, -1):
        if not problem.is_flat and _is_pinned(problem, terms, place, terms[i]):
            continue
        bound = 0.0
        for column in range(index(starts[i]), index(starts[i + 1])):
            bound += scratch.beta[column] ** 2 * precision[column]
        scratch.bounds[i], scratch.sources[n_loose] = bound, i
        n_loose += 1
        units = problem.sizes[terms[i]]
        rate = bound if units == 1 else bound / units
        for _ in range(units):
            j = n_units
            while j and scratch.rates[index(j - 1)] > rate:
                scratch.rates[index(j)] = scratch.rates[index(j - 1)]
                j -= 1
            scratch.rates[index(j)] = rate
            n_units += 1
    return n_loose, n_units


@helper
def _find_room(limits: Floats, scratch: _Scratch, size: int, rss: float, n_units: int) -> bool:
    """Whether any model within this one can be of interest.

    For a child that can shed up to r units, `room[:, r]` is the most that its own drop may cost,
    and the most that its bound may be once the cheapest other drops have had their share.
    """
    for_cost = for_bound = scratch.room[0, 0] = scratch.room[1, 0] = -np.inf
    spent = 0.0
    for shed in range(1, n_units + 1):
        slack, rate = limits[index(size - shed)] - rss, scratch.rates[index(shed - 1)]
        if spent + rate <= slack:
            for_cost, for_bound = max(for_cost, slack), max(for_bound, slack - spent)
        scratch.room[0, index(shed)], scratch.room[1, index(shed)] = for_cost, for_bound
        spent += rate
    return for_cost >= 0


@helper
def _sort_terms(
    problem: Problem, path: _Path, scratch: _Scratch, level: int, n_loose: int, n_removed: int
) -> None:
    """Order the loose terms by exact cost. Those that others need cannot leave yet, and go last."""
    node, starts, costs, places = (
        _level(path, level),
        path.starts[level],
        scratch.costs,
        scratch.places,
    )
    for n_sorted in range(n_loose):
        i = scratch.sources[n_loose - 1 - n_sorted]
        cost, width = -1.0, starts[i + 1] - starts[i]
        if problem.is_flat or not path.blockers[path.terms[level, i]]:
            cost = exact_cost(
                node, scratch.removed, n_removed, scratch.beta, starts[i], width, scratch.square[0]
            )
        j = n_sorted
        while j and costs[index(j - 1)] < cost:
            costs[index(j)], places[index(j)] = costs[index(j - 1)], places[index(j - 1)]
            j -= 1
        costs[index(j)], places[index(j)] = cost, i
    path.n_loose[level + 1] = n_loose
    for i in range(n_loose):
        path.terms[level + 1, i] = path.terms[level, places[i]]


@helper
def _weigh_children(
    problem: Problem,
    found: Findings,
    path: _Path,
    scratch: _Scratch,
    level: int,
    n_units: int,
    rss: float,
    count: int,
) -> tuple[int, int]:
    """Record the children of interest. Returns the first worth a visit, and how many are."""
    terms, n_loose = path.terms[level], path.n_loose[level]
    first = n_open = 0
    if not problem.is_flat:
        for i in range(n_loose):
            scratch.is_fixed[terms[i]] = False
    for i in range(n_loose):
        term, cost = terms[i], scratch.costs[i]
        if cost < 0:
            break
        units, path.child_rss[level, i] = problem.sizes[term], np.inf
        size = path.size[level] - units
        if rss + cost <= found.limits[size] and count - 1 <= problem.max_terms:
            _record(found, size, rss + cost, path.is_in, term)
        has_room = cost <= scratch.room[0, n_units]
        has_room &= units > 1 or scratch.bounds[scratch.places[i]] <= scratch.room[1, n_units]
        if has_room and i + 1 < n_loose and count - (n_loose - i) <= problem.max_terms:
            path.child_rss[level, i], path.child[level] = rss + cost, i + 1
            first, n_open = first if n_open else i, n_open + 1
        n_units -= units
        if not problem.is_flat:
            for j in range(i + 1, n_loose):
                if problem.needs[term, terms[j]] and not scratch.is_fixed[terms[j]]:
                    scratch.is_fixed[terms[j]] = True
                    n_units -= problem.sizes[terms[j]]
    return first, n_open


@helper
def _move(problem: Problem, path: _Path, term: int, change: int) -> None:
    path.is_in[term] = change > 0
    if not problem.is_flat:
        for other in range(len(path.is_in)):
            path.blockers[other] += change * problem.needs[term, other]


@helper
def _is_pinned(problem: Problem, terms: Ints, place: int, term: int) -> bool:
    """Whether a term is needed by one of those that the child at `place` fixes."""
    is_needed = False
    for i in range(place):
        is_needed |= problem.needs[terms[i], term]
    return is_needed


@helper
def _write_down(problem: Problem, path: _Path, level: int, place: int, state: Any) -> None:
    """Describe a child by its term states, so that any thread can take it up."""
    terms = path.terms[level]
    for term in range(len(state)):
        state[term] = FIXED if path.is_in[term] else OUT
    state[terms[place]] = OUT
    for i in range(place + 1, path.n_loose[level]):
        if not _is_pinned(problem, terms, place, terms[i]):
            state[terms[i]] = LOOSE


@helper
def _record(found: Findings, size: int, rss: float, is_in: Bools, dropped: int) -> None:
    """Put a model in place of the worst of its size."""
    kept, worst = found.rss[size], 0
    for slot in range(len(kept)):
        worst = slot if kept[slot] > kept[worst] else worst
    kept[worst] = highest = rss
    for term in range(len(is_in)):
        found.models[size, worst, term] = is_in[term] and term != dropped
    for slot in range(len(kept)):
        highest = max(highest, kept[slot])
    found.limits[size] = min(found.limits[size], highest)
