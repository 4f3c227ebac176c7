"""The program: its commands, and how their faults reach the user."""

import sys
import warnings
from typing import Annotated

import typer

import leanfit as lf
from leanfit.cli import course, models, plotting, predicting
from leanfit.cli.options import examples
from leanfit.display import printable

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
    epilog=examples('report penguins "body_mass_g ~ ."', "describe penguins", "fit --help"),
)
for group in (models, predicting, plotting, course):
    app.add_typer(group.app)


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
