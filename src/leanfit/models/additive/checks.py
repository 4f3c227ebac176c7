"""The checks of an additive model: those of a generalised linear model, and of its bases."""

from typing import Any

from leanfit.diagnostics.collinearity import collinearity
from leanfit.diagnostics.finding import Finding
from leanfit.display import number
from leanfit.errors import quoted
from leanfit.models.additive.model import AdditiveModel
from leanfit.models.checks import generalised
from leanfit.models.checks.predictors import basic_terms

_BASIS = "basis_size"


def findings(fit: AdditiveModel, order: Any) -> list[Finding]:
    found = generalised.findings(fit, order)
    # The checks after this one compare least-squares fits, which a penalty would upset.
    found = found[: [each.check for each in found].index("sample_size") + 1]
    found = [_concurvity(fit, each) if each.check == "collinearity" else each for each in found]
    return [_basis_size(fit), *found] if fit.curves else found


def _basis_size(fit: AdditiveModel) -> Finding:
    if not (rooms := fit.rooms):
        return Finding(_BASIS, "unchecked", "The fit has no residuals to judge `k` by.")
    tested = [room for room in rooms if room.pattern is not None]
    found = Finding(_BASIS, "ok", "", method="lack-of-fit F")
    if patterns := [room.pattern for room in rooms if room.pattern is not None]:
        worst = min(patterns, key=lambda pattern: pattern.p_value)
        p_value = min(worst.p_value * len(patterns), 1.0)
        found = found._replace(statistic=worst.statistic, p_value=p_value)
    if small := [room for room in tested if room.is_too_small]:
        evidence = " ".join(room.complaint for room in small[:3])
        return found._replace(verdict="problem", evidence=evidence, advice=small[0].advice)
    if crowded := [room for room in rooms if room.is_crowded]:
        room = crowded[0]
        evidence = (
            f"{quoted([room.curve.name])} uses {number(room.edf, 3)} of the "
            f"{room.curve.smooth.curve_width} df that its `k` allows, so `k` may be limiting it."
        )
        return found._replace(verdict="doubtful", evidence=evidence, advice=room.advice)
    evidence = "No curve is held back by its `k`"
    return found._replace(evidence=evidence + ", or leaves a clear pattern" * bool(tested) + ".")


def _concurvity(fit: AdditiveModel, plain: Finding) -> Finding:
    if plain.verdict == "unchecked":
        return plain
    names, basic = fit.terms, basic_terms(fit.frame.design.formula)
    aliased, found = [names[term] for term in fit.aliased_terms], fit.inflation(basic)
    return collinearity([names[term] for term in basic], found, aliased, len(basic) < len(names))
