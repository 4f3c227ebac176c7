"""From the text of arguments to tables and numbers."""

from itertools import product
from typing import Any

import leanfit as lf
from leanfit.errors import quoted, suggestion

_TRUTHS = {"true": True, "false": False}


def named_texts(texts: list[str] | None, what: str, kind: str) -> dict[str, str] | None:
    """Read options such as `code=text`."""
    named = {}
    for text in texts or []:
        name, _, value = text.rpartition("=")
        if not name.strip():
            raise lf.LeanfitError(f"Write {what} as NAME={kind}, not as `{text}`.")
        named[name.strip()] = value.strip()
    return named or None


def named_numbers(texts: list[str] | None, what: str) -> dict[str, float] | None:
    """Read options such as `length=2.5`."""
    numbers = {}
    for name, amount in (named_texts(texts, what, "NUMBER") or {}).items():
        try:
            numbers[name] = float(amount)
        except ValueError:
            raise lf.LeanfitError(f"Write {what} as NAME=NUMBER, not as `{amount}`.") from None
    return numbers or None


def grid_of(settings: list[str], like: Any) -> Any:
    """A row for each mix of the values in options such as `dose=1,2`, typed as `like` is."""
    import polars as pl

    values: dict[str, list[Any]] = {}
    for text in settings:
        name = max((n for n in like.columns if text.startswith(f"{n}=")), key=len, default=None)
        if name is None:
            hint = suggestion(text.partition("=")[0], like.columns)
            raise lf.LeanfitError(f"Write `--at` as COLUMN=VALUE, not as `{text}`. {hint}")
        values.setdefault(name, []).extend(_typed(text[len(name) + 1 :], like[name]))
    return pl.DataFrame(list(product(*values.values())), schema=list(values), orient="row")


def _typed(text: str, like: Any) -> list[Any]:
    import polars as pl

    if like.dtype in (pl.String, pl.Enum, pl.Categorical):
        is_one_level = text in like.cast(pl.String)
        return [text] if is_one_level else [part.strip() for part in text.split(",")]
    parts = pl.Series(text.split(",")).str.strip_chars()
    if like.dtype == pl.Boolean:
        values = parts.str.to_lowercase().replace_strict(_TRUTHS, default=None)
        kind = "true or false"
    elif like.dtype.is_temporal():
        values, kind = parts.str.to_date("%F", strict=False), "dates such as 2024-01-31"
    else:
        values, kind = parts.cast(pl.Float64, strict=False), "numbers"
    if values.has_nulls():
        raise lf.LeanfitError(f"{quoted([like.name])} takes {kind}, not `{text}`.")
    return values.to_list()
