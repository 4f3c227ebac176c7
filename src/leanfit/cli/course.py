"""The commands of a first course: describe, test and anova."""

from enum import StrEnum
from typing import Annotated, Any

import typer

import leanfit as lf
from leanfit.cli.options import Alpha, Subset, examples
from leanfit.cli.printing import Printing
from leanfit.cli.reading import Reading
from leanfit.cli.sharing import using

app = typer.Typer()


class Test(StrEnum):
    auto = "auto"
    t = "t"
    wilcoxon = "wilcoxon"
    oneway = "oneway"
    kruskal = "kruskal"
    dunn = "dunn"
    friedman = "friedman"
    levene = "levene"
    normality = "normality"
    chisq = "chisq"
    fisher = "fisher"
    cor = "cor"


Variables = Annotated[
    list[str] | None,
    typer.Argument(help='A formula such as "y ~ group", or columns. By default, every column.'),
]


@app.command(epilog=examples("describe penguins --by species", "describe trees --correlations"))
@using(data=Reading, output=Printing)
def describe(
    data: Reading,
    columns: Annotated[list[str] | None, typer.Argument(help="By default, all of them.")] = None,
    by: Annotated[
        str | None, typer.Option(help="A column whose groups are described apart.")
    ] = None,
    correlations: Annotated[
        bool, typer.Option("--correlations", help="Add the correlations.")
    ] = False,
    subset: Subset = None,
    *,
    output: Printing,
) -> None:
    """Summarise each column."""
    table = data.table
    chosen: dict[str, Any] = {"columns": columns or None, "subset": subset}
    description = lf.describe(table, by=by, **chosen)
    further = [lf.correlations(table, **chosen)] if correlations else []
    output.give(description, data.file, correlations=further)


@app.command(
    "test",
    epilog=examples(
        'test penguins "body_mass_g ~ species"',
        "test trees Height --mu 75 --alternative greater --style apa",
    ),
)
@using(data=Reading, output=Printing)
def hypothesis(
    data: Reading,
    variables: Variables = None,
    test: Annotated[
        Test, typer.Option(help="By default, one is chosen to suit the data.")
    ] = Test.auto,
    paired: Annotated[bool, typer.Option("--paired", help="Each row is one subject.")] = False,
    equal_var: Annotated[bool, typer.Option("--equal-var", help="Pool the variances.")] = False,
    mu: Annotated[float | None, typer.Option(help="The value under the null hypothesis.")] = None,
    method: Annotated[
        str | None, typer.Option(help="Such as spearman for cor, or ks for normality.")
    ] = None,
    alternative: Annotated[str | None, typer.Option(help="two-sided, less or greater.")] = None,
    alpha: Alpha = 0.05,
    subset: Subset = None,
    *,
    output: Printing,
) -> None:
    """Test a hypothesis, in six stages."""
    from leanfit.cli.tests import run

    given: dict[str, Any] = {
        "paired": paired or None,
        "equal_var": equal_var or None,
        "mu": mu,
        "method": method,
        "alternative": alternative,
        "subset": subset,
    }
    options = {name: value for name, value in given.items() if value is not None}
    output.give(run(test.value, data.table, variables or [], alpha=alpha, **options), data.file)


@app.command(epilog=examples('anova warpbreaks "breaks ~ wool * tension" --tukey tension'))
@using(data=Reading, output=Printing)
def anova(
    data: Reading,
    variables: Variables = None,
    type: Annotated[int, typer.Option(help="Type 1, 2 or 3 sums of squares.")] = 1,
    tukey: Annotated[
        list[str] | None, typer.Option(help="A term whose means to compare in pairs.")
    ] = None,
    welch: Annotated[
        bool, typer.Option("--welch", help="One-way, with unequal variances.")
    ] = False,
    alpha: Alpha = 0.05,
    subset: Subset = None,
    *,
    output: Printing,
) -> None:
    """Analysis of variance, of a formula or of several columns."""
    table, variables = data.table, variables or []
    if len(variables) == 1 and "~" in variables[0]:
        formula = variables[0]
    else:
        formula, table, subset = (
            "value ~ group",
            lf.stack(table, variables or None, subset=subset),
            None,
        )
    result: Any = lf.aov(formula, table, type=type, alpha=alpha, equal_var=not welch, subset=subset)
    if welch and tukey:
        pairs = [lf.games_howell(formula, table, alpha=alpha, subset=subset)]
    else:
        pairs = [lf.tukey(result, term, level=1 - alpha) for term in tukey or []]
    output.give(result, data.file, pairs=pairs)
