"""The command that draws."""

import io
from pathlib import Path
from typing import Annotated, Any

import typer

import leanfit as lf
from leanfit.cli.fitting import Fitting
from leanfit.cli.options import examples
from leanfit.cli.printing import say_notes, say_wrote
from leanfit.cli.reading import Reading
from leanfit.cli.sharing import using
from leanfit.display import require_writable, write_whole
from leanfit.display.progress import Progress
from leanfit.errors import quoted

app = typer.Typer()

_FORMATS = (".png", ".svg", ".pdf")
_DPI = 192


@app.command(
    epilog=examples(
        'plot penguins "body_mass_g ~ flipper_length_mm | species"',
        'plot trees "Volume ~ Girth + Height" --kind pairs',
        'plot trees "Volume ~ Girth + Height" --fit residuals -o residuals.pdf',
    )
)
@using(data=Reading, model=Fitting)
def plot(
    data: Reading,
    model: Fitting,
    kind: Annotated[
        str | None,
        typer.Option(help="A chart of the data, such as box, pairs or map."),
    ] = None,
    fit: Annotated[
        str | None,
        typer.Option(help="A figure of the model, such as residuals, fit or effects."),
    ] = None,
    variable: Annotated[
        list[str] | None, typer.Option(help="With --fit, a column to show. Repeat it for several.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .png, .svg or .pdf. By default NAME-plot.png."),
    ] = None,
) -> None:
    """Draw the data, or with --fit a model of it."""
    path = require_writable(output or data.beside_file("plot.png"))
    if path.suffix.lower() not in _FORMATS:
        raise lf.LeanfitError(f"A figure's name ends in {quoted(_FORMATS, 'or')}, not `{path}`.")
    if fit and kind:
        raise lf.LeanfitError("`--kind` draws the data and `--fit` a model. Give one of them.")
    if not fit and (variable or model.options):
        raise lf.LeanfitError("`--variable` and the options of a model go with `--fit`.")
    picture = io.BytesIO()
    table = data.table
    with say_notes(), Progress("Drawing"):
        figure = (
            model.fit(table).plot(fit, *variable or []) if fit else _of_data(table, model, kind)
        )
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=_DPI)
    write_whole(path, picture.getvalue())
    say_wrote(path)


def _of_data(table: Any, model: Fitting, kind: str | None) -> Any:
    if kind == "pairs":
        return lf.pairs(table, model.formula, subset=model.subset)
    if kind == "map":
        return lf.plot_map(model.formula, table, subset=model.subset)
    return lf.plot(model.formula, table, kind, subset=model.subset)
