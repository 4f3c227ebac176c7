"""What a column of text can mean, judged from its distinct cells."""

from typing import NamedTuple

import polars as pl

from leanfit.data.files import dates, numbers
from leanfit.data.files.options import Options

FEW_LEVELS = 10
_TRUTHS = {"true": True, "false": False}
_MORE_TRUTHS = {"t": True, "yes": True, "y": True, "1": True}
_MORE_TRUTHS |= {"f": False, "no": False, "n": False, "0": False}
_PROBED = 60
_MOST_UNITS = 3
_SIGN = r"^(%|‰|.{0,2}\p{Sc}|CHF|EUR|USD|GBP|kr\.?)$"


class Meaning(NamedTuple):
    """The values of the distinct cells, with null for a cell that does not fit."""

    type: str
    # By decimal mark or order of dates, where they differ; and under "" if that does not matter.
    variants: dict[str, pl.Series]
    unit: str = ""

    @property
    def values(self) -> pl.Series:
        return next(iter(self.variants.values()))


def meaning_of(cells: pl.Series, kind: str | None, options: Options) -> Meaning | None:
    """The type that most of the cells take, or the one that the user named. None is text."""
    if kind == "boolean" or (not kind and _share(cells, "(?i)^(true|false)$") >= 0.5):
        truths = _TRUTHS | _MORE_TRUTHS if kind else _TRUTHS
        lower = cells.str.to_lowercase()
        values = lower.replace_strict(truths, default=None, return_dtype=pl.Boolean)
        return Meaning("boolean", {"": values})
    if kind == "date" or (not kind and _share(cells, dates.LOOKS_DATED) > 0.5):
        found = _best("date", dates.readings(cells, options.dates))
        if kind or found.values.count() > len(cells) / 2:
            return found
    if kind == "number" or (not kind and _share(cells, r"^.{0,5}\d") >= 0.3):
        return _as_numbers(cells, options.decimal, is_forced=bool(kind))
    return None


def _share(cells: pl.Series, pattern: str) -> float:
    probed = cells.gather_every(len(cells) // _PROBED + 1)
    return int(probed.str.contains(pattern).sum()) / max(len(probed), 1)


def _best(kind: str, variants: dict[str, pl.Series], unit: str = "") -> Meaning:
    """Keep the variants that the most cells fit."""
    most = max(values.count() for values in variants.values())
    best = {key: values for key, values in variants.items() if values.count() == most}
    first = next(iter(best.values()))
    is_moot = len(best) == len(variants) and all(first.equals(each) for each in best.values())
    return Meaning(kind, {"": first} if is_moot else best, unit)


def _as_numbers(cells: pl.Series, decimal: str | None, is_forced: bool) -> Meaning | None:
    plain = numbers.plain_numbers(cells)
    if not plain.has_nulls() and plain.dtype.is_integer():
        return Meaning("number", {"": plain})
    if (
        not plain.has_nulls()
        and decimal != ","
        and not cells.str.contains(numbers.EITHER_WAY).all()
    ):
        return Meaning("number", {".": plain})
    written = numbers.taken_apart(cells)
    unit = _common_unit(written, is_forced)
    if unit is None:
        return None
    # Among percentages, 0.25 could be a quarter.
    is_alike = written.unit.is_in([unit] if unit in ("%", "‰") else [unit, ""]).fill_null(False)
    is_special = plain.is_infinite().fill_null(False)
    variants = {}
    for mark in [decimal] if decimal else numbers.MARKS:
        body = written.body.set(~(written.fits(mark) & is_alike), None)
        values = written._replace(body=body).values(mark)
        variants[mark] = plain.zip_with(is_special, values) if is_special.any() else values
    return _best("number", variants, unit)


def _common_unit(written: numbers.Written, is_forced: bool) -> str | None:
    """What stands beside most of the numbers. None if that makes labels of them, as `10 mg` is."""
    units = written.unit.filter(written.body.is_not_null())
    counts = units.rename("unit").value_counts().sort("count", "unit", descending=True)
    if counts.is_empty():
        return "" if is_forced else None
    named = counts.filter(pl.col("unit") != "")
    if named.height and named["unit"].head(1).str.contains(_SIGN).all():
        is_rare = named["count"][0] * 10 < len(units)
        return "" if is_rare and named["unit"][0] == "%" else str(named["unit"][0])
    unit = str(counts["unit"][0])
    is_measure = len(units) > FEW_LEVELS and counts.height <= _MOST_UNITS
    return unit if is_forced or is_measure or not unit else None
