"""Numbers as people write them: with either decimal mark, in groups of three, and with signs."""

import re
from typing import NamedTuple

import polars as pl

CURRENCY_CODES = r"CHF|EUR|USD|GBP|kr\.?"
_CURRENCY = rf"(?:(?:US|R|A|C|NZ|HK)?\p{{Sc}}|(?:{CURRENCY_CODES}) )"
_WRITTEN = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?) ?(?P<prefix>{_CURRENCY}?) ?(?P<inner>-?)"
    r"(?P<body>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<after>-?) ?"
    r"(?P<suffix>[^\d\s()+-][^\s()]{0,7})?(?P<close>\)?)$"
)
_EXPONENT = r"([eE][-+]?\d+)?$"
# By decimal mark. The middle groups have two digits in India.
_BODIES = {
    ".": r"^(\d*|[1-9]\d{0,2}((,\d\d\d?)*,\d{3}|([' ]\d{3})+))(\.\d*)?" + _EXPONENT,
    ",": r"^(\d*|[1-9]\d{0,2}((\.\d{3})+|([' ]\d{3})+))(,\d+)?" + _EXPONENT,
}
MARKS = tuple(_BODIES)
EITHER_WAY = r"^-?([1-9]\d{0,2}\.\d{3}|\d+)$"  # 1.234 is over a thousand in German
_LOOKS_NUMERIC = re.compile(
    r"\(?[-+−]?[$€£¥₹]?\s?-?[.,]?\d([\d.,'’\s]*\d)?\.?([eE][-+]?\d+)?-?\s?[%$€£]?\)?"
)


def looks_numeric(cell: str) -> bool:
    """A quick opinion on one cell, for finding a file's layout."""
    return _LOOKS_NUMERIC.fullmatch(cell) is not None


class Written(NamedTuple):
    """Cells taken apart. A cell that is no number has a null body."""

    body: pl.Series
    is_negative: pl.Series
    unit: pl.Series  # a currency, a percent sign, a unit such as kg, or ""

    def fits(self, mark: str) -> pl.Series:
        return self.body.str.contains(_BODIES[mark]).fill_null(False)

    def values(self, mark: str) -> pl.Series:
        """Whole numbers if none has decimals. Each cell must fit the decimal mark."""
        plain = self.body.str.replace_all("[ ',]" if mark == "." else "[ '.]", "")
        plain = plain if mark == "." else plain.str.replace(",", ".", literal=True)
        size = plain_numbers(plain)
        return (-size).zip_with(self.is_negative, size)


def taken_apart(cells: pl.Series) -> Written:
    text = cells.str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    part = text.str.extract_groups(_WRITTEN).struct.unnest()
    signs = (part["open"] + part["sign"] + part["inner"] + part["after"]).str.count_matches("[-(]")
    is_sound = (signs < 2) & ((part["open"] == "") == (part["close"] == ""))
    body = part["body"].set(~is_sound.fill_null(False), None)
    unit = part["prefix"].str.strip_chars() + part["suffix"].fill_null("")
    return Written(body, (signs == 1).fill_null(False), unit)


def plain_numbers(cells: pl.Series) -> pl.Series:
    """Numbers as programs write them, whole if they all are, with null for any other cell."""
    whole = cells.cast(pl.Int64, strict=False)
    return (
        whole if whole.null_count() == cells.null_count() else cells.cast(pl.Float64, strict=False)
    )


def are_codes(cells: pl.Series) -> bool:
    """Whether reading digits as numbers would lose some: leading zeros, or those past 2⁶³."""
    if not cells.str.contains(r"^(0\d{2,}|\d{19,})$").any():
        return False
    is_too_long = cells.cast(pl.Int64, strict=False).null_count() > cells.null_count()
    has_zeros = cells.str.contains(r"^0\d").any() and cells.str.len_bytes().n_unique() == 1
    return cells.str.contains(r"^\d+$").all() and (is_too_long or has_zeros)
