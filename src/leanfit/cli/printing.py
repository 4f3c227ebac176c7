"""The options that say how to give a result: as tables, in words, as JSON or in a file."""

import json
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import leanfit as lf
from leanfit.cli.options import Json, one_of
from leanfit.display import Document, Note, printable, show


@dataclass
class Wording:
    style: Annotated[str, one_of(("plain", "apa", "estimates"), "The last has no p-values.")] = (
        "plain"
    )
    random_sample: Annotated[
        str | None, Option(help="The population that the rows were drawn from at random.")
    ] = None
    randomised: Annotated[
        list[str] | None, Option(help="A variable that was assigned at random. Repeat it.")
    ] = None

    @property
    def voice(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Wording.__dataclass_fields__}


@dataclass
class Printing(Wording):
    explain: Annotated[bool, Option("--explain", help="Say what it means, in words.")] = False
    export: Annotated[
        Path | None, Option(help="Write the main table too: .csv, .tex, .md, .html or .docx.")
    ] = None
    json: Json = False

    def give(self, result: Any, file: str, **further: list[Any]) -> None:
        """Print a result of the data in `file`, and any that follow from it."""
        if self.export:
            refuse_overwrite(self.export, file)
            lf.export(result, self.export)
        if self.json:
            others = {name: list(map(self._record, them)) for name, them in further.items() if them}
            print_json(self._record(result) | others)
            return
        results = [result, *(each for them in further.values() for each in them)]
        show([block for each in results for block in self._document(each).blocks])

    def _document(self, result: Any) -> Any:
        if not self._wants_words:
            return result.summary()
        words = result.explain(**self.voice)
        notes = [note for note in result.notes if note not in words]
        return Document([*words.blocks, *map(Note, notes)])

    @property
    def _wants_words(self) -> bool:
        return self.explain or self.voice != Wording().voice

    def _record(self, result: Any) -> dict[str, Any]:
        record = {"formula": result.formula} if hasattr(result, "formula") else {}
        record |= {"glance": result.glance().row(0, named=True), "tidy": result.tidy().to_dicts()}
        if hasattr(result, "maximal"):
            record["model"] = Printing()._record(result.model)
            record["inference"] = result.inference().tidy().to_dicts()
        if self._wants_words:
            record["explanation"] = str(result.explain(**self.voice))
        return record | {"notes": list(result.notes)}


def refuse_overwrite(output: Path, *inputs: str | None) -> None:
    for name in filter(None, inputs):
        with suppress(OSError, RuntimeError):  # one of the two is not there
            if output.expanduser().samefile(Path(name).expanduser()):
                raise lf.LeanfitError(f"`{output}` holds the data. Write to another file.")


@contextmanager
def say_notes() -> Iterator[None]:
    """Put notes on standard error, where the output has no place for them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", lf.LeanfitWarning)
        yield
    show(map(Note, dict.fromkeys(str(each.message) for each in caught)), stderr=True)


def say_wrote(path: Path, stderr: bool = False) -> None:
    typer.echo(f"Wrote {printable(str(path))}", err=stderr)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(_strict(value), indent=2, default=str))


def _strict(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    match value:
        case dict():
            return {key: _strict(item) for key, item in value.items()}
        case list():
            return list(map(_strict, value))
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else json.dumps(value)
    return value
