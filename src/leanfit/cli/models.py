"""The commands about models: fit, select, check and report."""

from pathlib import Path
from typing import Annotated

import typer

import leanfit as lf
from leanfit.cli.fitting import Fitting
from leanfit.cli.options import Json, Order, examples
from leanfit.cli.printing import Printing, Wording, refuse_overwrite, say_notes, say_wrote
from leanfit.cli.reading import Reading
from leanfit.cli.searches import Searching
from leanfit.cli.sharing import using
from leanfit.display import require_page_format

app = typer.Typer()


@app.command(
    epilog=examples(
        'fit trees "Volume ~ Girth + Height"',
        'fit warpbreaks "breaks ~ wool * tension" --family poisson --explain',
    )
)
@using(data=Reading, model=Fitting, output=Printing)
def fit(data: Reading, model: Fitting, output: Printing) -> None:
    """Fit one model and print it."""
    output.give(model.fit(data.table), data.file)


@app.command(
    epilog=examples(
        'select mtcars "mpg ~ ." --max-terms 3',
        'select cement "y ~ ." --method best_subsets --criterion cp --json',
    )
)
@using(data=Reading, model=Fitting, search=Searching, output=Printing)
def select(data: Reading, model: Fitting, search: Searching, output: Printing) -> None:
    """Search for the simplest adequate model and print it."""
    output.give(search.run(model.fit(data.table)), data.file)


@app.command(
    epilog=examples(
        'check trees "Volume ~ Girth + Height"',
        'check airquality "Ozone ~ Wind + Temp" --subset "Month == 8" --order Day',
    )
)
@using(data=Reading, model=Fitting, output=Printing)
def check(data: Reading, model: Fitting, order: Order = None, *, output: Printing) -> None:
    """Check a model's assumptions, and say what to do about them."""
    with say_notes():
        fitted = model.fit(data.table)
    output.give(fitted.check(order), data.file)


@app.command(
    epilog=examples(
        'report penguins "body_mass_g ~ ."',
        'report trees "log(Volume) ~ log(Girth)" --method none -o trees.docx',
    )
)
@using(data=Reading, model=Fitting, search=Searching, words=Wording)
def report(
    data: Reading,
    model: Fitting,
    search: Searching,
    words: Wording,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .html, .md or .docx file. By default NAME-report.html, here."
        ),
    ] = None,
    title: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    order: Order = None,
    json: Json = False,
) -> None:
    """Search as select does, and write the whole analysis."""
    page = output or data.beside_file("report.html")
    require_page_format(page)
    refuse_overwrite(page, data.file)
    result = model.fit(data.table)
    if result.has_terms_to_search or search != Searching():
        result = search.run(result)
    lf.report(result, page, title, order=order, **words.voice)
    Printing(json=json).give(result, data.file)
    say_wrote(page, stderr=json)
