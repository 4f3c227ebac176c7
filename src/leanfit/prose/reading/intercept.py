"""What the intercept stands for, and whether the data ever go there."""

import numpy as np

from leanfit.errors import listing
from leanfit.prose.reading.contrasts import Layout
from leanfit.prose.reading.effects import Effects
from leanfit.prose.reading.scales import Scale
from leanfit.prose.reading.variables import Setting, Variable, relabels, spoken
from leanfit.prose.styles import figure, sentences
from leanfit.prose.voice import Voice

_MOST_NAMED = 5
_MOST_LEVELS = 8


def intercept_words(effects: Effects, scale: Scale, voice: Voice) -> str:
    """The intercept, or the lack of one, and a fitted value within the data if it lies outside."""
    layout = effects.layout
    origin = _origin(layout)
    if not layout.frame.design.formula.intercept:
        return _without_intercept(effects, origin, scale, voice)
    if origin is None:
        lead = "The intercept only sets the level of the model, and has no meaning by itself."
        return sentences(lead, reference_case(effects, scale, voice))
    (fitted,) = effects.fitted([origin])
    if not fitted.exists:
        return reference_case(effects, scale, voice)
    where = f" where {_place(origin)}" if origin else ""
    outside = [each for each, at in origin.items() if _is_outside(each, at)]
    if not outside:
        value = scale.fitted(voice, fitted)
        own = figure(voice, fitted.estimate, 4)
        lead = "The intercept is" if value.startswith(own) else f"The intercept ({own}) gives"
        text = f"{lead} {scale.quantity}{where}: {value}." if value else ""
        is_typical = all(at == each.typical for each, at in origin.items())
        needs_case = scale.is_indirect and len(origin) > 1
        if is_typical:
            return sentences(text, "That is the reference case." if needs_case else "")
        return sentences(text, reference_case(effects, scale, voice) if needs_case else "")
    spans = listing((f"{each.quoted} runs from {each.extent}" for each in outside), most=3)
    if len(outside) > 3:
        spans = f"{len(outside):,} of the predictors never reach that value"
    text = (
        f"The intercept ({figure(voice, fitted.estimate, 4)}) applies{where}. That lies "
        f"outside the data ({spans}), so it only sets the level of the model."
    )
    return sentences(text, reference_case(effects, scale, voice))


def reference_case(effects: Effects, scale: Scale, voice: Voice) -> str:
    """The fitted value with each factor at its baseline and each number near its median."""
    typical = {each: each.typical for each in effects.layout.variables}
    if not typical or not (value := scale.fitted(voice, effects.fitted([typical])[0])):
        return ""
    where = spoken(typical)
    if len(typical) > _MOST_NAMED + 3:
        has_pairs = any(each.is_discrete and not each.is_factor for each in typical)
        where = _in_general(typical, "near its median" + " (or the lower of two)" * has_pairs)
    if scale.is_indirect and len(typical) > 1:
        return f"In the reference case, where {where}, {scale.quantity} is {value}."
    return f"Where {where}, {scale.quantity} is {value}."


def origin_remark(layout: Layout) -> str:
    """In an interaction, a variable's own coefficient is its effect where its partners are 0."""
    origin = _origin(layout) or {}
    partners = dict.fromkeys(p for each in layout.variables for p in layout.partners(each))
    unseen = {each: origin[each] for each in partners if _is_outside(each, origin.get(each))}
    own = dict.fromkeys(members[0] for members in layout.members if len(members) == 1)
    concerned = [each for each in own if not unseen.keys().isdisjoint(layout.partners(each))]
    places = ({p: unseen[p] for p in layout.partners(each) if p in unseen} for each in concerned)
    readings = (
        f"{each.quoted} where {spoken(place)}"
        for each, place in zip(concerned, places, strict=True)
    )
    if not concerned:
        return ""
    return (
        "Beside an interaction, a main effect in the equation is not an overall effect. Here it "
        f"describes {listing(readings, most=4)}, outside the data."
    )


def _without_intercept(effects: Effects, origin: Setting | None, scale: Scale, voice: Voice) -> str:
    layout, lead = effects.layout, "The model has no intercept"
    factor = _fully_coded(layout)
    if origin is None or not origin:
        return f"{lead}."
    if factor is None:
        value = scale.level(voice, 0.0)
        forced = f", so it forces {scale.quantity} to be {value} where {_place(origin)}"
        return f"{lead}{forced if value else ''}."
    rest = {each: at for each, at in origin.items() if each is not factor}
    where = f" where {_place(rest)}" if rest else ""
    text = f"{lead}, so each coefficient of {factor.quoted} gives {scale.quantity} at that level"
    if any(_is_outside(each, at) for each, at in rest.items()):
        return f"{text}{where}, which lies outside the data."
    if len(factor.stops) > _MOST_LEVELS:
        return f"{text}{where}."
    fitted = effects.fitted([{**rest, factor: level} for level in factor.stops])
    values = (
        f"{scale.fitted(voice, each) or 'no estimate'} for {factor.say(level)}"
        for level, each in zip(factor.stops, fitted, strict=True)
    )
    return f"{text}{where}: {listing(values)}."


def _fully_coded(layout: Layout) -> Variable | None:
    """The factor whose levels stand in for the intercept."""
    for coding, members in zip(layout.frame.design.codings, layout.members, strict=True):
        if len(coding.parts) == len(members) == 1 and coding.parts[0].first_level == 0:
            return members[0] if members[0].is_factor else None
    return None


def _origin(layout: Layout) -> Setting | None:
    """The setting at which every term is zero, if there is one."""
    origin = {each: _zero_of(each, layout) for each in layout.variables}
    design = layout.frame.design
    row = np.zeros(design.width - 1)
    row[design.columns] = layout.rows([origin])[0]
    if (factor := _fully_coded(layout)) is not None:
        row[design.codings[layout.terms_of[factor][0]].start] = 0.0
    return origin if (np.abs(row[1:]) < 1e-9).all() else None


def _zero_of(variable: Variable, layout: Layout) -> float:
    """0, or 1 under a logarithm, or the centre of a centred variable."""
    if variable.is_factor or variable.readers == (variable.node,):
        return 0.0
    low, high = variable.span
    if any(map(relabels, variable.readers)):
        return low
    generic = {each: each.stops[-1] for each in layout.partners(variable)}
    rows = layout.rows([{**generic, variable: at} for at in (0.0, 1.0, low, high)], variable)
    for at, row in zip((0.0, 1.0), rows, strict=False):
        if not row.any():
            return at
    column = (rows[3] != rows[2]).argmax()
    start, rise = rows[2, column], rows[3, column] - rows[2, column]
    return float(low - start * (high - low) / rise) if rise else low


def _is_outside(variable: Variable, at: float | None) -> bool:
    return (
        at is not None and not variable.is_factor and not variable.span[0] <= at <= variable.span[1]
    )


def _place(origin: Setting) -> str:
    if len(origin) > _MOST_NAMED:
        if not any(origin.values()):
            return _in_general(origin, "0")
        return "every term is 0"
    return listing(f"{each.quoted} is {each.say(at, 4)}" for each, at in origin.items())


def _in_general(setting: Setting, numbers: str) -> str:
    kinds = {
        f"each number is {numbers}": any(not each.is_factor for each in setting),
        "each factor is at its baseline": any(each.is_factor for each in setting),
    }
    return listing(phrase for phrase, occurs in kinds.items() if occurs)
