"""How an explanation should speak, and what the study's design lets it claim."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from leanfit.errors import LeanfitError, require_choice

STYLES = ("plain", "apa", "estimates")


@dataclass(frozen=True)
class Voice:
    style: str = "plain"
    population: str = ""  # that the rows were drawn from at random, if they were
    randomised: tuple[str, ...] = ()  # the variables that were assigned at random

    @property
    def tests(self) -> bool:
        """Whether it may speak of p-values and significance."""
        return self.style != "estimates"

    def after_search(self, chosen_by: str) -> "Voice":
        """A chosen model's own figures support no causal claim: only valid tests do."""
        return replace(self, randomised=()) if chosen_by else self


PLAIN = Voice()


def voice_of(
    style: str, random_sample: str | None, randomised: Iterable[str] | str | None
) -> Voice:
    """Check the arguments of `explain`."""
    if not isinstance(random_sample, str | None):
        raise LeanfitError('`random_sample` names the population, as in "adults in Wales".')
    names = [randomised] if isinstance(randomised, str) else randomised or ()
    if not isinstance(names, Iterable) or not all(isinstance(name, str) for name in names):
        raise LeanfitError('`randomised` names the variables assigned at random, as in ["dose"].')
    return Voice(require_choice("style", style, STYLES), random_sample or "", tuple(names))
