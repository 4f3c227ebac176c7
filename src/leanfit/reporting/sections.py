"""What a report says, section by section. Each result supplies its own tables and sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from leanfit.data.provenance import Source
from leanfit.design import Frame
from leanfit.display import Block, Heading, Note, Paragraph, without_tests
from leanfit.errors import LeanfitError, listing
from leanfit.explore.overview import overview
from leanfit.models.fit import Fit
from leanfit.prose.model import sample_phrase, without_rows
from leanfit.prose.voice import Voice
from leanfit.reporting.rows import about_rows, about_sources
from leanfit.results import Checks, Result
from leanfit.selection.folds import DEFAULT_FOLDS
from leanfit.selection.selection import Selection
from leanfit.selection.validation import Validation, validated

Section: TypeAlias = tuple[str, Sequence[Block]]


@dataclass(frozen=True)
class Analysis:
    result: Result
    checks: Checks | None
    voice: Voice
    sources: Sequence[Source]

    @property
    def model(self) -> Fit | None:
        model = self.result.model if isinstance(self.result, Selection) else self.result
        return model if isinstance(model, Fit) else None

    @property
    def frame(self) -> Frame | None:
        """The rows and all the variables that were considered."""
        result = self.result
        return getattr(result.maximal if isinstance(result, Selection) else result, "frame", None)

    @property
    def folds(self) -> int:
        return min(DEFAULT_FOLDS, self.model.frame.n_used) if self.model else 0

    def lead(self) -> list[Block]:
        """The answer, and at once whatever puts it in doubt."""
        notes = map(Note, self.result.notes)
        validation = self._validation
        accuracy = validation.headline(self.voice) if isinstance(validation, Validation) else []
        return [*self.result.headline(self.voice), *accuracy, *self._verdict(), *notes]

    def sections(self) -> Iterator[Section]:
        frame = self.frame
        yield "The data", [*about_sources(self.sources), *(about_rows(frame) if frame else [])]
        for name, blocks in self._findings():
            blocks = without_rows(blocks, frame) if frame else blocks
            yield name, blocks if self.voice.tests else without_tests(blocks)

    def _findings(self) -> Iterator[Section]:
        result, model, frame = self.result, self.model, self.frame
        if frame:
            yield "A first look", [*_sample_note(frame), *overview(frame.drawn)]
        if isinstance(result, Selection):
            yield "How the model was chosen", result.account()
        if model:
            yield "The model", self._model(model)
            yield "What the model says", [*model.pictures(), *self._meaning()]
        else:
            yield "The analysis", [*_untitled(result.body()), *result.pictures()]
            yield "What it means", self._meaning()
        if self.checks:
            pictures = self.checks.subject.check_pictures()
            yield "Checks", [*_untitled(self.checks.blocks(self.voice)), *pictures]
        yield "Accuracy on unseen rows", self._accuracy()
        yield "Limits", result.limits(self.voice)

    def _verdict(self) -> list[Block]:
        if self.checks is None:
            return []
        by_advice: dict[str, list[str]] = {}
        for each in self.checks.problems:
            said = f"The {each.title.lower()} check fails. {each.evidence}"
            by_advice.setdefault(each.advice, []).append(said)
        failed: list[Block] = [
            Note(" ".join([*said, advice]), is_alarm=True) for advice, said in by_advice.items()
        ]
        verdicts = [finding.verdict for finding in self.checks.findings]
        if doubts := [f.title.lower() for f in self.checks.findings if f.verdict == "doubtful"]:
            leave = "check leaves" if len(doubts) == 1 else "checks leave"
            text = f"The {listing(doubts)} {leave} some doubt: see Checks below."
            return [*failed, Paragraph(text)]
        if failed or "ok" not in verdicts:
            return failed
        return [Paragraph("The checks found nothing amiss.")]

    def _model(self, model: Fit) -> list[Block]:
        blocks = _untitled(model.body())
        if isinstance(self.result, Selection) and (tests := self.result.inference()).findings:
            blocks.append(tests.grid())
        return blocks

    def _meaning(self) -> list[Block]:
        """The explanation, less what the page has already said."""
        said = [*self.result.headline(self.voice), *map(Note, self.result.notes)]
        said += self.model.body() if self.model else []
        said += self.result.search_blocks() if isinstance(self.result, Selection) else []
        return [block for block in self.result.sentences(self.voice) if block not in said]

    @cached_property
    def _validation(self) -> Validation | LeanfitError | None:
        if not isinstance(self.result, Fit | Selection):
            return None
        try:
            return validated(self.result, self.folds)
        except LeanfitError as error:
            return error

    def _accuracy(self) -> list[Block]:
        validation = self._validation
        if not isinstance(validation, Validation):
            failure = Paragraph(f"The analysis could not be repeated on fewer rows. {validation}")
            return [failure] if validation else []
        words, tables = validation.sentences(self.voice), validation.blocks()[2:]
        return [*words, *tables, *validation.pictures(), *map(Note, validation.notes)]


def _sample_note(frame: Frame) -> list[Block]:
    sample = sample_phrase(frame)
    return [Paragraph(f"This section describes {sample}.")] if sample else []


def _untitled(blocks: Sequence[Block]) -> list[Block]:
    """The section's own name takes the place of a result's title."""
    return list(blocks[1:] if blocks and isinstance(blocks[0], Heading) else blocks)
