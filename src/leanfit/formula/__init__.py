"""Text to terms. This layer knows no data beyond a list of column names."""

from leanfit.formula.expand import expand, expand_change
from leanfit.formula.parser import parse_expression, parse_formula
from leanfit.formula.terms import Formula, RandomTerm, Term

__all__ = [
    "Formula",
    "RandomTerm",
    "Term",
    "expand",
    "expand_change",
    "parse_expression",
    "parse_formula",
]
