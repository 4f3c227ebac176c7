"""A test, told in the six stages that courses teach."""

import numpy as np

from leanfit.classical.outcome import Question, Statistic
from leanfit.display import number
from leanfit.errors import listing
from leanfit.prose.styles import p_phrase, sentences


def six_stages(
    null: str, alternative: str, finding: str, asked: Question, test: Statistic
) -> list[str]:
    """`finding` is what a rejection supports."""
    alpha, is_rejected = f"{asked.alpha:g}", test.p_value <= asked.alpha
    tails = "" if np.isnan(test.low) or np.isnan(test.high) else ", two-tailed"
    tails = tails if asked.alternative == "two-sided" else ", one-tailed"
    side, verb = ("at or below", "reject") if is_rejected else ("above", "do not reject")
    conclusion = f"there is evidence that {finding}."
    if not is_rejected:
        conclusion = (
            f"there is not enough evidence that {alternative}. "
            "That does not show that the null hypothesis is true."
        )
    return [
        f"1. Null hypothesis: {null}.",
        f"2. Alternative hypothesis: {alternative}.",
        f"3. Rejection level: {alpha}{tails}.",
        sentences(f"4. Test statistic: {outcome_text(test)}.", _critical_text(test)),
        f"5. Decision: p is {side} {alpha}, so {verb} the null hypothesis.",
        f"6. Conclusion: {conclusion}",
    ]


def outcome_text(test: Statistic) -> str:
    """`t(55.3) = 1.915, p = 0.0606`."""
    dfs = ", ".join(number(df, 3) for df in test.reference.dfs) if test.reference else ""
    name = f"{test.symbol}({dfs})" if dfs else test.symbol
    return f"{name} = {number(test.value)}, {p_phrase(test.p_value)}"


def _critical_text(test: Statistic) -> str:
    bounds = {"at or below": test.low, "at or above": test.high}
    regions = [f"{side} {number(bound)}" for side, bound in bounds.items() if not np.isnan(bound)]
    if regions:
        return f"Critical value{'s' if len(regions) > 1 else ''}: {listing(regions, 'or')}."
    return "With so few values, no result could be rejected." if test.reference else ""
