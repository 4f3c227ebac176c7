"""From a table and a formula to the simplest adequate statistical model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leanfit.errors import LeanfitError, LeanfitWarning

# Each name loads its module when first used, so `leanfit --help` does not wait for SciPy.
_HOMES = {
    "add1": "inference.single_terms",
    "anova": "inference.anova",
    "best_subsets": "selection.subsets",
    "compare": "inference.compare",
    "cross_validate": "selection.validation",
    "dataset": "data.datasets",
    "dataset_names": "data.datasets",
    "drop1": "inference.single_terms",
    "glm": "models.generalised_fit",
    "lm": "models.linear",
    "merge_levels": "selection.levels",
    "model": "models.automatic",
    "read": "data.files",
    "report": "reporting.page",
    "select": "selection.recommend",
    "simplify": "selection.simplify",
    "stability": "selection.stability",
    "stepwise": "selection.stepwise",
    "zero_slope": "selection.slopes",
}

if TYPE_CHECKING:
    from leanfit.data.datasets import dataset as dataset
    from leanfit.data.datasets import dataset_names as dataset_names
    from leanfit.data.files import read as read
    from leanfit.inference.anova import anova as anova
    from leanfit.inference.compare import compare as compare
    from leanfit.inference.single_terms import add1 as add1
    from leanfit.inference.single_terms import drop1 as drop1
    from leanfit.models.automatic import model as model
    from leanfit.models.generalised_fit import glm as glm
    from leanfit.models.linear import lm as lm
    from leanfit.reporting.page import report as report
    from leanfit.selection.levels import merge_levels as merge_levels
    from leanfit.selection.recommend import select as select
    from leanfit.selection.simplify import simplify as simplify
    from leanfit.selection.slopes import zero_slope as zero_slope
    from leanfit.selection.stability import stability as stability
    from leanfit.selection.stepwise import stepwise as stepwise
    from leanfit.selection.subsets import best_subsets as best_subsets
    from leanfit.selection.validation import cross_validate as cross_validate

__version__ = "0.1.0"
__all__ = ["LeanfitError", "LeanfitWarning", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'leanfit' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"leanfit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
