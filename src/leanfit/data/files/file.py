"""Read a table from a file."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from leanfit.data.files.formats import is_file_name, reader_of
from leanfit.data.files.options import Account, Options
from leanfit.data.polars_table import PolarsTable
from leanfit.data.provenance import Source, remember
from leanfit.errors import LeanfitError, suggestion, warn


def read(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Read a text file, a spreadsheet, or a Parquet, Arrow, JSON, SPSS, Stata or SAS file.

    The layout and each column's type are worked out from the file. Where it is ambiguous, the
    error names the option that settles it.

    Args:
        format: Such as `"csv"` or `"xlsx"`, if the name's ending misleads.
        sheet: A sheet's name, or its number from 1. By default the first with a table.
        encoding: Such as `"cp1251"`. By default UTF-8, UTF-16 or Windows Western.
        separator: One character, `"tab"` or `"space"`.
        header: The number of the line that names the columns, or 0 if none does.
        skip: How many lines under the names are not data, such as units.
        footer: How many of the last rows are not data, such as totals.
        decimal: `"."` or `","`.
        dates: `"dmy"`, `"mdy"` or `"ymd"`: the order of day, month and year.
        missing: The marks for a missing value, in place of the usual ones.
        types: `"number"`, `"text"`, `"date"` or `"boolean"`, by column.
        merge_case: Columns in which `Male` and `male` are one level.
    """
    table, account = scan(path, **options).contents
    if account.faults:
        raise LeanfitError(next(iter(account.faults.values())))
    warn([*account.warnings, *account.doubts])
    return table


def scan(path: str | os.PathLike[str], **options: Any) -> "File":
    """Name a file with the options of `read`, to pass as `data`.

    As with a bare path, a fault in a column matters only to an analysis that uses the column.
    """
    if not isinstance(path, str | os.PathLike):
        raise LeanfitError(f"`read` takes the path of a file, not a {type(path).__name__}.")
    Options.of(options)
    return File(os.fspath(path), {k: value for k, value in options.items() if value is not None})


@dataclass(frozen=True, eq=False)
class File:
    """A file and how to read it. It is read once, when first needed."""

    path: str
    options: dict[str, Any]

    @cached_property
    def contents(self) -> tuple[pl.DataFrame, Account]:
        file = _existing(self.path)
        account = Account(self.path, Options.of(self.options))
        try:
            table = reader_of(file, account.options)(file, account)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise LeanfitError(
                f"Cannot read `{self.path}`: {reason.rstrip('.')}. "
                "It may be cut off, or not what its name says."
            ) from None
        return remember(table, self._source(account)), account

    @property
    def source(self) -> Source:
        return self._source(self.contents[1])

    def _source(self, account: Account) -> Source:
        function = "scan" if account.faults else "read"
        return Source(function, self.path, self.options, tuple(account.assumptions))

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self.collect().columns

    def collect(self) -> pl.DataFrame:
        """The whole table, in which a faulty column is text."""
        return self.contents[0]

    def table(self) -> PolarsTable:
        frame, account = self.contents
        warn(account.warnings)
        return PolarsTable(frame, account.faults)


def _existing(path: str) -> Path:
    try:
        file = Path(path).expanduser()
        if file.is_file():
            return file
        if file.is_dir():
            raise LeanfitError(f"`{file}` is a folder. Name a file in it.")
        siblings = sorted(each.name for each in file.parent.glob("*") if is_file_name(each.name))
    except (OSError, RuntimeError) as error:
        raise LeanfitError(f"Cannot look for the file: {error}") from None
    raise LeanfitError(f"No file `{file}`. {suggestion(file.name, siblings)}".strip())
