"""The file, and the options that say how to read it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import leanfit as lf
from leanfit.cli.inputs import named_texts
from leanfit.cli.options import File, one_of
from leanfit.display import Note, show
from leanfit.display.progress import Progress


@dataclass
class Reading:
    file: File
    sheet: Annotated[str | None, Option(help="A sheet's name, or its number from 1.")] = None
    format: Annotated[str | None, Option(help="Such as csv, if the file's name misleads.")] = None
    encoding: Annotated[str | None, Option(help="Such as cp1251.")] = None
    separator: Annotated[str | None, Option(help="One character, tab or space.")] = None
    header: Annotated[int | None, Option(help="The line of the columns' names, or 0.")] = None
    skip: Annotated[int | None, Option(help="Lines under the names that are not data.")] = None
    footer: Annotated[int | None, Option(help="Last rows that are not data.")] = None
    decimal: Annotated[str | None, Option(help="The decimal mark: . or ,")] = None
    dates: Annotated[str | None, one_of(("dmy", "mdy", "ymd"), metavar="ORDER")] = None
    missing: Annotated[
        list[str] | None, Option(help="A mark for a missing value, in place of the usual ones.")
    ] = None
    types: Annotated[
        list[str] | None, Option(help="COLUMN=TYPE: number, text, date or boolean.")
    ] = None
    merge_case: Annotated[
        list[str] | None, Option(help="A column in which Male and male are one level.")
    ] = None
    chunk_rows: Annotated[
        int | None, Option(help="Stream the file, whatever its size, so many rows at a time.")
    ] = None
    scheduler: Annotated[
        str | None,
        Option(help="The address of a Dask scheduler, for lm and glm.", metavar="ADDRESS"),
    ] = None

    @cached_property
    def table(self) -> Any:
        """A file of that name, or else a bundled data set."""
        options = asdict(self)
        path, options["types"] = options.pop("file"), named_texts(self.types, "a type", "TYPE")
        if path.isidentifier() and not Path(path).is_file():
            return self._bundled()
        if "~" in path[1:] and not Path(path).exists():
            raise lf.LeanfitError("The file comes first, and the formula second.")
        file = lf.scan(path, **options)
        with Progress("Reading the file"):
            assumptions = file.source.assumptions
        show(map(Note, assumptions), stderr=True)
        return file

    def beside_file(self, ending: str) -> Path:
        """A name for output, in the current folder."""
        stem = Path(Path(self.file).name.removesuffix(".gz")).stem.replace("*", "").replace("?", "")
        return Path(f"{stem or 'data'}-{ending}")

    def _bundled(self) -> Any:
        try:
            return lf.dataset(self.file)
        except lf.LeanfitError as error:
            raise lf.LeanfitError(f"No file `{self.file}`. {error}") from None
