"""In an analysis of covariance, set one group's slope to zero."""

from collections.abc import Iterator
from dataclasses import replace

from leanfit.data.columns import level_label
from leanfit.design import relearn
from leanfit.errors import LeanfitError, quoted, suggestion
from leanfit.formula import Term
from leanfit.formula.syntax import Brackets, Call, Chain, Constant, Node
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit, require_fit
from leanfit.prose.styles import p_phrase
from leanfit.results import recorded

_MOST_GROUPS_OFFERED = 12


@recorded
def zero_slope(fit: Fit, term: str, level: object) -> Fit:
    """The fit in which `level` has no slope, and each other group keeps its own.

    Args:
        fit: A model with a slope for each group.
        term: The interaction that gives those slopes, such as `"dose:sex"`.
        level: The group whose line is to be flat.
    """
    design = require_fit(fit, "zero_slope").frame.design
    formula = design.formula
    interaction = formula.terms[formula.find([term])[0]]
    if (parts := _slope_and_factor(fit, interaction)) is None:
        raise LeanfitError(
            f"{quoted([interaction])} must join one numeric variable and one factor, "
            "and no other interaction may hold that variable."
        )
    slope, factor = parts
    levels, flat = design.levels[factor.label], level_label(level)
    if flat not in levels:
        raise LeanfitError(f"{quoted([factor])} has no level `{flat}`. {suggestion(flat, levels)}")

    def own_slope(group: str) -> Term:
        name = Constant(group == "True") if set(levels) == {"False", "True"} else Constant(group)
        is_member = Brackets(Chain(factor, (("==", name),)))
        return Term([Call("I", (Chain(slope, (("*", is_member),)),))])

    terms = [each for each in formula.terms if slope.label not in each.key]
    terms += [own_slope(group) for group in levels if group != flat]
    changed = replace(formula, terms=tuple(sorted(terms, key=lambda each: len(each.key))))
    frame, _ = relearn(changed, fit.frame)
    return replace(fit.fit_to(frame), chosen_by=fit.chosen_by or "setting a slope to zero")


def flat_slope_offers(fit: Fit, alpha: float) -> Iterator[str]:
    """A note for each group whose slope does not clearly differ from zero."""
    design = fit.frame.design
    for term in design.formula.terms:
        if (parts := _slope_and_factor(fit, term)) is None:
            continue
        slope, factor = parts
        if len(levels := design.levels[factor.label]) > _MOST_GROUPS_OFFERED:
            continue
        scores = Score.stack([zero_slope(fit, term.label, level).own_score for level in levels])
        for level, p in zip(levels, fit.test_against(scores).p_value, strict=True):
            if p > alpha:
                yield (
                    f"The slope on {quoted([slope])} for `{level}` could be set to zero "
                    f"({p_phrase(p)}): see `zero_slope(model, {term.label!r}, {level!r})`."
                )


def _slope_and_factor(fit: Fit, term: Term) -> tuple[Node, Node] | None:
    design = fit.frame.design
    if len(term.variables) != 2:
        return None
    slope, factor = sorted(term.variables, key=lambda variable: variable.label in design.levels)
    if (
        slope.label in design.levels
        or slope.label in design.widths
        or factor.label not in design.levels
    ):
        return None
    holders = {each.key for each in design.formula.terms if slope.label in each.key}
    return (slope, factor) if holders <= {term.key, frozenset([slope.label])} else None
