"""The best models found so far, and how good another must be to join them."""

from abc import ABC, abstractmethod
from math import prod
from typing import NamedTuple

import numpy as np

from leanfit.design import Design
from leanfit.kernels.subset_problem import TIE
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers, quiet
from leanfit.selection.criteria import Criterion

# The search for a deviance starts from a grid this long, and refines it so many times.
_GRID, _REFINEMENTS = 64, 5


class Entry(NamedTuple):
    value: float
    n_terms: int
    key: bytes

    @property
    def model(self) -> Bools:
        return np.frombuffer(self.key, dtype=bool)


class Ledger(ABC):
    """Keeps the `n_best` models. Of those that tie, fewer terms win, and then earlier terms."""

    def __init__(self, scorer: Scorer, n_best: int, max_terms: int | None, n_sizes: int) -> None:
        n_terms = len(scorer.design.codings)
        self.n_best, self.n_sizes = int(n_best), n_sizes
        self.max_terms = n_terms if max_terms is None else min(int(max_terms), n_terms)
        self._scorer = scorer
        self._most_rank = scorer.maximal.n.item() - (not scorer.maximal.known_dispersion)

    @property
    @abstractmethod
    def limits(self) -> Floats:
        """By size, the deviance above which a model is of no interest."""

    @abstractmethod
    def term_sizes(self, widths: Ints) -> Ints:
        """The most that each term adds to a model's size, given its number of columns."""

    @abstractmethod
    def size_of(self, models: Bools, rank: Numbers) -> Ints: ...

    @abstractmethod
    def entries(self) -> list[Entry]: ...

    @abstractmethod
    def _enter(self, models: Bools, rank: Floats, deviance: Floats) -> None: ...

    def offer(self, models: Bools, rank: Floats, deviance: Floats) -> None:
        is_good = (rank <= self._most_rank) & (models.sum(axis=1) <= self.max_terms)
        is_good &= ~np.isnan(deviance)
        if is_good.any():
            self._enter(models[is_good], rank[is_good], deviance[is_good])

    def reach(self, low: int, high: int) -> float:
        """The highest deviance of interest for any size in a range."""
        return float(self.limits[max(low, 0) : high + 1].max(initial=-np.inf))

    def _merged(self, entries: list[Entry], models: Bools, values: Floats) -> list[Entry]:
        known = {entry.key: entry for entry in entries}
        if len(values) > self.n_best:
            cut = np.partition(values, self.n_best - 1)[self.n_best - 1]
            is_near = values <= cut + TIE * abs(cut)
            models, values = models[is_near], values[is_near]
        for model, value in zip(models, values.tolist(), strict=True):
            key = model.tobytes()
            known.setdefault(key, Entry(float(f"{value:.11g}"), int(model.sum()), key))
        return sorted(known.values(), key=_earlier_terms_first)[: self.n_best]


def _earlier_terms_first(entry: Entry) -> tuple[float, int, bytes]:
    return entry.value, entry.n_terms, (~entry.model).tobytes()


class BySize(Ledger):
    """The lowest deviances for each number of terms."""

    def __init__(self, scorer: Scorer, n_best: int, max_terms: int | None) -> None:
        super().__init__(scorer, n_best, max_terms, len(scorer.design.codings) + 1)
        self._limits = np.where(np.arange(self.n_sizes) <= self.max_terms, np.inf, -np.inf)
        self._by_size: list[list[Entry]] = [[] for _ in self._limits]

    @property
    def limits(self) -> Floats:
        return self._limits

    def term_sizes(self, widths: Ints) -> Ints:
        return np.ones_like(widths)

    def size_of(self, models: Bools, rank: Numbers) -> Ints:
        return np.asarray(models.sum(axis=1))

    def entries(self) -> list[Entry]:
        return [entry for entries in self._by_size for entry in entries]

    def _enter(self, models: Bools, rank: Floats, deviance: Floats) -> None:
        sizes = self.size_of(models, rank)
        for size in set(sizes[deviance <= self._limits[sizes]].tolist()):
            best = self._merged(self._by_size[size], models[sizes == size], deviance[sizes == size])
            self._by_size[size] = best
            if len(best) == self.n_best:
                # Nothing beats a perfect fit, and there may be billions that tie with it.
                self._limits[size] = best[-1].value * (1 + TIE) if best[-1].value else -np.inf


class Overall(Ledger):
    """The best models by a criterion. A model's size is then its number of slopes."""

    def __init__(
        self, scorer: Scorer, n_best: int, max_terms: int | None, criterion: Criterion
    ) -> None:
        self._best: list[Entry] = []
        self._criterion = criterion
        widths = most_columns(scorer.design)
        super().__init__(scorer, n_best, max_terms, widths.sum() + 1)
        self._most_slopes = np.sort(widths)[::-1][: self.max_terms].sum()
        self._limits: Floats | None = None

    @property
    def limits(self) -> Floats:
        if self._limits is None:
            cost = self._best[-1].value if len(self._best) == self.n_best else np.inf
            limits = self._deviances_that_tie(cost) if cost < np.inf else np.inf
            self._limits = np.where(np.arange(self.n_sizes) <= self._most_slopes, limits, -np.inf)
        return self._limits

    def term_sizes(self, widths: Ints) -> Ints:
        return widths

    def size_of(self, models: Bools, rank: Numbers) -> Ints:
        return np.asarray(rank - self._scorer.design.formula.intercept).astype(np.intp)

    def entries(self) -> list[Entry]:
        return self._best

    def _enter(self, models: Bools, rank: Floats, deviance: Floats) -> None:
        before = self._best
        self._best = self._merged(before, models, self._cost(rank, deviance))
        if len(self._best) < self.n_best or self._best == before:
            return
        self._limits, last = None, self._best[-1]
        if not deviance.all() and last.value <= self._cost(self._ranks, 0.0 * self._ranks).min():
            self.max_terms = last.n_terms  # Other perfect fits can only tie.

    @property
    def _ranks(self) -> Floats:
        slopes = np.arange(self.n_sizes, dtype=np.float64)[:, None]
        return np.asarray(slopes + self._scorer.design.formula.intercept)

    @quiet
    def _cost(self, rank: Floats, deviance: Floats) -> Floats:
        score = self._scorer.fit(0).score_at(rank, deviance)
        costs = np.reshape(self._criterion.cost(score, self._scorer), np.shape(score.deviance))
        return np.where(np.isnan(costs), np.inf, costs)

    def _deviances_that_tie(self, cost: float) -> Floats:
        """For each size, by narrowing in on the log of the deviance. No criterion falls with it."""
        rank, most = self._ranks, cost + TIE * abs(cost)
        top = np.log(max(self._scorer.maximal.null_deviance.item(), 1e-200) * 4)
        bottom = top - 96
        low, step, steps = np.full(rank.shape, bottom), top - bottom, np.arange(1, _GRID + 1)
        for _ in range(_REFINEMENTS):
            step /= _GRID
            is_better = self._cost(rank, np.exp(low + step * steps)) <= most
            low = low + step * (steps * is_better).max(axis=1, keepdims=True)
        limits = np.where(low < top - step / 2, np.exp(low + step), np.inf)
        can_tie = (low > bottom) | (self._cost(rank, 0.0 * rank) <= most)
        return np.where(can_tie, limits, -np.inf)[:, 0]


def most_columns(design: Design) -> Ints:
    """The most columns that each term has in any submodel, where a factor may be recoded."""
    if design.always_slices:
        return np.bincount(design.owners[1:], minlength=len(design.codings))
    widths = [[part.width + (part.first_level or 0) for part in c.parts] for c in design.codings]
    return np.array([prod(parts) for parts in widths], dtype=np.intp)
