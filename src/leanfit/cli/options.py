"""The arguments and options that several groups or commands take."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

from typer import Argument, Option

from leanfit.errors import listing


def one_of(choices: Sequence[str], note: str = "", metavar: str = "NAME") -> Any:
    """An option whose choices show in its help and complete in a shell. The library checks them."""
    text = f"{listing(choices, 'or', most=len(choices))}. {note}".strip()
    return Option(help=text, metavar=metavar, autocompletion=lambda: list(choices))


def known_to(module: str, registry: str, note: str, *others: str) -> Any:
    """An option whose choices are the library's own, and are imported only to complete them."""

    def choices() -> list[str]:
        return [*getattr(import_module(f"leanfit.{module}"), registry), *others]

    return Option(help=note, metavar="NAME", autocompletion=choices)


def examples(*lines: str) -> str:
    """The end of a command's help. Click leaves a paragraph unwrapped after a backspace."""
    return "\b\nExamples:\n" + "\n".join(f"  leanfit {line}" for line in lines)


File = Annotated[
    str, Argument(help="A table: CSV, Excel, SPSS and more. Or a bundled data set's name.")
]
FormulaText = Annotated[str, Argument(help='In quotation marks, such as "y ~ a * b" or "y ~ .".')]
Subset = Annotated[str | None, Option(help='A condition on the rows, such as "age >= 18".')]
Alpha = Annotated[float, Option(help="The rejection level.")]
Order = Annotated[
    str | None, Option(help="The column that puts the rows in sequence, to check independence.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, for other programs.")]
