"""The options that describe a search."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import leanfit as lf
from leanfit.cli.inputs import named_numbers
from leanfit.cli.options import known_to, one_of
from leanfit.display.progress import Progress
from leanfit.errors import require_choice

_DIRECTIONS = {"backward": "backward", "forward": "forward", "stepwise": "both"}
_METHODS = ("all", *_DIRECTIONS, "simplify", "best_subsets", "none")
_CRITERION = known_to(
    "selection.criteria",
    "CRITERIA",
    "For one method. Such as aic, aicc, bic, cp, adj_r_squared, p_value or cv.",
    "p_value",
)


@dataclass
class Searching:
    method: Annotated[str, one_of(_METHODS, "With none, the formula stays as it is.")] = "all"
    criterion: Annotated[str | None, _CRITERION] = None
    keep: Annotated[
        list[str] | None, Option(help="A term that must stay. Repeat it for several.")
    ] = None
    max_terms: Annotated[int | None, Option(help="The most terms that the model may have.")] = None
    cost: Annotated[
        list[str] | None,
        Option(help="NAME=COST, to prefer cheap variables. Repeat it for several."),
    ] = None
    time_limit: Annotated[float, Option(help="Seconds after which best subsets is cut short.")] = 3

    def __post_init__(self) -> None:
        self.method = require_choice("--method", self.method.replace("-", "_"), _METHODS)
        if self.criterion and self.method in ("all", "simplify", "none"):
            raise lf.LeanfitError(
                "`--criterion` goes with one search, such as `--method backward`."
            )
        if self.cost and self.method != "all":
            raise lf.LeanfitError("`--cost` goes with `--method all`.")
        if self.method == "none" and (self.keep or self.max_terms is not None):
            raise lf.LeanfitError("`--keep` and `--max-terms` go with a search.")

    def run(self, fit: Any) -> Any:
        """The selection that the options ask for."""
        options: dict[str, Any] = {"keep": self.keep, "max_terms": self.max_terms}
        if self.criterion:
            options["criterion"] = self.criterion
        with Progress("Searching for a simpler model"):
            match self.method:
                case "none":
                    return fit
                case "all":
                    costs = named_numbers(self.cost, "a cost")
                    return lf.select(fit, costs=costs, time_limit=self.time_limit, **options)
                case "simplify":
                    return lf.simplify(fit, **options)
                case "best_subsets":
                    return lf.best_subsets(fit, time_limit=self.time_limit, **options)
            return lf.stepwise(fit, _DIRECTIONS[self.method], **options)
