"""The options that describe a model."""

import re
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Option

import leanfit as lf
from leanfit.cli.inputs import named_numbers
from leanfit.cli.options import FormulaText, Subset, known_to, one_of
from leanfit.display.progress import Progress

_MODELS = ("lm", "glm", "gam", "lme", "nls", "nlme", "loess", "tree")
_FAMILY = known_to(
    "numerics.families",
    "FAMILIES",
    "Such as binomial, poisson, gamma, quasibinomial, quasipoisson or negative_binomial.",
)


@dataclass
class Fitting:
    formula: FormulaText
    model: Annotated[str | None, one_of(_MODELS, "By default, as the formula implies.")] = None
    family: Annotated[str | None, _FAMILY] = None
    link: Annotated[
        str | None, Option(help="Such as log, logit or probit. By default the family's own.")
    ] = None
    firth: Annotated[bool, Option("--firth", help="Firth's fit, for separated data.")] = False
    keep_family: Annotated[
        bool, Option("--keep-family", help="Even if the response is overdispersed.")
    ] = False
    weights: Annotated[
        str | None, Option(help='A column, or an expression such as "1 / sd^2".')
    ] = None
    subset: Subset = None
    ml: Annotated[bool, Option("--ml", help="For lme: maximum likelihood, not REML.")] = False
    group: Annotated[str | None, Option(help="For nlme: the column of groups.")] = None
    random: Annotated[
        list[str] | None, Option(help="For nlme: a parameter that varies. Repeat it for each.")
    ] = None
    span: Annotated[float | None, Option(help="For loess: the share of rows in each fit.")] = None
    robust: Annotated[bool, Option("--robust", help="For loess: resist outliers.")] = False
    cp: Annotated[
        str | None, Option(help="For a tree: the gain that a split needs, or cv to choose it.")
    ] = None
    start: Annotated[
        list[str] | None, Option(help="For nls and nlme: PARAMETER=NUMBER. Repeat it for each.")
    ] = None

    @property
    def options(self) -> dict[str, Any]:
        """Those that were given, and that only a model takes."""
        starts = [each for text in self.start or [] for each in re.split(r",(?=[^,]*=)", text)]
        given = asdict(self) | {"start": named_numbers(starts, "a starting value")}
        given |= {"method": "ML" if self.ml else None, "cp": _number_or_word(self.cp)}
        del given["formula"], given["subset"], given["ml"]
        return {name: v for name, v in given.items() if v is not None and v is not False}

    def fit(self, table: Any) -> Any:
        with Progress("Fitting the model"):
            return lf.model(self.formula, table, subset=self.subset, **self.options)


def _number_or_word(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
