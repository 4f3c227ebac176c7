"""What the result of every search offers."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block
from leanfit.errors import LeanfitError, counted, require_count
from leanfit.formula import Formula
from leanfit.models.fit import Fit
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools
from leanfit.results import Result, TableKind


class Search(Protocol):
    """A search with all its settings, which can run again on other rows."""

    def choose(self, scorer: Scorer) -> Bools:
        """The model that it picks for each of the scorer's samples."""


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The `model` that a search chose among the submodels of `maximal`."""

    maximal: Fit
    model: Fit
    search: Search
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def table_kind(self) -> TableKind:
        return self.maximal.table_kind

    @abstractmethod
    def account(self) -> list[Block]:
        """How the model was chosen, in full and with figures, for a report."""

    def glance(self) -> NativeTable:
        """The chosen model in one row."""
        return self.model.glance()


def submodel(maximal: Fit, included: Bools, chosen_by: str = "") -> Fit:
    """The fit with the marked terms, labelled with the search that chose them."""
    terms = maximal.frame.design.formula.terms
    fit = maximal.refit([terms[position] for position in np.flatnonzero(included).tolist()])
    return replace(fit, chosen_by=chosen_by) if chosen_by else fit


def all_notes(maximal: Fit, model: Fit, own: Iterable[str]) -> tuple[str, ...]:
    """A search's own notes, and those of the two fits."""
    earlier = [note for note in maximal.notes if note not in model.notes]
    return (*own, *model.notes, *(f"In the maximal model: {note}" for note in earlier))


def marked(formula: Formula, terms: Iterable[str] | str | None) -> Bools:
    """The named terms, and those that they need."""
    model = np.zeros(len(formula.terms), dtype=bool)
    if terms is None:
        return model
    if not isinstance(terms, Iterable):
        raise LeanfitError(f'Name terms in a list, such as ["a", "a:b"], not as {terms!r}.')
    model[formula.find(terms)] = True
    return formula.hierarchy.closure(model)


def checked_cap(max_terms: int | None, keep: Bools) -> int | None:
    """`max_terms`, if it leaves room for the terms that must stay."""
    if max_terms is not None and require_count("max_terms", max_terms) < keep.sum():
        raise LeanfitError(
            f"`max_terms` is {max_terms}, but {counted(int(keep.sum()), 'term')} must stay."
        )
    return max_terms
