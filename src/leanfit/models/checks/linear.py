"""The checks of a linear model."""

from typing import Any

from leanfit.diagnostics.finding import Finding
from leanfit.models.linear import LinearFit


def findings(fit: LinearFit, order: Any) -> list[Finding]:
    return []
