"""Find a formula that mends the failed checks, by fitting it and checking again."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from leanfit.design import relearn
from leanfit.design.values import numbers
from leanfit.diagnostics.finding import Finding
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import Formula, Term, parse_expression
from leanfit.formula.syntax import Name, Node
from leanfit.kernels.powers import LADDER, PowerProfile
from leanfit.models.checks.working import straight_predictors
from leanfit.models.regression import Regression

_MOST_CHANGES = 4
_CROSSED = 3  # the strongest terms, whose interactions are tried
_MOST_CROSSED_COLUMNS = 50
_LONGEST_FORMULA = 120  # a longer one is given as a change to the fit's own
_HARM = {"ok": 0, "doubtful": 1, "unchecked": 1, "problem": 3}


class Shape(NamedTuple):
    """The checks that another formula could mend."""

    fit: Regression
    findings: Sequence[Finding]
    bent: Node | None  # the predictor that curves most

    @property
    def harm(self) -> int:
        return sum(_HARM[finding.verdict] for finding in self.findings)

    @property
    def concerns(self) -> set[str]:
        return {finding.check for finding in self.findings if finding.is_concern}


Assess = Callable[[Regression], Shape | None]


def with_remedy(whole: Shape, searched: Regression, assess: Assess) -> list[Finding]:
    """The findings, with a formula in the advice of those that it mends.

    Formulas are tried on `searched`, which is the fit itself or its refit on a sample.
    """
    start = whole if searched is whole.fit or not whole.concerns else assess(searched)
    if start is None or (best := _search(start, whole.fit, assess)) is start:
        return list(whole.findings)
    change = _wording(whole.fit.frame.design.formula, best.fit.frame.design.formula)
    found = []
    for finding, before, after in zip(whole.findings, start.findings, best.findings, strict=True):
        if finding.is_concern and after.verdict == "ok":
            advice = f"Try {change}, which mends this."
            if finding.check == "equal_variance" and "linearity" not in whole.concerns:
                advice += f" Or keep this model: {finding.advice[0].lower()}{finding.advice[1:]}"
            finding = finding._replace(advice=advice)
        elif finding.is_concern and (before.verdict, after.verdict) == ("problem", "doubtful"):
            finding = finding._replace(advice=f"Try {change}, which eases this. {finding.advice}")
        found.append(finding)
    return found


def _search(start: Shape, whole: Regression, assess: Assess) -> Shape:
    """Take one change at a time. One that gains nothing alone may open the way to the next."""
    best = here = start
    for _ in range(_MOST_CHANGES):
        tried = []
        for trial in _trials(here, whole):
            if trial is not None and (shape := assess(trial)) is not None:
                tried.append(shape)
                if not shape.concerns:
                    break
        if not tried:
            break
        here = min(tried, key=lambda shape: shape.harm)
        best = here if here.harm < best.harm else best
    return best


def _trials(shape: Shape, whole: Regression) -> Iterator[Regression | None]:
    """The changes worth a fit, with the likeliest first."""
    fit, concerns = shape.fit, shape.concerns
    if concerns - {"linearity"}:
        yield from (_fitted(fit, formula) for formula in _rescaled(shape, whole))
    if shape.bent is not None:
        yield _best_of(fit, _unbent(fit.frame.design.formula, shape.bent, whole))
    if concerns == {"linearity"}:
        yield from (_fitted(fit, formula) for formula in _rescaled(shape, whole))
    if concerns & {"linearity", "calibration"}:
        yield _best_of(fit, _crossed(fit))


def _rescaled(shape: Shape, whole: Regression) -> list[Formula]:
    """The formula with Box and Cox's power of the response, and as a power law."""
    fit, frame, formula = shape.fit, shape.fit.frame, shape.fit.frame.design.formula
    if not (fit.has_sums_of_squares and isinstance(formula.response, Name)) or formula.offsets:
        return []
    if (least := _least(whole, formula.response)) < 0:
        return []
    response = frame.response() + (least == 0)
    profile = PowerProfile(frame, fit.solution, response, frame.weights, formula.intercept)
    power = profile.convenient()
    spelling = "log1p({})" if least == 0 and power <= 0 else LADDER[power]
    found = [replace(formula, response=_node(spelling, formula.response))] * (power != 1)
    if least == 0 or not shape.concerns & {"linearity", "equal_variance"}:
        return found
    law = replace(formula, response=_node("log({})", formula.response))
    for node in straight_predictors(frame):
        if _is_bare(formula, node) and _least(whole, node) > 0:
            law = _swapping(law, node, "log({})")
    laws = [law] * (law.terms != formula.terms and formula.intercept)
    # A power law is easier to read than a root.
    return found + laws if power == 0 else laws + found


def _unbent(formula: Formula, bent: Node, whole: Regression) -> Iterator[Formula]:
    """The formula with the predictor transformed wherever it stands, or with its powers added."""
    if _is_bare(formula, bent) and (least := _least(whole, bent)) >= 0:
        spellings = ("log({})", "sqrt({})", "I(1/{})") if least else ("log1p({})", "sqrt({})")
        yield from (_swapping(formula, bent, spelling) for spelling in spellings)
    square, cube = (Term([_node(f"I({{}}^{power})", bent)]) for power in (2, 3))
    yield _adding(formula, square)
    yield _adding(formula, square, cube)


def _is_bare(formula: Formula, node: Node) -> bool:
    """Whether it is a column that the formula nowhere transforms."""
    readers = [each for each in formula.predictors if node in each.names()]
    return readers == [node]


def _least(whole: Regression, node: Node) -> float:
    return float(numbers(whole.frame.variable(node)).min())


def _swapping(formula: Formula, old: Node, spelling: str) -> Formula:
    new = _node(spelling, old)
    terms = (Term(new if each == old else each for each in t.variables) for t in formula.terms)
    return replace(formula, terms=tuple(terms))


def _crossed(fit: Regression) -> Iterator[Formula]:
    design, formula = fit.frame.design, fit.frame.design.formula
    strength = np.zeros(len(formula.terms) + 1)
    np.fmax.at(strength, design.owners[design.columns], np.abs(fit.coefficients.statistic))
    mains = [i for i, term in enumerate(formula.terms) if term.order == 1]
    mains = [i for i in mains if formula.terms[i].variables[0] not in formula.smooths]
    for pair in combinations(sorted(sorted(mains, key=lambda i: -strength[i])[:_CROSSED]), 2):
        if math.prod(len(design.columns_of([i])) for i in pair) <= _MOST_CROSSED_COLUMNS:
            yield _adding(formula, Term(formula.terms[i].variables[0] for i in pair))


def _best_of(fit: Regression, formulas: Iterator[Formula]) -> Regression | None:
    """The one with the lowest BIC, if that is below the fit's own."""

    def bic(trial: Regression) -> float:
        score = trial.own_score
        if score.is_quasi:  # each has its own dispersion, so the fit's serves them all
            return float(score.deviance / fit.dispersion + score.rank * math.log(score.n))
        return -math.inf if score.is_perfect else float(score.bic)

    trials = (_fitted(fit, each) for each in formulas if each != fit.frame.design.formula)
    best = min([fit, *(trial for trial in trials if trial is not None)], key=bic)
    return None if best is fit else best


def _fitted(fit: Regression, formula: Formula) -> Regression | None:
    try:
        trial = fit.fit_to(relearn(formula, fit.frame)[0])
    except LeanfitError:  # as when a power overflows, or a link leaves no possible means
        return None
    return trial if trial.frame.n_rows > trial.solution.rank else None


def _adding(formula: Formula, *terms: Term) -> Formula:
    every = dict.fromkeys([*formula.terms, *terms])
    return replace(formula, terms=tuple(sorted(every, key=lambda term: len(term.variables))))


def _node(spelling: str, node: Node) -> Node:
    return parse_expression(spelling.format(node.label))


def _wording(old: Formula, new: Formula) -> str:
    if len(str(new)) <= _LONGEST_FORMULA:
        return quoted([new])
    parts = [f"- {term}" for term in old.terms if term not in new.terms]
    parts += [f"+ {term}" for term in new.terms if term not in old.terms]
    left = "." if new.response == old.response else new.response.label
    return quoted([f'update("{" ".join([left, "~ .", *parts])}")'])
