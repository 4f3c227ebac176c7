"""Dates in their usual spellings, with or without a time of day."""

import polars as pl

from leanfit.data.files.options import DATE_ORDERS

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_SPLIT = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.{6,}?)"
    r"(?:(?:,? |t|:)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", rf"(?P<month>{MONTHS})[a-z]{{0,6}}\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SURE = (
    r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)$",
    rf"^(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}$",
    rf"^{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?{_YEAR}$",
    rf"^{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}$",
)
_BY_ORDER = {
    "dmy": rf"^(?P<day>\d\d?)[-/.] ?(?P<month>\d\d?)[-/.] ?{_YEAR}$",
    "mdy": rf"^(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]{_YEAR}$",
    "ymd": r"^(?P<year>\d\d)-(?P<month>\d\d)-(?P<day>\d\d)$",
}
_VERSION = r"^(\d\.\d\d?|\d\d\.\d)\.\d\d$"  # such as 1.2.10
_MONTH_NUMBERS = {name: str(number) for number, name in enumerate(MONTHS.split("|"), 1)}
FIRST_SHORT_YEAR = 1950  # Years of two digits run from here for a century.
LOOKS_DATED = rf"(?i)\d[-/.] ?\d\d?[-/.] ?\d|\d.{{0,4}}({MONTHS}).*\d|({MONTHS}).*\d.+\d\d"


def readings(cells: pl.Series, order: str | None) -> dict[str, pl.Series]:
    """The cells under each order of day, month and year, with null where one is no date."""
    parts = cells.str.to_lowercase().str.extract_groups(_SPLIT).struct.unnest()
    text = parts["day"].set(parts["day"].str.contains(_VERSION).fill_null(False), None)
    sure = _dates(text, _SURE[0])
    for pattern in _SURE[1:]:
        sure = sure.fill_null(_dates(text, pattern)) if sure.has_nulls() else sure
    time, orders = _times(parts), [order] if order else DATE_ORDERS
    found = {each: sure.fill_null(_dates(text, _BY_ORDER[each])) for each in orders}
    if (time == 0).all(ignore_nulls=False):
        return found
    return {each: day.cast(pl.Datetime) + time.cast(pl.Duration) for each, day in found.items()}


def has_short_years(cells: pl.Series) -> bool:
    return not cells.str.contains(r"\d{4}").all()


def _dates(text: pl.Series, pattern: str) -> pl.Series:
    part = text.str.extract_groups(pattern).struct.unnest()
    year = part["year"].cast(pl.Int32, strict=False)
    in_century = (year - FIRST_SHORT_YEAR + 2000) % 100 + FIRST_SHORT_YEAR
    year = in_century.zip_with((part["year"].str.len_bytes() == 2).fill_null(False), year)
    iso = year.cast(pl.String) + "-" + part["month"].replace(_MONTH_NUMBERS) + "-" + part["day"]
    return iso.str.to_date("%Y-%m-%d", strict=False)


def _times(parts: pl.DataFrame) -> pl.Series:
    """Microseconds since midnight, in UTC where a zone is given. Null for an impossible time."""
    hour, minute, second, zone, zone_minute = (
        pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    half = pl.col("half")
    clock = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    is_west = pl.col("zone").str.starts_with("-").fill_null(False)
    minutes = (clock - zone) * 60 + minute - zone_minute * (1 - 2 * is_west.cast(pl.Int8))
    time = ((minutes * 60 + second) * 1e6).round().cast(pl.Int64)
    is_possible = (hour <= 24) & (minute < 60) & (second < 61)
    return parts.select(pl.when(is_possible).then(time)).to_series()
