"""Read a table from a file."""

import glob
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import polars as pl

from leanfit.data.files.formats import explained, is_file_name, reader_of
from leanfit.data.files.options import Account, Options
from leanfit.data.polars_table import PolarsTable
from leanfit.data.provenance import Source, remember, remember_latest
from leanfit.data.streams import Chunks
from leanfit.data.streams.files import FileChunks, is_large
from leanfit.data.table import Table
from leanfit.errors import LeanfitError, require_count, suggestion, warn, warn_of_data


def read(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Read a text file, a spreadsheet, or a Parquet, Arrow, JSON, SPSS, Stata or SAS file.

    The layout and each column's type are worked out from the file. Where it is ambiguous, the
    error names the option that settles it.

    Args:
        path: A file, or a pattern such as `"part*.csv"` for several with the same columns.

    Keyword Args:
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
    if not isinstance(path, str | os.PathLike):
        raise LeanfitError(f"`read` takes the path of a file, not a {type(path).__name__}.")
    file: File = scan(path, **options)
    table, account = file.contents
    if account.faults:
        raise LeanfitError(next(iter(account.faults.values())))
    warn([*account.warnings, *account.doubts])
    return table


def scan(
    path: Any, chunk_rows: int | None = None, scheduler: str | None = None, **options: Any
) -> Any:
    """Name a file with the options of `read`, to pass as `data`. A large one is streamed.

    As with a bare path, a fault in a column matters only to an analysis that uses the column.

    Args:
        path: A file, a pattern, or with `chunk_rows` a Polars LazyFrame.
        chunk_rows: Stream the table whatever its size, about this many rows at a time.
        scheduler: The address of a Dask scheduler, whose workers see the files at the same paths.
    """
    if chunk_rows is not None:
        require_count("chunk_rows", chunk_rows, 1)
    if isinstance(path, pl.LazyFrame) and not (options or scheduler):
        from leanfit.data.streams.lazy import of_query

        return of_query(path, chunk_rows)
    if not isinstance(path, str | os.PathLike):
        raise LeanfitError(f"`scan` takes the path of a file, not a {type(path).__name__}.")
    Options.of(options)
    given = {name: value for name, value in options.items() if value is not None}
    return File(os.fspath(path), given, chunk_rows, scheduler)


@dataclass(frozen=True, eq=False)
class File:
    """A file and how to read it. Nothing is read until it is needed."""

    path: str
    options: dict[str, Any]
    chunk_rows: int | None = None
    scheduler: str | None = None

    @cached_property
    def files(self) -> list[Path]:
        return _existing(self.path)

    @cached_property
    def is_streamed(self) -> bool:
        return bool(self.chunk_rows or self.scheduler) or is_large(self.files, self._account())

    @cached_property
    def contents(self) -> tuple[pl.DataFrame, Account]:
        if len(self.files) > 1:
            chunks, account = self._chunked
            table = chunks.whole().native
        else:
            account = self._account()
            with explained(self.path):
                table = reader_of(self.files[0], account.options)(self.files[0], account)
        return remember(table, self._source(account)), account

    @property
    def source(self) -> Source:
        return self._source((self._chunked if self.is_streamed else self.contents)[1])

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._chunked[0].names) if self.is_streamed else self.collect().columns

    def collect(self) -> pl.DataFrame:
        """The whole table, in which a faulty column is text."""
        return self.contents[0]

    def head(self) -> pl.DataFrame:
        """The first chunk."""
        return cast(pl.DataFrame, self._chunked[0].head().native)

    def table(self) -> PolarsTable:
        frame, account = self.contents
        warn_of_data(account.warnings)
        return PolarsTable(frame, account.faults, is_own=True)

    def rows(self) -> Table | Chunks:
        """For an analysis that can stream."""
        if not self.is_streamed:
            return self.table()
        chunks, account = self._chunked
        warn_of_data(account.warnings)
        remember_latest(self.source)
        return chunks

    @cached_property
    def _chunked(self) -> tuple[Chunks, Account]:
        account = self._account()
        return FileChunks(self.files, account, self.chunk_rows, self.scheduler), account

    def _account(self) -> Account:
        return Account(self.path, Options.of(self.options))

    def _source(self, account: Account) -> Source:
        ways = {"chunk_rows": self.chunk_rows, "scheduler": self.scheduler}
        options = self.options | {name: way for name, way in ways.items() if way}
        function = "scan" if account.faults or self.is_streamed else "read"
        return Source(function, self.path, options, tuple(account.assumptions))


def _existing(path: str) -> list[Path]:
    try:
        file = Path(path).expanduser()
        if file.is_file():
            return [file.absolute()]
        if file.is_dir():
            raise LeanfitError(f"`{file}` is a folder. Name a file in it, or `{file / '*'}`.")
        matches = map(Path, glob.glob(str(file), recursive=True))  # noqa: PTH207
        if files := [each.absolute() for each in matches if each.is_file()]:
            return sorted(files, key=_in_numeric_order)
        siblings = sorted(each.name for each in file.parent.glob("*") if is_file_name(each.name))
    except (OSError, RuntimeError, ValueError) as error:
        raise LeanfitError(f"Cannot look for the file: {error}") from None
    raise LeanfitError(f"No file `{file}`. {suggestion(file.name, siblings)}".strip())


def _in_numeric_order(file: Path) -> str:
    """So that part 10 comes after part 9."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file))
