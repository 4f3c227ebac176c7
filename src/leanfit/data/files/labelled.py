"""SPSS, Stata and SAS files, with their value labels and declared missing values."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from leanfit.data.columns import level_label
from leanfit.data.files.options import Account
from leanfit.data.files.typed import retyped
from leanfit.errors import LeanfitError, missing_extra, quoted

_FUNCTIONS = {"zsav": "sav", "xpt": "xport"}


def read_labelled(file: Path, account: Account) -> pl.DataFrame:
    table, labels = _stored(file, account)
    columns, whole, partial = [], [], []
    for column in table:
        if column.dtype == pl.String:
            column = column.str.strip_chars().replace("", None)
        elif column.dtype.is_float():
            column = column.fill_nan(None)
        names = labels.get(column.name, {}) if column.name not in account.options.types else {}
        codes = column.unique().drop_nulls().sort().to_list() if names else []
        if codes and all(code in names for code in codes):
            column = _labelled(column, {code: names[code] for code in codes})
            whole.append(column.name)
        elif any(code in names for code in codes):
            partial.append(column.name)
        columns.append(column)
    if whole:
        account.assume(f"In {quoted(whole)}, the value labels stand in place of the codes.")
    if partial:
        account.assume(f"In {quoted(partial)}, only some values have labels, so the codes stay.")
    return retyped(pl.DataFrame(columns), account)


def _stored(file: Path, account: Account) -> tuple[pl.DataFrame, Mapping[str, Mapping[Any, str]]]:
    try:
        import pyreadstat
    except ImportError:
        raise missing_extra("Reading SPSS, Stata and SAS files", "stat") from None
    kind, encoding = str(account.options.format), account.options.encoding
    options = {"encoding": encoding} if encoding else {}
    try:
        read = getattr(pyreadstat, f"read_{_FUNCTIONS.get(kind, kind)}")
        table, about = read(file, output_format="polars", **options)
        if kind != "sas7bdat":
            return table, about.variable_value_labels
        # SAS keeps the labels in a catalogue beside the data.
        catalogues = [file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat")]
        if (catalogue := next(filter(Path.is_file, catalogues), None)) is None:
            return table, {}
        formats = pyreadstat.read_sas7bcat(catalogue, output_format="polars")[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise LeanfitError(
            f"Cannot read `{file}`: {error}. It may be cut off, or not what its name says."
        ) from None
    return table, {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}


def _labelled(codes: pl.Series, names: Mapping[Any, str]) -> pl.Series:
    """A factor whose levels keep the order of their codes. Codes that share a label stay apart."""
    uses = Counter(names.values())
    levels = [
        name if uses[name] == 1 else f"{name} ({level_label(c)})" for c, name in names.items()
    ]
    return codes.replace_strict(list(names), levels, return_dtype=pl.Enum(levels))
