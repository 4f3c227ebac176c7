"""From a table and a formula to the simplest adequate statistical model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leanfit.errors import LeanfitError, LeanfitWarning

# Each name loads its module when first used, so `leanfit --help` does not wait for SciPy.
_HOMES = {
    "add1": "inference.single_terms",
    "anova": "inference.anova",
    "aov": "classical.aov",
    "best_subsets": "selection.subsets",
    "boxcox": "inference.boxcox",
    "chisq_test": "classical.chisq",
    "compare": "inference.compare",
    "compare_groups": "classical.choice",
    "cor_test": "classical.correlation",
    "correlations": "classical.correlations",
    "cross_validate": "selection.validation",
    "dataset": "data.datasets",
    "dataset_names": "data.datasets",
    "describe": "classical.describe",
    "drop1": "inference.single_terms",
    "dunn_test": "classical.follow_up",
    "export": "reporting.export",
    "fisher_test": "classical.fisher",
    "friedman_test": "classical.rank_groups",
    "gam": "models.additive.fit",
    "games_howell": "classical.follow_up",
    "glm": "models.generalised_fit",
    "kruskal_test": "classical.rank_groups",
    "levene_test": "classical.spread",
    "lm": "models.linear",
    "lme": "models.mixed.fit",
    "lmer": "models.mixed.fit",
    "loess": "models.local.fit",
    "mcheck": "models.plots.views",
    "merge_levels": "selection.levels",
    "model": "models.automatic",
    "nlme": "models.nonlinear.fit",
    "nls": "models.nonlinear.fit",
    "normality_test": "classical.normality",
    "oneway_test": "classical.oneway",
    "pairs": "explore.pairs",
    "plot": "explore.automatic",
    "plot_distribution": "explore.distribution",
    "plot_map": "explore.maps",
    "read": "data.file",
    "report": "reporting.page",
    "scan": "data.file",
    "select": "selection.recommend",
    "simplify": "selection.simplify",
    "stability": "selection.stability",
    "stack": "classical.stack",
    "stepwise": "selection.stepwise",
    "t_test": "classical.t_tests",
    "tree": "models.trees.fit",
    "tukey": "inference.tukey",
    "vif": "inference.vif",
    "wilcoxon_test": "classical.wilcoxon",
    "zero_slope": "selection.slopes",
}

if TYPE_CHECKING:
    from leanfit.classical.aov import aov as aov
    from leanfit.classical.chisq import chisq_test as chisq_test
    from leanfit.classical.choice import compare_groups as compare_groups
    from leanfit.classical.correlation import cor_test as cor_test
    from leanfit.classical.correlations import correlations as correlations
    from leanfit.classical.describe import describe as describe
    from leanfit.classical.fisher import fisher_test as fisher_test
    from leanfit.classical.follow_up import dunn_test as dunn_test
    from leanfit.classical.follow_up import games_howell as games_howell
    from leanfit.classical.normality import normality_test as normality_test
    from leanfit.classical.oneway import oneway_test as oneway_test
    from leanfit.classical.rank_groups import friedman_test as friedman_test
    from leanfit.classical.rank_groups import kruskal_test as kruskal_test
    from leanfit.classical.spread import levene_test as levene_test
    from leanfit.classical.stack import stack as stack
    from leanfit.classical.t_tests import t_test as t_test
    from leanfit.classical.wilcoxon import wilcoxon_test as wilcoxon_test
    from leanfit.data.datasets import dataset as dataset
    from leanfit.data.datasets import dataset_names as dataset_names
    from leanfit.data.file import read as read
    from leanfit.data.file import scan as scan
    from leanfit.explore.automatic import plot as plot
    from leanfit.explore.distribution import plot_distribution as plot_distribution
    from leanfit.explore.maps import plot_map as plot_map
    from leanfit.explore.pairs import pairs as pairs
    from leanfit.inference.anova import anova as anova
    from leanfit.inference.boxcox import boxcox as boxcox
    from leanfit.inference.compare import compare as compare
    from leanfit.inference.single_terms import add1 as add1
    from leanfit.inference.single_terms import drop1 as drop1
    from leanfit.inference.tukey import tukey as tukey
    from leanfit.inference.vif import vif as vif
    from leanfit.models.additive.fit import gam as gam
    from leanfit.models.automatic import model as model
    from leanfit.models.generalised_fit import glm as glm
    from leanfit.models.linear import lm as lm
    from leanfit.models.local.fit import loess as loess
    from leanfit.models.mixed.fit import lme as lme
    from leanfit.models.mixed.fit import lmer as lmer
    from leanfit.models.nonlinear.fit import nlme as nlme
    from leanfit.models.nonlinear.fit import nls as nls
    from leanfit.models.plots.views import mcheck as mcheck
    from leanfit.models.trees.fit import tree as tree
    from leanfit.reporting.export import export as export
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
