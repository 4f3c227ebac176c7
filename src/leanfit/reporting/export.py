"""Write one table to a file, for a spreadsheet, a paper or a web page."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from leanfit.data.sources import Data, as_table, is_table
from leanfit.display import (
    Block,
    Document,
    Grid,
    Heading,
    Page,
    to_csv,
    to_grid,
    write_page,
    write_whole,
)
from leanfit.display.pages import require_format, suffix_of
from leanfit.errors import LeanfitError
from leanfit.results import Result

_SUFFIXES = (".csv", ".tex", ".md", ".html", ".docx")


def export(result: Result | Document | Data, path: str | os.PathLike[str]) -> Path:
    """Write a result's main table, or any other table, in the format that the path ends in.

    Args:
        result: A result, a table such as `fit.augment()`, or what `summary()` or `explain()` gave.
        path: A name that ends in .csv, .tex, .md, .html or .docx. CSV keeps every digit, and the
            others round as `print` does. A file already there is replaced once the new is complete.
    """
    target = require_format(path, _SUFFIXES)
    suffix = suffix_of(target)
    if suffix == ".csv":
        text = to_csv(columns_of(result))
        # Without this mark, Excel reads the file in the computer's old local encoding.
        write_whole(target, text if text.isascii() else "\N{BYTE ORDER MARK}" + text)
        return target
    document = result if isinstance(result, Document) else Document(_grids(result))
    if suffix == ".tex":
        write_whole(target, document.to_latex())
    elif suffix == ".md":
        write_whole(target, document.to_markdown())
    else:
        write_page(_page(document, target.stem), target)
    return target


def columns_of(source: Result | Data) -> dict[str, Any]:
    """The columns of a table, or of a result's main one. Row labels from pandas come first."""
    if isinstance(source, Document):
        raise LeanfitError(
            "CSV holds one table, and not the text of `summary()` or `explain()`. "
            "Export the result itself, or choose .tex, .md, .html or .docx."
        )
    table = source.tidy() if isinstance(source, Result) else source
    if not is_table(table):
        raise LeanfitError(f"`export` takes a result or a table, not a {type(table).__name__}.")
    native = as_table(table).native
    columns = native.to_dict() if isinstance(native, pl.DataFrame) else _from_pandas(native)
    if not columns:
        raise LeanfitError("The table has no columns, so there is nothing to export.")
    return columns


def _from_pandas(frame: Any) -> dict[str, Any]:
    columns = {_name(key): _values(series) for key, series in frame.items()}
    index, row_labels = frame.index, dict[str, Any]()
    if any(index.names) or not index.equals(frame.reset_index(drop=True).index):
        for level, key in enumerate(index.names):
            name = "row" if key is None else str(key)
            while name in columns or name in row_labels:
                name += "_"
            row_labels[name] = _values(index.get_level_values(level).to_series())
    return row_labels | columns


def _name(key: object) -> str:
    return " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key)


def _values(series: Any) -> Any:
    if series.dtype == "string" and series.dtype.storage == "pyarrow":
        return pl.from_pandas(series)
    values = series.to_numpy()
    if values.dtype == series.dtype and values.dtype.kind in "fiub":
        return values
    if values.dtype.kind == "M":
        series = series.astype(str).where(series.notna())  # drops a time that is always midnight
    return series.astype(object).where(series.notna(), None).tolist()


def _grids(source: Result | Data) -> list[Grid]:
    """A table rounded. A result's is given as it prints, if it does, which may be in parts."""
    grid = to_grid(columns_of(source))
    if not isinstance(source, Result):
        return [grid]
    printed = [b for b in source.blocks() if isinstance(b, Grid) and _rows(b) == _rows(grid)]
    return printed or [Grid([field for field in grid.fields if any(field.cells)] or grid.fields)]


def _rows(grid: Grid) -> list[str]:
    return [cell for field in grid.fields[:1] for cell in field.cells]


def _page(document: Document, title: str) -> Page:
    blocks: tuple[Block, ...] = document.blocks
    if blocks and isinstance(first := blocks[0], Heading) and first.level == 1:
        return Page(first.text, blocks[1:], ())
    return Page(title, blocks, ())
