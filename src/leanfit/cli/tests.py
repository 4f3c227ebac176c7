"""Turn the options of `leanfit test` into a call."""

import inspect
from typing import Any

import leanfit as lf
from leanfit.classical.samples import read_given
from leanfit.data import Factor
from leanfit.data.columns import as_factor

# With more distinct values than this after `~`, a numeric variable is a measurement, not a group.
_MOST_CODED_GROUPS = 10


def run(name: str, table: Any, variables: list[str], **options: Any) -> Any:
    """The named test, or with "auto" the one that suits the variables."""
    if name == "auto":
        name = _suited(table, variables, options)
    function = lf.compare_groups if name == "groups" else getattr(lf, f"{name}_test")
    parameters = inspect.signature(function).parameters
    if name == "friedman":
        options.pop("paired", None)
    if unused := [option for option in options if option not in parameters]:
        flag = "--" + unused[0].replace("_", "-")
        where = (
            "a comparison that picks its own test. Name one with `--test`"
            if name == "groups"
            else f"the {name} test"
        )
        raise lf.LeanfitError(f"`{flag}` does not apply to {where}.")
    if name in ("chisq", "fisher") and not variables:
        return function(table, **options)
    if next(iter(parameters.values())).kind is not inspect.Parameter.VAR_POSITIONAL:
        variables = variables or table.columns
        most = 1 if name == "normality" else 2
        if len(variables) > most:
            raise lf.LeanfitError(
                f"The {name} test takes {most} of the {len(variables)} columns. Name which."
            )
    return function(*variables, data=table, **options)


def _suited(table: Any, variables: list[str], options: dict[str, Any]) -> str:
    given = read_given(variables, table)
    are_text = [isinstance(v.column, Factor) and not v.column.ordered for v in given.values]
    if all(are_text) or (not variables and are_text[0] and not any(are_text[1:])):
        if not all(are_text):
            raise lf.LeanfitError(
                "The first column is text and the others are numbers, so this could be several "
                'things. Give a formula such as "y ~ group", name the columns of the samples, or '
                "use `--test chisq` for a table of counts."
            )
        return "chisq"
    if given.group is None:
        return (
            "t" if len(given.values) == 1 or "mu" in options or "equal_var" in options else "groups"
        )
    column = given.group.column
    if (
        given.block is None
        and not isinstance(column, Factor)
        and len(as_factor(column).levels) > _MOST_CODED_GROUPS
    ):
        return "cor"
    return "groups"
