"""A model sees a date as days since 1970. These turn it back into a date for the reader."""

import datetime

import numpy as np

from leanfit.data.table import Table


def holds_dates(table: Table, name: str, row: int) -> bool:
    """Whether a column came in as dates or times, judged by a row that has a value."""
    series = table.native[table.native.columns[table.names.index(name)]]
    return isinstance(series.head(row + 1).tail(1).to_list()[0], datetime.date)


def date_text(days: float) -> str:
    """To the minute, with no time at midnight."""
    moment = np.datetime64(round(days * 24 * 60), "m")
    return str(moment).replace("T", " ").removesuffix(" 00:00")
