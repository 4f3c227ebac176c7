"""The arguments and options that the commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[str, Argument(help="A CSV or Parquet file, or a bundled data set's name.")]
FormulaText = Annotated[str, Argument(help='In quotation marks, such as "y ~ a * b" or "y ~ .".')]
Weights = Annotated[str | None, Option(help='A column, or an expression such as "1 / sd^2".')]
Subset = Annotated[str | None, Option(help='A condition on the rows, such as "age >= 18".')]
Output = Annotated[
    Path | None,
    Option("--output", "-o", help="Where to write the page. By default NAME-report.html, here."),
]
Method = Annotated[
    str,
    Option(help="all, or one of backward, forward, stepwise, simplify and best_subsets."),
]
Criterion = Annotated[
    str | None, Option(help="For one method: aic, aicc, bic, cp, adj_r_squared, p_value or cv.")
]
Cost = Annotated[
    list[str] | None, Option(help="NAME=COST, to prefer cheap variables. Repeat it for several.")
]
TimeLimit = Annotated[float, Option(help="Seconds after which best subsets is cut short.")]
Keep = Annotated[list[str] | None, Option(help="A term that must stay. Repeat it for several.")]
MaxTerms = Annotated[int | None, Option(help="The most terms that the model may have.")]
Family = Annotated[
    str | None,
    Option(
        help="gaussian, binomial, poisson, gamma, quasibinomial, quasipoisson or negative_binomial."
    ),
]
Link = Annotated[
    str | None, Option(help="Such as log, logit or probit. By default the family's own.")
]
Firth = Annotated[bool, Option("--firth", help="Firth's penalised fit, for separated data.")]
KeepFamily = Annotated[bool, Option("--keep-family", help="Even if the response is overdispersed.")]
Alpha = Annotated[float, Option(help="The rejection level.")]
