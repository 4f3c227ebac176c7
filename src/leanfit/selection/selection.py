"""What the result of every search offers."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Code, Heading, Note, Paragraph, Picture
from leanfit.errors import LeanfitError, counted, quoted, require_count, require_probability
from leanfit.formula import Formula
from leanfit.inference.compare import Comparison, landmarks
from leanfit.models.fit import Fit
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools
from leanfit.prose.model import rows_used
from leanfit.prose.overall import search_limit, share
from leanfit.prose.reading import Readable, model_limits
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import capital, sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable, TableKind, recorded
from leanfit.selection.decision import Decision
from leanfit.selection.findings import ValidTests
from leanfit.selection.top_down import valid_tests


class Search(Protocol):
    """A search with all its settings, which can run again on other rows."""

    @property
    def keep(self) -> Bools: ...

    def decide(self, scorer: Scorer) -> Decision:
        """The model that it picks for each of the scorer's samples."""


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Checkable):
    """The `model` that a search chose among the submodels of `maximal`."""

    maximal: Fit
    model: Fit
    search: Search
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def table_kind(self) -> TableKind:
        return self.maximal.table_kind

    @property
    def included(self) -> Bools:
        """Which of the maximal model's terms were chosen."""
        chosen = set(self.model.terms)
        return np.array([term in chosen for term in self.maximal.terms], dtype=bool)

    @property
    def starts_full(self) -> bool:
        """Whether the search needs the maximal model to leave residual df."""
        return True

    def glance(self) -> NativeTable:
        """The chosen model in one row."""
        return self.model.glance()

    def findings(self, order: Any = None) -> list[Finding]:
        return self.model.findings(order)

    def check_pictures(self) -> list[Picture]:
        return self.model.check_pictures()

    @recorded
    def inference(self, level: float = 0.95, seed: int = 0) -> ValidTests:
        """Tests and intervals that stay valid after the search, for all the terms at once.

        They are about the maximal model. If it has more columns than rows, half of the rows,
        drawn by `seed`, pick the terms and the other half test them.
        """
        level, seed = require_probability("level", level), require_count("seed", seed)
        return valid_tests(self.maximal, self.search.keep, level, seed)

    @recorded
    def compare(self) -> Comparison:
        """The saturated, maximal, chosen and null models side by side."""
        return landmarks(self.maximal, self.model)

    def require_enough_rows(self, n_rows: int, sample: str) -> None:
        """Refuse to repeat the search on a `sample` that its first model would fit exactly."""
        score = self.maximal.own_score
        needs_df = self.starts_full and score.df_residual > 0 and not score.known_dispersion
        if needs_df and n_rows <= score.rank:
            raise LeanfitError(
                f"A {sample} holds {counted(n_rows, 'row')}, too few for a search that starts "
                f"from {counted(score.rank, 'coefficient')}. Use a forward search, or fewer terms."
            )

    def repeat(self, fits: Sequence[Fit]) -> tuple[list[Fit], int]:
        """What the same search chooses on other rows, and how often it ran out of time."""
        models, n_cut_short = self.search.decide(self.maximal.scorer(fits))
        return [submodel(*pair) for pair in zip(fits, models, strict=True)], n_cut_short

    def blocks(self) -> list[Block]:
        chosen = [Heading("Chosen model", 1), *self.model.blocks()[1:]]
        return [Heading(self.title, 1), *self.setting(), *self.search_blocks(), *chosen]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        evidence = self.evidence(self.inference(), voice)
        chosen = self.model.sentences(voice.after_search(self.title))
        return [*self.told(voice), *evidence, *chosen]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        tests, model = self.inference(), self.model
        effect = ""
        if isinstance(model, Readable) and (supported := tests.supported_columns):
            effect = model.reading(voice.after_search(self.title)).clearest(supported)
        if effect:
            effect = f"In the chosen model, {effect[0].lower()}{effect[1:]}"
        return [Paragraph(sentences(self.outcome(), tests.verdict(voice), effect))]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        limit = search_limit(self.title)
        return model_limits(self.model.frame, voice, limit, candidates=self.maximal.frame)

    def told(self, voice: Voice) -> list[Block]:
        """The story of the search. Its reasons may be tests, which one style leaves out."""
        return [Paragraph(self.story() if voice.tests else self.outcome())]

    def outcome(self) -> str:
        """What was chosen, in one sentence."""
        terms, n_candidates = self.model.terms, len(self.maximal.terms)
        if not n_candidates:
            return "The model has no terms to choose among."
        if not terms:
            return "The search kept no terms."
        kept = f"{len(terms):,} of the {n_candidates:,} terms"
        if len(terms) == n_candidates:
            kept = "the only term" if n_candidates == 1 else "every term"
        return f"The search kept {kept}: {quoted(terms, most=12)}{self._closeness()}."

    def _closeness(self) -> str:
        score = self.model.shown_score
        if not (score.intercept and 0 <= score.r_squared <= 1):
            return ""
        response = quoted([name_of(self.model.frame.design.formula.response)])
        what = f"variation in {response}" if self.model.has_sums_of_squares else "null deviance"
        verb = "accounts" if len(self.model.terms) == 1 else "account"
        return f", which {verb} for {share(score.r_squared)} of the {what}"

    def evidence(self, tests: ValidTests, voice: Voice = PLAIN) -> list[Block]:
        """What the data support, and which of the chosen terms that leaves in doubt."""
        blocks = tests.sentences(voice)
        chosen = np.array(self.maximal.terms, dtype=object)[self.included & ~self.search.keep]
        if doubtful := tests.unsupported(chosen):
            verb = "is" if len(doubtful) == 1 else "are"
            doubt = (
                f"{quoted(doubtful)} {verb} in the model, but not singled out once the search is "
                "allowed for. Another sample might lead to another choice."
            )
            blocks.append(Paragraph(doubt))
        return [*blocks, *map(Note, tests.notes)]

    def account(self) -> list[Block]:
        """How the model was chosen, in full and with figures, for a report."""
        return [*self.setting(), *self.search_blocks(), *self.pictures()]

    @property
    def title(self) -> str:
        return capital(self.model.chosen_by)

    def setting(self) -> list[Block]:
        """The maximal model and its rows."""
        kept = np.array(self.maximal.terms)[self.search.keep]
        keeping = f" Kept throughout: {quoted(kept)}." if len(kept) else ""
        rows = Paragraph(rows_used(self.maximal.frame) + keeping)
        return [Paragraph("The largest model considered:"), Code(self.maximal.formula), rows]

    @abstractmethod
    def search_blocks(self) -> list[Block]:
        """The tables of the search itself."""

    @abstractmethod
    def story(self) -> str:
        """What the search did, in a few sentences."""


def submodel(maximal: Fit, included: Bools, chosen_by: str = "") -> Fit:
    """The fit with the marked terms, labelled with the search that chose them."""
    terms = maximal.frame.design.formula.terms
    fit = maximal.refit([terms[position] for position in np.flatnonzero(included).tolist()])
    return replace(fit, chosen_by=chosen_by) if chosen_by else fit


def all_notes(maximal: Fit, model: Fit, own: Iterable[str]) -> tuple[str, ...]:
    """A search's own notes, and those of the two fits."""
    earlier = [note for note in maximal.notes if note not in model.notes]
    if maximal.cautions or maximal.aliased_terms or maximal.own_score.is_perfect:
        earlier = [f"In the maximal model: {note}" for note in earlier]
    return (*own, *maximal.search_notes, *model.notes, *earlier)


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
