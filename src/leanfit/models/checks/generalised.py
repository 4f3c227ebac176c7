"""The checks of a generalised linear model."""

from typing import Any

from leanfit.diagnostics.finding import Finding
from leanfit.models.generalised_fit import GeneralisedFit


def findings(fit: GeneralisedFit, order: Any) -> list[Finding]:
    return []
