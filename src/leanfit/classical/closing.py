"""What tests and analyses of variance both end with: their checks and a write-up."""

import numpy as np

from leanfit.display import Block, Heading, Paragraph, Picture, number
from leanfit.numerics.arrays import Floats
from leanfit.numerics.moments import skewness
from leanfit.results import Checkable


def closing_blocks(result: Checkable, write_up: str) -> list[Block]:
    checks = result.check()
    advice = [
        Paragraph(f"{f.title}: {f.advice}") for f in checks.findings if f.is_concern and f.advice
    ]
    return [checks.grid(), *advice, Heading("For a write-up"), Paragraph(write_up)]


def quantile_pictures(values: Floats) -> list[Picture]:
    """The normal quantile plot of what should be normal, unless there is nothing to see."""
    from leanfit.charts.residuals import normal_quantiles
    from leanfit.charts.style import label, panels

    if len(values) < 3 or not np.ptp(values):
        return []
    chart, (axes,) = panels(1)
    scores = (values - values.mean()) / values.std(ddof=1)
    normal_quantiles(axes, scores, lambda _: "")
    label(axes, y="Standardised value")
    alt = (
        f"A normal quantile plot of {len(values):,} standardised values, which run from "
        f"{number(scores.min(), 2)} to {number(scores.max(), 2)} with a skewness of "
        f"{number(skewness(values), 2)}."
    )
    caption = "Normal values keep near the line. A bow shows skew, and an S shape unusual tails."
    return [Picture(chart, alt, caption)]
