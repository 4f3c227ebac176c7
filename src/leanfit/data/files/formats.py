"""Which reader a file's name calls for."""

import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TypeAlias

import polars as pl

from leanfit.data.files.content import COMPRESSIONS
from leanfit.data.files.delimited import read_delimited
from leanfit.data.files.labelled import read_labelled
from leanfit.data.files.options import Account, Options
from leanfit.data.files.regular import POLARS_FAILURES
from leanfit.data.files.sheets import read_sheet
from leanfit.data.files.typed import read_arrow, read_json, read_parquet
from leanfit.errors import LeanfitError, require_choice

Reader: TypeAlias = Callable[[Path, Account], pl.DataFrame]

_READERS: dict[str, Reader] = {
    **dict.fromkeys(("csv", "tsv", "txt", "tab", "dat"), read_delimited),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), read_sheet),
    **dict.fromkeys(("parquet", "pq"), read_parquet),
    **dict.fromkeys(("arrow", "arrows", "feather", "ipc"), read_arrow),
    **dict.fromkeys(("jsonl", "ndjson", "json"), read_json),
    **dict.fromkeys(("sav", "zsav", "por", "dta", "sas7bdat", "xpt"), read_labelled),
}
_CLOSED = {
    **dict.fromkeys(
        ("mtw", "mwx", "mpj", "mpx"),
        "is in Minitab's own format. Open it in Minitab, choose File > Save Worksheet As, and "
        "save it as an Excel or CSV file",
    ),
    **dict.fromkeys(
        ("rds", "rda", "rdata"), 'is in R\'s own format. In R, save it by `write.csv(x, "x.csv")`'
    ),
    "numbers": "is in Numbers' own format. Choose File > Export To, and then Excel or CSV",
    "zip": "is an archive. Unpack it, and name a file from it",
}
_OWN_OPTIONS: dict[str, tuple[Reader, ...]] = {
    "sheet": (read_sheet,),
    "separator": (read_delimited,),
    "encoding": (read_delimited, read_json, read_labelled),
    **dict.fromkeys(("header", "skip", "footer"), (read_delimited, read_sheet)),
}


def is_file_name(name: str) -> bool:
    """Whether a name ends as that of a table does."""
    return _ending(name) in _READERS or _ending(name) in _CLOSED


def reader_of(file: Path, options: Options) -> Reader:
    """Any unknown ending is taken for text. This also settles `options.format`."""
    if not options.format or options.format == _ending(file.name):
        options.format = _ending(file.name)
    else:
        options.format = require_choice("format", str(options.format).lstrip("."), _READERS)
    if options.format in _CLOSED:
        raise LeanfitError(f"`{file}` {_CLOSED[options.format]}.")
    reader = _READERS.get(options.format, read_delimited)
    for name, readers in _OWN_OPTIONS.items():
        if getattr(options, name) is not None and reader not in readers:
            raise LeanfitError(f"`{name}` does not apply to a file such as `{file}`.")
    return reader


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a library's failure to read a file into an error that names the file."""
    try:
        yield
    except (*POLARS_FAILURES, OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise LeanfitError(
            f"Cannot read `{name}`: {reason.rstrip('.')}. "
            "It may be cut off, or not what its name says."
        ) from None


def _ending(name: str) -> str:
    path = PurePath(name.lower())
    return (PurePath(path.stem) if path.suffix in COMPRESSIONS else path).suffix[1:]
