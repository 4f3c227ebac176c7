"""The best models found so far, and how good another must be to join them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers, quiet
from leanfit.selection.criteria import Criterion

# Models that tie but for round-off are all looked at, so that the one with fewest terms can win.
_TIE = 1e-9


class Entry(NamedTuple):
    value: float
    n_terms: int
    key: bytes

    @property
    def model(self) -> Bools:
        return np.frombuffer(self.key, dtype=bool)


class Ledger(ABC):
    """`limits[size]` is the deviance above which a model of that size is of no interest."""

    def __init__(self, scorer: Scorer, n_best: int, max_terms: int | None, n_sizes: int) -> None:
        self.n_best = n_best
        self.max_terms = len(scorer.design.codings) if max_terms is None else max_terms
        self.limits: Floats = np.full(n_sizes, np.inf)
        self._scorer = scorer
        self._most_rank = scorer.maximal.n.item() - (not scorer.maximal.known_dispersion)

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
        is_good = (deviance <= self.limits[self.size_of(models, rank)]) & (rank <= self._most_rank)
        is_good &= models.sum(axis=1) <= self.max_terms
        if is_good.any():
            self._enter(models[is_good], rank[is_good], deviance[is_good])

    def reach(self, low: int, high: int) -> float:
        """The highest deviance of interest for any size in a range."""
        return float(self.limits[max(low, 0) : high + 1].max(initial=-np.inf))

    def _merged(self, entries: list[Entry], models: Bools, values: Floats) -> list[Entry]:
        known = {entry.key: entry for entry in entries}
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
        self.limits[self.max_terms + 1 :] = -np.inf
        self._by_size: list[list[Entry]] = [[] for _ in self.limits]

    def term_sizes(self, widths: Ints) -> Ints:
        return np.ones_like(widths)

    def size_of(self, models: Bools, rank: Numbers) -> Ints:
        return np.asarray(models.sum(axis=1))

    def entries(self) -> list[Entry]:
        return [entry for entries in self._by_size for entry in entries]

    def _enter(self, models: Bools, rank: Floats, deviance: Floats) -> None:
        sizes = self.size_of(models, rank)
        for size in set(sizes.tolist()):
            best = self._merged(self._by_size[size], models[sizes == size], deviance[sizes == size])
            self._by_size[size] = best
            if len(best) == self.n_best:
                self.limits[size] = best[-1].value * (1 + _TIE)


class Overall(Ledger):
    """The best models by a criterion. A model's size is then its number of slopes."""

    def __init__(
        self, scorer: Scorer, n_best: int, max_terms: int | None, criterion: Criterion
    ) -> None:
        self._best: list[Entry] = []
        self._criterion = criterion
        super().__init__(scorer, n_best, max_terms, scorer.design.width)

    def term_sizes(self, widths: Ints) -> Ints:
        return widths

    def size_of(self, models: Bools, rank: Numbers) -> Ints:
        return np.asarray(rank - self._scorer.design.formula.intercept).astype(np.intp)

    def entries(self) -> list[Entry]:
        return self._best

    def _enter(self, models: Bools, rank: Floats, deviance: Floats) -> None:
        costs, before = self._cost(rank, deviance), self._best
        self._best = self._merged(before, models, np.where(np.isnan(costs), np.inf, costs))
        if len(self._best) == self.n_best and self._best[-1:] != before[-1:]:
            self.limits = self._deviances_that_tie(self._best[-1].value)

    @quiet
    def _cost(self, rank: Floats, deviance: Floats) -> Floats:
        score = self._scorer.fit(0).score_at(rank, deviance)
        return np.reshape(self._criterion.cost(score, self._scorer), np.shape(score.deviance))

    def _deviances_that_tie(self, cost: float) -> Floats:
        """For each size, by narrowing in on the log of the deviance. No criterion falls with it."""
        rank = np.arange(len(self.limits))[:, None] + float(self._scorer.design.formula.intercept)
        top = np.log(max(self._scorer.maximal.null_deviance.item(), 1e-200) * 4)
        low, step = np.full(rank.shape, top - 96), 3.0
        for _ in range(7):
            grid = low + step * np.arange(1, 33)
            is_better = self._cost(rank, np.exp(grid)) <= cost + _TIE * abs(cost)
            low, step = low + step * is_better.sum(axis=1, keepdims=True), step / 32
        return np.asarray(np.where(low < top, np.exp(low + step * 32), np.inf)[:, 0])
