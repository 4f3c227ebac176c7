"""Give each column of text its type, from all of its cells and from the columns beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from leanfit.data.columns import case_doubt
from leanfit.data.files import marks
from leanfit.data.files.dates import FIRST_SHORT_YEAR, MONTHS, has_short_years
from leanfit.data.files.meanings import FEW_LEVELS, Meaning, meaning_of
from leanfit.data.files.numbers import CURRENCY_CODES, are_codes
from leanfit.data.files.options import Account, option
from leanfit.data.files.strays import stray_cells
from leanfit.errors import LeanfitError, quoted, suggestion

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MOST_LEVELS_VETTED = 10_000
# Such as `north`, `dose_2` or `site 14`, but not `March 2024` or `USD 14`.
_WORD = re.compile(
    rf"(?!(true|false)$|({MONTHS})[a-z]*[ -]|({CURRENCY_CODES}) )"
    rf"[a-z]([a-z _-]*[a-z])?([_ -]?\d{{1,4}})?",
    re.ASCII | re.IGNORECASE,
)


def with_types(
    table: pl.DataFrame, account: Account, separator: str = "", has_decimals: bool = False
) -> pl.DataFrame:
    """Convert the columns of text. One that is ambiguous or has a stray cell gets a fault.

    `has_decimals` says that some column beside these has decimal points.
    """
    columns, words = [], []
    for column in table:
        if column.dtype == pl.String:
            distinct = column.unique().drop_nulls()
            if (plain := _as_plain_words(column, distinct, account)) is None:
                columns.append(_Text(column, distinct, account))
            elif plain is not column:
                words.append(plain)
    custom = {key for each in columns if (key := each.sole_variant)}
    if has_decimals or any(dtype.is_float() for dtype in table.dtypes):
        custom.add(".")
    typed = [column.typed(custom, separator) for column in columns]
    _sum_up(columns, account)
    return table.with_columns(*words, *typed) if words or typed else table


def _as_plain_words(column: pl.Series, distinct: pl.Series, account: Account) -> pl.Series | None:
    """The usual column of text, whose levels are tidy words, needs no closer look."""
    options = account.options
    if options.missing is not None or column.name in (*options.types, *options.merge_case):
        return None
    levels = distinct.head(_MOST_LEVELS_VETTED).to_list()
    words = [level for level in levels if level != "NA"]
    if not words or len(levels) < len(distinct) or not all(map(_is_plain_word, words)):
        return None
    if len(words) < len(levels) and all(len(word) == 2 for word in words):
        return None  # `NA` may be Namibia
    account.doubts += case_doubt(column.name, words)
    return column if len(words) == len(levels) else column.set(column == "NA", None)


def _is_plain_word(level: str) -> bool:
    return bool(_WORD.fullmatch(level)) and not marks.is_mark(level)


def require_columns(table: pl.DataFrame, account: Account) -> None:
    for name in [*account.options.types, *account.options.merge_case]:
        if name not in table.columns:
            hint = suggestion(str(name), table.columns)
            raise LeanfitError(f"`{account.name}` has no column `{name}`. {hint}")


def _sum_up(columns: Sequence["_Text"], account: Account) -> None:
    """One sentence for each assumption, however many columns it holds for."""
    names: dict[str, list[str]] = {}
    for column in columns:
        for assumption in column.assumptions:
            names.setdefault(assumption, []).append(column.cells.name)
    for assumption, those in names.items():
        account.assume(f"In {quoted(those)}, {assumption}.")


@dataclass
class _Text:
    """A column, which is judged and converted through its distinct cells."""

    cells: pl.Series
    raw: pl.Series  # the distinct cells
    account: Account

    def __post_init__(self) -> None:
        self.assumptions: list[str] = []
        self.kind = self.account.options.types.get(self.cells.name)
        self.clean = self.raw.str.strip_chars().str.strip_chars("\0").str.normalize("NFC")

    @cached_property
    def is_value(self) -> pl.Series:
        return ~self.clean.is_in(marks.among_values(self.account.options.missing))

    @cached_property
    def present(self) -> pl.Series:
        return self.clean.filter(self.is_value)

    @cached_property
    def meaning(self) -> Meaning | None:
        if self.kind == "text" or self.present.is_empty():
            return None
        found = meaning_of(self.present, self.kind, self.account.options)
        if found and found.type == "number" and not self.kind and are_codes(self.present):
            self.assumptions.append("the digits were kept as text, as numbers would lose some")
            return None
        return found

    @property
    def sole_variant(self) -> str:
        """The decimal mark or the order of dates, if this column proves it."""
        meaning = self.meaning
        is_proof = meaning and len(meaning.variants) == 1 and not meaning.values.has_nulls()
        return next(iter(meaning.variants)) if meaning and is_proof else ""

    def typed(self, custom: set[str], separator: str) -> pl.Series:
        meaning = self.meaning
        if self.present.is_empty() and self.kind != "text":
            return pl.Series(self.cells.name, dtype=pl.Float64).extend_constant(
                None, len(self.cells)
            )
        if meaning is None:
            return self._as_text()
        if meaning.values.has_nulls():
            is_stray = meaning.values.is_null()
            raw = self.raw.filter(self.is_value)
            if fault := stray_cells(self.cells, raw, is_stray, meaning, self.account):
                self.account.faults[self.cells.name] = fault
            return self._as_text()
        if (variant := self._variant(meaning, custom, separator)) is None:
            self.account.faults[self.cells.name] = self._question(meaning)
            return self._as_text()
        self._note(meaning, variant)
        return self._converted(self.raw.filter(self.is_value), meaning.variants[variant])

    def _variant(self, meaning: Meaning, custom: set[str], separator: str) -> str | None:
        """Settle 1,234 or 01/02/2024 by the file's other columns, or else by its separator."""
        possible = list(meaning.variants)
        if len(shown := [key for key in possible if key in custom]) == 1:
            return shown[0]
        if len(possible) == 1:
            return possible[0]
        if meaning.type == "date" or shown:
            return None
        if self.present.str.contains(",", literal=True).any() and separator not in (",", ""):
            return "," if separator == ";" and self.present.str.contains(",").all() else None
        return None if separator == ";" else "."

    def _question(self, meaning: Meaning) -> str:
        first, second, *_ = meaning.variants.values()
        at = int((first != second).arg_max() or 0)
        row = int(self.cells.index_of(self.raw.filter(self.is_value)[at]) or 0) + 1
        row += self.account.rows_before
        name = "dates" if meaning.type == "date" else "decimal"
        choices = [
            f"{option(name, key)} for {values[at]}" for key, values in meaning.variants.items()
        ]
        return (
            f"Column `{self.cells.name}` of `{self.account.name}` holds `{self.present[at]}` in "
            f"row {row:,}, and nothing shows how to read it. Give {', or '.join(choices)}."
        )

    def _note(self, meaning: Meaning, variant: str) -> None:
        found = sorted(set(self.clean.filter(~self.is_value)) - {"", "NA"})
        notes = {
            f"{quoted(found, 'or')} was read as missing": bool(found),
            "the decimal mark is a comma": variant == ",",
            "commas separate thousands": variant == "." and self.present.str.contains(",").any(),
            f"the numbers were read without their `{meaning.unit}`": bool(meaning.unit),
            f"the dates were read {_ORDER_WORDS.get(variant)}": variant in _ORDER_WORDS,
            f"years of two digits run from {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}": (
                meaning.type == "date" and has_short_years(self.present)
            ),
        }
        self.assumptions += [note for note, holds in notes.items() if holds]

    def _as_text(self) -> pl.Series:
        options, name = self.account.options, self.cells.name
        has_symbols = self.present.str.contains(r"^[*+.-]+$").any()
        is_missing = self.clean.is_in(marks.among_text(options.missing, has_symbols))
        levels = self.clean.set(is_missing, None)
        if found := sorted(set(self.clean.filter(is_missing)) - {"", "NA"}):
            self.assumptions.append(f"{quoted(found, 'or')} was read as missing")
        if options.missing is None and "NA" in self.clean and self._are_country_codes:
            self.account.assume(
                f"In `{name}`, `NA` was read as missing. If it is a code like the others, give "
                f"{option('missing', [''])}.",
                is_bold=True,
            )
        if name in options.merge_case:
            levels = self._in_commonest_case(levels)
        elif len(levels) <= _MOST_LEVELS_VETTED:
            self.account.doubts += case_doubt(name, sorted(set(levels.drop_nulls())))
        return self.cells if levels.equals(self.raw) else self._converted(self.raw, levels)

    @property
    def _are_country_codes(self) -> bool:
        is_like = self.present.str.contains("^[A-Z]{2}$").all()
        return is_like and (len(self.present) > FEW_LEVELS or "EU" in self.present)

    def _in_commonest_case(self, levels: pl.Series) -> pl.Series:
        tally = self._converted(self.raw, levels).drop_nulls().rename("level").value_counts()
        by_use = tally.sort("count", "level", descending=[False, True])["level"]
        spelling = {level.casefold(): level for level in by_use}
        return levels.replace({level: spelling[level.casefold()] for level in by_use})

    def _converted(self, cells: pl.Series, values: pl.Series) -> pl.Series:
        return self.cells.replace_strict(cells, values, default=None, return_dtype=values.dtype)
