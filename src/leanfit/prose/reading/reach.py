"""How far a model reaches."""

from leanfit.design import Frame
from leanfit.display import Block
from leanfit.errors import listing
from leanfit.prose.limits import limits
from leanfit.prose.reading.variables import columns_of, name_of, variables_of
from leanfit.prose.voice import Voice

_MOST_RANGES = 4


def model_limits(
    frame: Frame, voice: Voice, *others: str, candidates: Frame | None = None
) -> list[Block]:
    """Its population, whether it shows a cause, the range of its data, and any `others`.

    After a search, `candidates` is the maximal model's frame, all of whose variables were tested.
    """
    response, nodes = frame.design.formula.response, (candidates or frame).design.formula.predictors
    columns = list(dict.fromkeys(name for node in nodes for name in columns_of(node, frame)))
    return limits(
        voice,
        name_of(response),
        columns,
        n_missing=int(frame.left_out.missing),
        adjusts=len(columns) > 1,
        others=[_range(frame), *others],
    )


def _range(frame: Frame) -> str:
    numbers = [each for each in variables_of(frame) if not each.is_discrete]
    if len(numbers) > _MOST_RANGES:
        return (
            "The model may not hold beyond the ranges of the predictors in these rows, or for a "
            "mix of values unlike any here. `predict` marks such rows as extrapolated."
        )
    spans = listing(f"{each.quoted} from {each.extent}" for each in numbers)
    return spans and f"The data cover {spans}. The model may not hold beyond that."
