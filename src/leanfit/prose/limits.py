"""How far a result reaches: whom it extends to, and whether it shows a cause."""

from collections.abc import Sequence

from leanfit.display import Block, Paragraph
from leanfit.errors import LeanfitError, quoted, suggestion
from leanfit.prose.voice import Voice


def limits(
    voice: Voice,
    response: str,
    variables: Sequence[str],
    *,
    n_missing: int = 0,
    adjusts: bool = False,
    others: Sequence[str] = (),
) -> list[Block]:
    """A paragraph on the population, one on cause, and one for each of `others`.

    Args:
        voice: What the user said of the study's design.
        response: The name of the outcome, without backquotes.
        variables: The columns that the outcome is related to. With none, cause does not arise.
        n_missing: How many rows were left out for their missing values.
        adjusts: Whether each variable's effect is estimated with the others held fixed.
        others: Further limits, as whole sentences.
    """
    require_randomised(voice, variables)
    paragraphs = [_reach(voice, n_missing), _cause(voice, response, variables, adjusts), *others]
    return [Paragraph(text) for text in paragraphs if text]


def require_randomised(voice: Voice, variables: Sequence[str]) -> None:
    """Refuse a name in `randomised` that is not among the variables."""
    for name in voice.randomised:
        if name not in variables:
            hint = suggestion(name, variables) or "This result has none."
            raise LeanfitError(
                f"`randomised` names {quoted([name])}, which is not an explanatory variable "
                f"here. {hint}"
            )


def _reach(voice: Voice, n_missing: int) -> str:
    if voice.population:
        text = (
            f"The rows are a random sample of {voice.population}, so the result extends to that "
            "population, and not necessarily to any other."
        )
    else:
        text = (
            "The rows are not stated to be a random sample, so the result describes these data. "
            "Whether it holds more widely depends on how they were collected."
        )
    if n_missing:
        rows = "the row" if n_missing == 1 else f"the {n_missing:,} rows"
        verb = "differs" if n_missing == 1 else "differ"
        text += f" It may be biased if {rows} left out for missing values {verb} from the rest."
    return text


def _cause(voice: Voice, response: str, variables: Sequence[str], adjusts: bool) -> str:
    if not variables:
        return ""
    outcome = quoted([response])
    assigned = [name for name in variables if name in voice.randomised]
    observed = [name for name in variables if name not in voice.randomised]
    if not assigned:
        subject = f"{quoted(observed)} is not" if len(observed) == 1 else "No variable is"
        return (
            f"{subject} stated to have been assigned at random, so any relation with {outcome} "
            "is an association. It does not show a cause: something else may lie behind it."
        )
    was, it = ("was", "it") if len(assigned) == 1 else ("were", "them")
    text = (
        f"{quoted(assigned)} {was} assigned at random, so a difference in {outcome} that goes "
        f"with {it}, beyond what chance would give, can be read as cause and effect."
    )
    if not observed:
        return text
    was, its = ("was", "its relation") if len(observed) == 1 else ("were", "their relations")
    kind = "is an association" if len(observed) == 1 else "are associations"
    text += f" {quoted(observed)} {was} not, so {its} with {outcome} {kind} only."
    if adjusts:
        text += (
            f" The causal reading assumes that the treatment cannot change "
            f"{quoted(observed, 'or')}: adjusting for something measured after treatment can hide "
            "an effect, or create one."
        )
    return text
