"""Find the table that a command names."""

from pathlib import Path
from typing import Any

import leanfit as lf


def table_named(file: str, formula: str = "~") -> Any:
    """A file of that name, or else a bundled data set."""
    if "~" in file and "~" not in formula:
        raise lf.LeanfitError("The file comes first, and the formula second.")
    if not file.isidentifier() or Path(file).is_file():
        return lf.read(file)
    try:
        return lf.dataset(file)
    except lf.LeanfitError as error:
        raise lf.LeanfitError(f"No file `{file}`. {error}") from None
