"""Terms that tell one story alone and another in the model, and the variable responsible."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from leanfit.diagnostics.finding import Finding
from leanfit.errors import quoted
from leanfit.kernels.scores import reduction_test
from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.solution import Solution
from leanfit.numerics.triangle import Triangle, triangular

_CLEAR, _UNCLEAR = 0.01, 0.05  # p-values. The gap keeps a borderline term from being named.
_LEAST_SHARE = 0.01  # of the variation, which is a correlation of 0.1
_LEAST_OVERLAP = 0.1  # of a term's own variation, that other terms must account for
_MOST_NAMED, _FEW_TERMS = 3, 10


class Story(NamedTuple):
    """What a term seems to do, alone or among others."""

    share: float  # of the variation that is left to it
    p_value: float
    sign: float  # 0 for a term of several columns


class Overlap(NamedTuple):
    """Stands for a model's terms, of which only some are free of products and powers."""

    names: Sequence[str]
    columns: Sequence[Ints]  # of each term, without those that are aliased
    # Of all the columns, and the response as a model with only an intercept leaves it.
    start: Callable[[], Triangle]
    solution: Solution
    dispersion: float
    df: float


@quiet
def overlaps(model: Overlap, free: Sequence[int], vif: Floats) -> list[Finding]:
    """Sign reversal, redundancy and suppression among the `free` terms, whose VIFs are given."""
    reversed_, redundant, suppressed, unsure = [], [], [], []
    for term, inflation in zip(free, vif.tolist(), strict=True):
        if not inflation >= 1 / (1 - _LEAST_OVERLAP):
            continue
        alone, within = _after(model, term, None), _within(model, term)
        # Among many terms, some coefficients would look clear by chance.
        strict = within._replace(p_value=within.p_value * max(len(free) / _FEW_TERMS, 1))
        is_opposed = alone.sign * within.sign < 0
        if is_opposed and _is_clear(alone, _UNCLEAR) and strict.p_value < _UNCLEAR:
            reversed_.append((term, alone, within))
        elif _is_clear(alone) and within.p_value > _UNCLEAR:
            redundant.append((term, alone, within))
            unsure += [model.names[term]] * is_opposed
        elif _is_clear(strict) and not _is_clear(alone, _UNCLEAR):
            suppressed.append((term, alone, within))

    def culprit(term: int, key: Callable[[Story], float]) -> str:
        others = [other for other, own in enumerate(model.columns) if other != term and len(own)]
        return quoted([model.names[max(others, key=lambda o: key(_after(model, term, o)))]])

    def reversal(name: str, term: int, alone: Story, within: Story) -> str:
        cause = culprit(term, lambda story: within.sign * story.sign * story.share)
        signs = ("negative", "positive")[:: int(alone.sign)]
        return (
            f"{name} has a {signs[1]} correlation with the response "
            f"({alone.sign * alone.share**0.5:.2f}) but a {signs[0]} coefficient, "
            f"mainly because of {cause}."
        )

    def redundancy(name: str, term: int, alone: Story, within: Story) -> str:
        cause = culprit(term, lambda story: -story.share)
        others = "the rest, chiefly " * (len(model.names) > 2)
        return f"{name} is related to the response alone, but adds little to {others}{cause}."

    def suppression(name: str, term: int, alone: Story, within: Story) -> str:
        cause = culprit(term, lambda story: story.share)
        return f"{name} shows little alone, but matters in the model: {cause} masks it."

    def finding(
        check: str, cases: _Cases, say: Callable[..., str], fine: str, advice: str
    ) -> Finding:
        if not cases:
            return Finding(check, "ok", fine)
        cases = sorted(cases, key=lambda case: -max(case[1].share, case[2].share))
        said = [say(quoted([model.names[case[0]]]), *case) for case in cases[:_MOST_NAMED]]
        if rest := [model.names[case[0]] for case in cases[_MOST_NAMED:]]:
            said.append(f"Likewise {quoted(rest, most=5)}.")
        return Finding(check, "doubtful", " ".join(said), advice)

    steady = "No coefficient clearly opposes its simple correlation."
    if unsure:
        steady = f"The sign turns for {quoted(unsure, most=5)}, but by too little to be sure."
    return [
        finding("sign_reversal", reversed_, reversal, steady, _READ_ADJUSTED),
        finding("redundancy", redundant, redundancy, "Overlap makes no term redundant.", _DROP),
        finding("suppression", suppressed, suppression, "No term is masked by another.", _KEEP),
    ]


_Cases = list[tuple[int, Story, Story]]
_READ_ADJUSTED = (
    "A coefficient compares rows that are alike in the other predictors. Say so when you report "
    "it, and ask whether that is the comparison you want."
)
_DROP = "Drop such terms one at a time, as `simplify` does: each may be standing in for another."
_KEEP = "Keep both in the model, and do not screen predictors by their simple correlations."


def _is_clear(story: Story, level: float = _CLEAR) -> bool:
    return story.p_value < level and story.share >= _LEAST_SHARE


def _after(model: Overlap, term: int, other: int | None) -> Story:
    """The term's story when at most one other is held fixed."""
    own = model.columns[term]
    columns = np.concatenate([[0], *([] if other is None else [model.columns[other]]), own, [-1]])
    start = model.start()
    factor = triangular(start.factor[:, columns])
    effects, df = factor[-len(own) - 1 : -1, -1], start.n_rows - len(columns) + 1
    explained, rest = effects @ effects, factor[-1, -1] ** 2
    sign = np.sign(effects[0] * factor[-2, -2]) if len(own) == 1 else 0.0
    p_value = reduction_test(explained, len(own), rest / df, df).p_value
    return Story(float(explained / (explained + rest)), float(p_value), float(sign))


def _within(model: Overlap, term: int) -> Story:
    """By Wald's test, which for least squares is the F test of dropping the term."""
    own, solution = model.columns[term], model.solution
    estimates = solution.coefficients[own]
    whitened = np.linalg.solve(triangular(solution.covariance_root[:, own]).T, estimates)
    explained = whitened @ whitened
    p_value = reduction_test(explained, len(own), model.dispersion, model.df).p_value
    share = explained / (explained + model.dispersion * model.df)
    return Story(float(share), float(p_value), float(np.sign(estimates[0])) * (len(own) == 1))
