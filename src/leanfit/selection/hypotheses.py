"""The tree of hypotheses that is tested from the top down. It never looks at the response."""

from dataclasses import dataclass

import numpy as np

from leanfit.formula import Formula
from leanfit.numerics.arrays import Bools, Floats

# Variables form a group while their average correlation is at least this.
CORRELATED = 0.5
ALL_TERMS = "(all terms)"


@dataclass(eq=False)
class Hypothesis:
    """That some terms have no effect. It is tested only once all of its `parents` are rejected."""

    label: str
    kind: str  # all, group, variable or term
    terms: Bools
    share: float  # of alpha
    parents: list["Hypothesis"]
    names: tuple[str, ...] = ()  # the variables in a group

    @property
    def is_joint(self) -> bool:
        """Whether it is about several variables."""
        return self.kind in ("all", "group")


def hypotheses(formula: Formula, correlations: Floats) -> list[Hypothesis]:
    """Parents come before their children. Below any one, the shares add up to no more than its."""
    variables = _variables(formula)
    if not variables:
        return []
    everything = np.ones(len(formula.terms), dtype=bool)
    leads = [int(terms.argmax()) for terms in variables]
    names = [_name(formula, terms) for terms in variables]
    listed = [Hypothesis(ALL_TERMS, "all", everything, 1.0, [])] if len(variables) > 1 else []
    leaves = []

    def descend(cluster: "_Cluster", parents: list[Hypothesis]) -> None:
        members, children = cluster
        if children and len(members) == len(variables):
            node = listed[0]
        else:
            terms = np.logical_or.reduce([variables[member] for member in members])
            kind = "group" if children else "variable" if terms.sum() > 1 else "term"
            own = tuple(names[member] for member in members)
            node = Hypothesis(
                " + ".join(own), kind, terms, len(members) / len(variables), parents, own
            )
            listed.append(node)
        for child in children:
            descend(child, [node])
        if not children:
            leaves.append(node)

    for cluster in _clusters(correlations[np.ix_(leads, leads)]):
        descend(cluster, listed[:1] if len(variables) > 1 else [])
    for term in reversed(_single_terms(formula, leaves)):
        listed.insert(listed.index(term.parents[-1]) + 1, term)
    return listed


def _variables(formula: Formula) -> list[Bools]:
    """For each column of the table, the terms that read it. Columns that share all are one."""
    readers: dict[str, Bools] = {}
    for position, term in enumerate(formula.terms):
        for name in term.columns:
            readers.setdefault(name, np.zeros(len(formula.terms), dtype=bool))[position] = True
    return list({terms.tobytes(): terms for terms in readers.values()}.values())


def _with_dependants(formula: Formula, position: int) -> Bools:
    alone = np.arange(len(formula.terms)) == position
    return np.asarray(alone | formula.hierarchy.needing(alone))


def _name(formula: Formula, terms: Bools) -> str:
    """A variable goes by its main effect, if removing that takes all of its terms along."""
    first = int(terms.argmax())
    if (_with_dependants(formula, first) == terms).all():
        return formula.terms[first].label
    return " + ".join(formula.terms[position].label for position in np.flatnonzero(terms))


def _single_terms(formula: Formula, variables: list[Hypothesis]) -> list[Hypothesis]:
    """A term goes with those that need it, and draws a share from each of its variables."""
    found: dict[int, Hypothesis] = {}
    whole = {variable.terms.tobytes() for variable in variables}
    for variable in variables:
        within = {int(i): _with_dependants(formula, int(i)) for i in np.flatnonzero(variable.terms)}
        within = {i: terms for i, terms in within.items() if terms.tobytes() not in whole}
        share = variable.share / max(len(within), 1)
        for position, terms in within.items():
            label = formula.terms[position].label
            node = found.setdefault(position, Hypothesis(label, "term", terms, 0.0, []))
            node.share += share
            node.parents.append(variable)
    return [found[position] for position in sorted(found)]


_Cluster = tuple[list[int], list["_Cluster"]]  # its members, and the two that it joined


def _clusters(correlations: Floats) -> list[_Cluster]:
    """Join the most correlated clusters, by average linkage, for as long as they are correlated."""
    clusters: dict[int, _Cluster] = {n: ([n], []) for n in range(len(correlations))}
    linkage = correlations.copy()
    np.fill_diagonal(linkage, -np.inf)
    while linkage.max() >= CORRELATED:
        first, second = sorted(divmod(int(linkage.argmax()), len(linkage)))
        one, other = clusters[first], clusters.pop(second)
        sizes = len(one[0]), len(other[0])
        linkage[first] = linkage[:, first] = np.average(linkage[[first, second]], 0, sizes)
        linkage[second] = linkage[:, second] = -np.inf
        clusters[first] = sorted(one[0] + other[0]), [one, other]
    return list(clusters.values())
