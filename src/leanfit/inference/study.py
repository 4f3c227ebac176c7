"""What a result relates to what, which is all that its limits need to know."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Note
from leanfit.errors import LeanfitError, quoted
from leanfit.formula.syntax import Node
from leanfit.prose.limits import limits
from leanfit.prose.model import textbook_caveat
from leanfit.prose.reading.variables import name_of
from leanfit.prose.voice import Voice

UNNAMED = ("",)  # The grouping of samples that came side by side.


class Study(NamedTuple):
    response: str = ""
    variables: tuple[str, ...] = ()
    n_missing: int = 0
    is_symmetric: bool = False  # either of the two may be the one that was assigned

    def named(self, voice: Voice) -> "Study":
        """Settle the roles. An unnamed grouping takes its name from `randomised`, or `stack`."""
        if self.is_symmetric and self.response in voice.randomised:
            is_both = set(self.variables) <= set(voice.randomised)
            if is_both:
                raise LeanfitError("Only one of the two variables can be `randomised`.")
            return Study(self.variables[0], (self.response,), self.n_missing)
        if self.variables != UNNAMED:
            return self
        if len(voice.randomised) > 1:
            raise LeanfitError(
                'These samples have one grouping. Name it, as in `randomised="diet"`.'
            )
        return Study(self.response or "value", voice.randomised or ("group",), self.n_missing)

    def limits(self, voice: Voice, *others: str) -> list[Block]:
        response, variables, n_missing, _ = self.named(voice)
        adjusts = len(variables) > 1
        return limits(
            voice, response, variables, n_missing=n_missing, adjusts=adjusts, others=others
        )

    def assigned(self, voice: Voice) -> list[str]:
        """The variables that were assigned at random."""
        return [name for name in self.named(voice).variables if name in voice.randomised]


def columns_of(nodes: Iterable[Node]) -> tuple[str, ...]:
    """The columns behind some variables: `factor(dose)` was randomised if `dose` was."""
    return tuple(dict.fromkeys(name.name for node in nodes for name in node.names()))


def study_of(*frames: Frame) -> Study:
    """Of one model, or of several of the same rows and response."""
    nodes = (node for frame in frames for node in frame.design.formula.predictors)
    first = frames[0]
    response = name_of(first.design.formula.response)
    return Study(response, columns_of(nodes), int(first.left_out.missing))


def cause_sentence(voice: Voice, assigned: Sequence[str]) -> str:
    """To follow a finding about variables that were assigned at random, if there are any."""
    if not assigned:
        return ""
    was, its = ("was", "its effect") if len(assigned) == 1 else ("were", "their effects")
    lead = f"As {quoted(assigned)} {was} assigned at random"
    if voice.tests:
        return f"{lead}, this is evidence of cause and effect."
    return f"{lead}, this estimates {its} as a cause."


def concern_notes(voice: Voice, findings: Iterable[Finding]) -> list[Block]:
    """A note for each check that fails or leaves doubt. `check()` has the evidence."""
    notes: list[Block] = []
    for finding in findings:
        if finding.is_concern:
            outcome = "fails" if finding.verdict == "problem" else "leaves a doubt"
            advice = finding.advice if voice.tests and finding.advice else "See `check()`."
            text = f"The {finding.title.lower()} check {outcome}. {advice}"
            notes += [Note(text)] * (Note(text) not in notes)
    return notes


def search_caveat(voice: Voice, chosen_by: str) -> str:
    """What the figures are worth once a search has chosen the terms."""
    if voice.tests:
        return textbook_caveat(chosen_by)
    return (
        f"These terms came from {chosen_by} on the same rows, so the effects tend to look too "
        "large and their intervals too narrow."
    )
