"""The figures of a tree."""

import numpy as np

from leanfit.charts import trees as charts
from leanfit.charts.comparisons import shares
from leanfit.charts.style import figure_note, panels
from leanfit.charts.trees import Box
from leanfit.display import Picture, number, percent
from leanfit.errors import counted, listing
from leanfit.kernels.scores import ratio
from leanfit.models.plots.inputs import response_name
from leanfit.models.trees.model import TreeFit
from leanfit.numerics.trees.growing import Branch
from leanfit.prose.rules import conditions_of

_MOST_LEAVES, _MOST_BARS = 20, 20


def drawn(fit: TreeFit) -> Picture:
    """A large tree is shown pruned to its strongest splits."""
    root, rules = fit.root, fit.rules
    while len(root.leaves) > _MOST_LEAVES:
        worths = sorted((each.worth for each in root.walk() if each.children), reverse=True)
        root = root.pruned(worths[_MOST_LEAVES - 1])
    values = [leaf.value for leaf in root.leaves]

    def box(node: Branch, answer: str = "") -> Box:
        if node.split is not None:
            pairs = zip(node.children, conditions_of(node), strict=True)
            below = [box(child, rules.answer(condition)) for child, condition in pairs]
            return Box([rules.variables[node.split.variable].name], answer, below)
        size = counted(node.n_rows, "row")
        if fit.classes:
            place, purity = int(node.value), float(node.shares.max())
            return Box([fit.classes[place], percent(purity, 0), size], answer, (), place, purity**2)
        height = float(np.nan_to_num(ratio(node.value - min(values), np.ptp(values))))
        return Box([number(node.value), size], answer, strength=height)

    figure, whole = charts.drawn_tree(box(root)), len(fit.root.leaves)
    what = "commonest class" if fit.classes else "mean"
    shown = f"The strongest splits, with {len(values)} of the tree's {whole:,} leaves"
    figure_note(
        figure, f"Each leaf shows the {what} of {response_name(fit)}", shown * (whole > len(values))
    )
    first = (
        f" It splits first on {rules.variables[root.split.variable].name}." if root.split else ""
    )
    return Picture(
        figure,
        f"A tree of {response_name(fit)} with {counted(len(values), 'leaf', 'leaves')}.{first}",
        "Start at the top, and at each variable follow the branch that holds for the row.",
    )


def importance(fit: TreeFit) -> Picture:
    names, whole, own = fit.importances
    parts, names = np.nan_to_num(ratio(whole, whole.sum()))[:_MOST_BARS], names[:_MOST_BARS]
    figure, (axes,) = panels(1, rows_of_text=len(names))
    shares(axes, names, parts, "Share of importance", (own[:_MOST_BARS] > 0).tolist())
    figure_note(
        figure,
        "Hollow: the variable makes no split itself, but could stand in for one"
        * bool(((own == 0) & (whole > 0)).any()),
    )
    return Picture(
        figure,
        f"The importance of each variable. The first are {listing(names[:3])}.",
        "Importance is how much a variable's splits, and those that it mimics, improve the fit.",
    )


def pruning(fit: TreeFit) -> Picture:
    path, (figure, (axes,)) = fit.path, panels(1)
    best, own = path.cv_error.argmin(), int((path.n_leaves == len(fit.root.leaves)).argmax())
    errors = np.array([path.error, path.cv_error, path.cv_std_error])
    charts.pruning_curve(axes, path.n_leaves, errors, errors[1:, best].sum(), own)
    figure_note(
        figure,
        "Solid: held-out rows, with one standard error. Dashed: the rows that were fitted",
        "Diamond: this tree. Dotted: one standard error above the best",
    )
    leaves = counted(int(path.n_leaves[best]), "leaf", "leaves")
    return Picture(
        figure,
        f"Cross-validated error against the size of the tree. It is least with {leaves}.",
        "The first tree under the dotted line is the simplest that predicts about as well as any.",
    )


def confusion(fit: TreeFit) -> Picture:
    figure, (axes,) = panels(1)
    observed = fit.observed(fit.frame.positions)[0]
    charts.confusion(axes, observed, fit.fitted, fit.classes)
    right = percent(float(np.mean(observed == fit.fitted)), 0)
    return Picture(
        figure,
        f"Observed against predicted {response_name(fit)}. They agree in {right} of rows.",
        "These are the rows that the tree was fitted to, so new rows will do worse.",
    )
