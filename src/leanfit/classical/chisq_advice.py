"""Whether expected counts are large enough for chi-square, and what to combine if they are not."""

import numpy as np

from leanfit.classical.counts import Counts, Margin
from leanfit.diagnostics.finding import Finding
from leanfit.display import number
from leanfit.errors import quoted
from leanfit.numerics.arrays import Floats
from leanfit.prose.styles import sentences

_SMALL = 5 - 1e-9
_MOST_CATEGORIES = 100


def is_sparse(expected: Floats) -> bool:
    """Cochran's rule: no more than a fifth of the expected counts should be under 5."""
    return bool(5 * np.count_nonzero(expected < _SMALL) > expected.size)


def expected_check(found: Counts, expected: Floats) -> Finding:
    n_small, least = int(np.count_nonzero(expected < _SMALL)), float(expected.min())
    ok = Finding("expected_counts", "ok", "", statistic=least)
    if not n_small:
        return ok._replace(evidence=f"The smallest expected count is {number(least, 3)}.")
    fact = (
        f"{n_small:,} of the {expected.size:,} expected counts ({n_small / expected.size:.0%}) "
        f"{'is' if n_small == 1 else 'are'} under 5, and the smallest is {number(least, 2)}"
    )
    if not is_sparse(expected) and least >= 1:
        return ok._replace(evidence=f"{fact}. Up to 20% may be under 5.")
    exact = "Fisher's exact test, `fisher_test`, holds for counts of any size."
    advice = sentences(
        _proposal(found, expected) if is_sparse(expected) else "Combine the rarest categories.",
        exact if found.columns else "",
    )
    return ok._replace(
        verdict="problem" if is_sparse(expected) and least < 1 else "doubtful",
        evidence=f"{fact}, so the chi-square approximation may be poor.",
        advice=advice,
    )


def sparse_note(found: Counts, expected: Floats) -> str:
    check = expected_check(found, expected)
    return sentences(check.evidence, check.advice)


def _proposal(found: Counts, expected: Floats) -> str:
    if max(expected.shape) > _MOST_CATEGORIES:
        return "Combine the rare categories."
    margins = [found.rows, *([found.columns] if found.columns else [])]
    sets = _combined(expected, margins) or _halved(expected, margins)
    if sets is None:
        lacking = (
            "Combining categories is unlikely to be enough." if max(expected.shape) > 2 else ""
        )
        return lacking if found.columns else f"{lacking} Collect more data.".strip()
    steps = [
        quoted(margin.levels[k] for k in sorted(members))
        + (f" of `{margin.name}`" if margin.name else "")
        for margin, side in zip(margins, sets, strict=True)
        for members in side
        if len(members) > 1
    ]
    return f"If it makes sense for the subject, combine {'; and combine '.join(steps)}."


def _combined(expected: Floats, margins: list[Margin]) -> list[list[list[int]]] | None:
    """Join the rarest category to its rarest partner until the rule holds, or None if it can't."""
    sets = [[[k] for k in range(len(margin.levels))] for margin in margins]
    while is_sparse(expected):
        totals = [expected.sum(axis=1 - side) for side in range(len(margins))]
        sides = [side for side, each in enumerate(totals) if len(each) > 2]
        if not sides:
            return None
        side = min(sides, key=lambda side: totals[side].min() / totals[side].mean())
        rarest = int(totals[side].argmin())
        reach = 1 if margins[side].ordered else len(totals[side])
        partners = [k for k in range(len(totals[side])) if 0 < abs(k - rarest) <= reach]
        partner = min(partners, key=totals[side].__getitem__)
        sets[side][partner] += sets[side][rarest]
        del sets[side][rarest]
        lines = expected.swapaxes(0, side).copy()
        lines[partner] += lines[rarest]
        expected = np.delete(lines, rarest, axis=0).swapaxes(0, side)
    return sets


def _halved(expected: Floats, margins: list[Margin]) -> list[list[list[int]]] | None:
    """The last resort: two even halves a side, which joining one at a time can miss."""
    sets = []
    for side, margin in enumerate(margins):
        totals = expected.sum(axis=1 - side)
        order = np.arange(len(totals)) if margin.ordered else totals.argsort()
        cut = int(np.abs(totals[order].cumsum()[:-1] - totals.sum() / 2).argmin()) + 1
        halves = [order[:cut].tolist(), order[cut:].tolist()]
        expected = np.stack([expected.take(half, side).sum(axis=side) for half in halves], side)
        sets.append(halves)
    return None if is_sparse(expected) else sets
