"""Sentences about a table of counts."""

import numpy as np

from leanfit.classical.counts import Counts, Margin
from leanfit.classical.result import Words
from leanfit.display import number
from leanfit.errors import listing, quoted
from leanfit.numerics.arrays import Floats
from leanfit.prose.effect_sizes import Measure, level_text, share_text
from leanfit.prose.styles import aside, span_text
from leanfit.prose.voice import Voice


def count_words(
    voice: Voice, found: Counts, expected: Floats, estimate: Measure, effect: Measure, level: float
) -> Words:
    if found.columns is None:
        return _of_one_variable(voice, found, expected, estimate, effect, level)
    rows, columns = _name(found.rows, "the rows"), _name(found.columns, "the columns")
    topic, is_apa = f"association between {rows} and {columns}", voice.style == "apa"
    subject = "association" if voice.tests else f"the {topic}"
    strength = (
        f"On a scale from 0 to 1, the strength of {subject} is {effect.named_amount(voice, level)}."
    )
    if expected.shape != (2, 2):
        cell = farthest_cell(found, expected, is_apa)
        return Words(topic, "", cell) if is_apa else Words(topic, strength, cell)
    event, first, second = odds_terms(found)
    table = found.observed.T if found.has_outcome_in_rows else found.observed
    table = table[::-1, ::-1] if _is_event_second(found) else table
    shares = listing(
        f"{share_text(row[0] / row.sum())} for {name} ({row[0]:,.0f} of {row.sum():,.0f})"
        for name, row in zip((first, second), table, strict=True)
    )
    rates = f"The share with {event} {'was' if is_apa else 'is'} {shares}"
    if is_apa:
        return Words(topic, f"{rates}, {estimate.text(voice, level)}.")
    odds = f"The odds are {estimate.times(voice, first, second, level)}."
    if not 0 < estimate.value < np.inf:
        span = estimate.interval_text(voice, level)
        odds = f"With an empty cell, the odds ratio is {estimate.value_text(voice)}{aside(span)}."
    return Words(topic, f"{rates}. {odds}", strength)


def odds_terms(found: Counts) -> tuple[str, str, str]:
    """The event and the two groups of a 2 × 2 table. Reversing both keeps the odds ratio."""
    outcome, groups = _roles(found)
    lead = int(_is_event_second(found))
    return _level(outcome, lead), _level(groups, lead), _level(groups, 1 - lead)


def _roles(found: Counts) -> tuple[Margin, Margin]:
    """The outcome and the grouping."""
    assert found.columns is not None
    rows, columns = found.rows, found.columns
    return (rows, columns) if found.has_outcome_in_rows else (columns, rows)


def _is_event_second(found: Counts) -> bool:
    return _roles(found)[0].levels[0].casefold() in ("0", "no", "n", "false")


def farthest_cell(found: Counts, expected: Floats, is_past: bool = False) -> str:
    misfit = (found.observed - expected) ** 2 / expected
    if misfit.max() < 1e-12:
        return f"Every count {'was' if is_past else 'is'} just as expected."
    row, column = (int(n) for n in np.unravel_index(misfit.argmax(), misfit.shape))
    cell = _level(found.rows, row) + (
        f" with {_level(found.columns, column)}" if found.columns else ""
    )
    return (
        f"The count that {'departed' if is_past else 'departs'} most {'was' if is_past else 'is'} "
        f"that of {cell}: {found.observed[row, column]:,.0f}, where "
        f"{number(expected[row, column], 3)} would be expected"
        f"{' without an association' if found.columns else ''}."
    )


def _of_one_variable(
    voice: Voice, found: Counts, expected: Floats, estimate: Measure, effect: Measure, level: float
) -> Words:
    is_apa = voice.style == "apa"
    topic = f"departure of {_name(found.rows, 'the counts')} from the expected proportions"
    distance = f"The distance from the expected shares is {effect.named_amount(voice, level)}."
    if len(expected) > 2:
        cell = farthest_cell(found, expected, is_apa)
        return Words(topic, cell, "" if is_apa else distance)
    span = span_text(voice, share_text(estimate.low), share_text(estimate.high), level)
    size = (
        f"{_level(found.rows, 0)} {'made' if is_apa else 'makes'} up {share_text(estimate.value)} "
        f"of the {found.n:,} cases ({span}), against an expected "
        f"{share_text(expected[0, 0] / found.n)}."
    )
    return Words(topic, size, "" if is_apa else distance)


def _name(margin: Margin, otherwise: str) -> str:
    return quoted([margin.name]) if margin.name else otherwise


def _level(margin: Margin, place: int) -> str:
    return level_text(margin.name, margin.levels[place])
