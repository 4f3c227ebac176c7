"""Excel and OpenDocument spreadsheets."""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import polars as pl

from leanfit.data.files.body import count_footer, table_of, tail_rows
from leanfit.data.files.content import content_of, is_compressed, require_expandable
from leanfit.data.files.header import HEAD_ROWS, find_header
from leanfit.data.files.options import Account
from leanfit.data.files.records import Record
from leanfit.errors import LeanfitError, quoted, suggestion

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet


def read_sheet(file: Path, account: Account) -> pl.DataFrame:
    import fastexcel

    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                require_expandable(sum(part.file_size for part in archive.infolist()), file)
        book = fastexcel.read_excel(content_of(file) if is_compressed(file) else file)
        name, cells = _chosen_sheet(book, account)
        cells = _with_all_digits(cells, _sheet(book, name, "float").to_polars())
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        reason = str(error).partition("\n")[0]
        raise LeanfitError(
            f"Cannot read `{file}` as a spreadsheet: {reason}. It may be cut off, locked with a "
            "password, or text under another name."
        ) from None
    head = _records(cells.head(HEAD_ROWS + (account.options.header or 0)))
    header = find_header(head, account)
    cells = cells[header.data_line - 1 :]
    is_filled = cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
    is_filled = is_filled.fill_null(False)
    end = max(is_filled.arg_true().tail(1), default=-1) + 1
    tail = cells.head(end).tail(tail_rows(account))
    end -= count_footer(_records(tail), account)
    return table_of(cells.head(end).filter(is_filled.head(end)), header, account, "")


def _chosen_sheet(book: "ExcelReader", account: Account) -> tuple[str, pl.DataFrame]:
    names, wanted = book.sheet_names, account.options.sheet
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = wanted if isinstance(wanted, str) and wanted in names else numbered.get(str(wanted))
        if name is None:
            hint = suggestion(str(wanted), names)
            raise LeanfitError(f"`{account.name}` has no sheet `{wanted}`. {hint}")
        return name, _sheet(book, name, "string").to_polars()
    name, cells = _first_table(book)
    if others := [other for other in names if other != name]:
        account.assume(f"The table is that of the sheet `{name}`, not of {quoted(others, 'or')}.")
    return name, cells


def _first_table(book: "ExcelReader") -> tuple[str, pl.DataFrame]:
    """Pass over hidden sheets, and over a cover with one column of notes."""
    found = []
    for name in book.sheet_names:
        sheet = _sheet(book, name, "string")
        cells = sheet.to_polars()
        if sheet.visible == "visible" and sum(column.count() > 1 for column in cells) > 1:
            return name, cells
        found.append((name, cells))
    return next((each for each in found if not each[1].is_empty()), found[0])


def _sheet(book: "ExcelReader", name: str, dtypes: Literal["float", "string"]) -> "ExcelSheet":
    """The sheet from its first row, so that a line's number is the one in its margin."""
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtypes)


def _with_all_digits(texts: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """As text, the library rounds numbers to nine decimals."""
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        is_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(is_rounded, text))
    return pl.DataFrame(columns)


def _records(cells: pl.DataFrame) -> list[Record]:
    return [Record(n, list(row)) for n, row in enumerate(cells.fill_null("").iter_rows(), 1)]
