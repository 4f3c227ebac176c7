"""The command that predicts."""

import inspect
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import leanfit as lf
from leanfit.cli.fitting import Fitting
from leanfit.cli.inputs import grid_of
from leanfit.cli.options import Json, examples, one_of
from leanfit.cli.printing import print_json, refuse_overwrite, say_notes, say_wrote
from leanfit.cli.reading import Reading
from leanfit.cli.sharing import using
from leanfit.data.writing import beside
from leanfit.display import show, to_csv, to_grid
from leanfit.errors import counted

app = typer.Typer()

_MOST_ROWS_SHOWN = 40


@app.command(
    epilog=examples(
        'predict trees "Volume ~ Girth + Height" --at Girth=10,15 --at Height=80',
        'predict old.csv "price ~ ." new.csv --interval prediction -o prices.csv',
    )
)
@using(data=Reading, model=Fitting)
def predict(
    data: Reading,
    model: Fitting,
    new: Annotated[
        str | None, typer.Argument(help="A file of new rows. By default, the same file.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(help="COLUMN=VALUE, or several values with commas, in place of a file."),
    ] = None,
    interval: Annotated[str | None, one_of(("confidence", "prediction"))] = None,
    level: Annotated[float, typer.Option(help="The interval's level.")] = 0.95,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file for the rows, such as a .csv.")
    ] = None,
    json: Json = False,
) -> None:
    """Fit a model, and predict its left side for new rows. Piped output is CSV."""
    if new and at:
        raise lf.LeanfitError("Give a file of new rows or `--at`, not both.")
    if output:
        refuse_overwrite(output, data.file, new)
    # The options about lines and sheets describe only the first file.
    other = replace(
        data, file=new or data.file, sheet=None, format=None, header=None, skip=None, footer=None
    )
    given = (other if new else data).table
    rows = (
        grid_of(at, given.head() if getattr(given, "is_streamed", False) else _whole(given))
        if at
        else given
    )
    with say_notes():
        fit = model.fit(data.table)
        if output and not json and getattr(rows, "is_streamed", False) and _streams(fit):
            say_wrote(fit.predict(rows, interval=interval, level=level, to=output))
            return
        predicted = beside(_whole(rows), fit.predict(rows, interval=interval, level=level))
    if output:
        lf.export(predicted, output)
    if json:
        print_json(predicted.to_dicts())
    elif output:
        say_wrote(output)
    elif sys.stdout.isatty():
        rest = predicted.height - _MOST_ROWS_SHOWN
        note = f"And {counted(rest, 'row')} more: give `--output` for all." if rest > 0 else ""
        show([to_grid(predicted.head(_MOST_ROWS_SHOWN), footnote=note)])
    else:
        typer.echo(to_csv(predicted), nl=False)


def _whole(table: Any) -> Any:
    return table.collect() if hasattr(table, "collect") else table


def _streams(fit: Any) -> bool:
    return "to" in inspect.signature(fit.predict).parameters
