"""Formats that state their own types: Parquet, Arrow and JSON."""

import io
import json
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from leanfit.data.files.columns import require_columns, with_types
from leanfit.data.files.content import content_of, is_compressed, text_of
from leanfit.data.files.options import Account
from leanfit.errors import LeanfitError

_PANDAS_INDEX = "__index_level_0__"


def read_parquet(file: Path, account: Account) -> pl.DataFrame:
    table = pl.read_parquet(content_of(file) if is_compressed(file) else file, glob=False)
    return retyped(table, account)


def read_arrow(file: Path, account: Account) -> pl.DataFrame:
    # A mapped file would change under the table if it were saved again.
    content = content_of(file)
    read = pl.read_ipc if content.startswith(b"ARROW1") else pl.read_ipc_stream
    return retyped(read(io.BytesIO(content)), account)


def read_json(file: Path, account: Account) -> pl.DataFrame:
    """An object on each line, or an array of objects."""
    text = text_of(content_of(file), account)
    if not text.strip():
        raise LeanfitError(f"`{account.name}` is empty.")
    is_array = text.lstrip().startswith("[")
    read = pl.read_json if is_array else pl.read_ndjson
    try:
        table = read(io.StringIO(text), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        _name_faulty_line([text] if is_array else text.split("\n"), account)
        raise
    return retyped(table, account, table.select(pl.col(pl.String)).columns)


def retyped(table: pl.DataFrame, account: Account, texts: Iterable[str] = ()) -> pl.DataFrame:
    """A table as it was stored, but for `texts` and the columns that an option bears on."""
    options = account.options
    require_columns(table, account)
    if _PANDAS_INDEX in table.columns:
        table = table.with_columns(pl.col(_PANDAS_INDEX).cast(pl.String))
    named = {*texts, *options.types, *options.merge_case}
    for name, dtype in table.schema.items():
        if options.missing and (dtype.is_numeric() or dtype == pl.String):
            named.add(name)
    if not named:
        return table
    cells = pl.DataFrame([_as_text(column) for column in table if column.name in named])
    return table.with_columns(with_types(cells, account))


def _as_text(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _name_faulty_line(texts: list[str], account: Account) -> None:
    for before, text in enumerate(texts):
        try:
            json.loads(text.strip() or "{}")
        except json.JSONDecodeError as error:
            raise LeanfitError(
                f"Line {before + error.lineno:,} of `{account.name}` is not whole JSON. "
                "Correct it, or see whether the file is cut off."
            ) from None
