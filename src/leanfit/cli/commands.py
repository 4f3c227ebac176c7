"""The commands, and how their faults reach the user."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

import leanfit as lf
from leanfit.cli import course
from leanfit.cli.inputs import table_named
from leanfit.cli.options import (
    Cost,
    Criterion,
    Family,
    File,
    Firth,
    FormulaText,
    Keep,
    KeepFamily,
    Link,
    MaxTerms,
    Method,
    Output,
    Subset,
    TimeLimit,
    Weights,
)
from leanfit.cli.searches import search
from leanfit.display import Paragraph, printable, show

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(course.app)


def main() -> None:
    """Run a command. A fault in the input is one short message and exit status 1."""
    with warnings.catch_warnings():
        # Each result prints its own notes.
        warnings.simplefilter("ignore", lf.LeanfitWarning)
        try:
            app(prog_name="leanfit")
        except lf.LeanfitError as error:
            typer.echo(f"Error: {printable(str(error))}", err=True)
            sys.exit(1)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        typer.echo(f"leanfit {lf.__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """From a table and a formula to the simplest adequate statistical model."""


@app.command(epilog='Example: leanfit fit trees "Volume ~ Girth + Height"')
def fit(
    file: File,
    formula: FormulaText,
    keep_family: KeepFamily = False,
    family: Family = None,
    link: Link = None,
    firth: Firth = False,
    weights: Weights = None,
    subset: Subset = None,
) -> None:
    """Fit one model and print it."""
    fitted = lf.model(
        formula, table_named(file, formula), family, link, weights, subset, firth, keep_family
    )
    show(fitted.summary().blocks)


@app.command(epilog='Example: leanfit select mtcars "mpg ~ ." --max-terms 3')
def select(
    file: File,
    formula: FormulaText,
    method: Method = "all",
    criterion: Criterion = None,
    keep: Keep = None,
    max_terms: MaxTerms = None,
    cost: Cost = None,
    time_limit: TimeLimit = 3.0,
    family: Family = None,
    link: Link = None,
    firth: Firth = False,
    weights: Weights = None,
    subset: Subset = None,
) -> None:
    """Search for the simplest adequate model and print it."""
    maximal = lf.model(formula, table_named(file, formula), family, link, weights, subset, firth)
    show(search(maximal, method, criterion, keep, max_terms, cost, time_limit).summary().blocks)


@app.command(epilog='Example: leanfit report penguins "body_mass_g ~ ."')
def report(
    file: File,
    formula: FormulaText,
    output: Output = None,
    method: Method = "all",
    criterion: Criterion = None,
    keep: Keep = None,
    max_terms: MaxTerms = None,
    cost: Cost = None,
    time_limit: TimeLimit = 3.0,
    family: Family = None,
    link: Link = None,
    firth: Firth = False,
    weights: Weights = None,
    subset: Subset = None,
) -> None:
    """Do as select does, and write the analysis as an HTML page."""
    page = output or Path(f"{Path(file).stem}-report.html")
    maximal = lf.model(formula, table_named(file, formula), family, link, weights, subset, firth)
    chosen = search(maximal, method, criterion, keep, max_terms, cost, time_limit)
    lf.report(chosen, page, source=Path(file).name)
    show([*chosen.summary().blocks, Paragraph(f"Wrote {page}")])
