"""What every result has in common."""

from leanfit.results.base import Result, TableKind
from leanfit.results.checks import Checkable, Checks
from leanfit.results.origin import recorded

__all__ = ["Checkable", "Checks", "Result", "TableKind", "recorded"]
