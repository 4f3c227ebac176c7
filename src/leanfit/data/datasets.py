"""Small public data sets that come with leanfit. `bundled/CREDITS.md` says whose they are."""

from pathlib import Path

import polars as pl

from leanfit.data.provenance import Source, remember
from leanfit.errors import LeanfitError, suggestion

_FOLDER = Path(__file__).with_name("bundled")


def dataset_names() -> list[str]:
    """The names that `dataset` takes."""
    return sorted(path.stem for path in _FOLDER.glob("*.csv"))


def dataset(name: str) -> pl.DataFrame:
    """A bundled data set, such as "penguins" or "trees", as a Polars table."""
    if name not in dataset_names():
        raise LeanfitError(
            f"No bundled data set `{name}`. {suggestion(str(name), dataset_names())}"
        )
    table = pl.read_csv(
        _FOLDER / f"{name}.csv", null_values="NA", infer_schema_length=None, glob=False
    )
    return remember(table, Source("dataset", name, {}))
