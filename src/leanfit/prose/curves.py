"""The summary and the explanation of a curve."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.design.curve import CurveDesign, rewritten
from leanfit.display import (
    Block,
    Bullets,
    Code,
    Facts,
    Grid,
    Heading,
    Paragraph,
    labels,
    number,
    numbers,
    p_values,
    percent,
)
from leanfit.errors import counted, listing, quoted
from leanfit.formula.syntax import Name, is_call
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import Score
from leanfit.numerics.arrays import quiet
from leanfit.prose.model import rows_used
from leanfit.prose.overall import share
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import aside, bounded, figure, interval_text, sentences
from leanfit.prose.voice import Voice

FORM_LIMIT = (
    "The parameters mean what they do only if the curve has the right form. An asymptote that the "
    "data do not come near rests on that form, and not on anything observed."
)
NO_CONCLUSION = "The fit did not converge, so no conclusion rests on it."
_MOST_LEVELS_TOLD = 6
_MOST_IN_HEADLINE = 4


class Account(NamedTuple):
    frame: Frame
    design: CurveDesign
    formula: str
    table: Coefficients
    has_converged: bool

    @property
    def response(self) -> str:
        return quoted([name_of(self.design.curve.response)])

    @property
    def kind(self) -> str:
        """Such as "a logistic curve"."""
        title = match.curve.title if (match := self.design.curve.match) else "curve"
        return f"{'an' if title[0] in 'ae' else 'a'} {title}"


def summary(account: Account, score: Score) -> list[Block]:
    facts = {"S": number(score.sigma), "Residual df": f"{score.df_residual:,}"}
    facts["R²"] = percent(score.r_squared, 2)
    return [
        *opening(account, "Nonlinear least squares"),
        parameter_grid(account.table, "Parameters"),
        Facts({name: value for name, value in facts.items() if value}),
    ]


def opening(account: Account, title: str) -> list[Block]:
    title += "" if account.has_converged else " (not converged)"
    rows = Paragraph(rows_used(account.frame))
    return [Heading(title, 1), Code(account.formula), rows, Heading("Equation"), equation(account)]


def parameter_grid(table: Coefficients, caption: str) -> Grid:
    """With intervals in place of stars: zero is seldom a value of interest for a parameter."""
    low, high = table.interval()
    fields = [
        labels("Parameter", table.names),
        numbers("Estimate", table.estimate),
        numbers("Std. error", table.std_error),
        *([numbers("df", table.df, decimals=1)] if np.ndim(table.df) else []),
        numbers("t", table.statistic, decimals=2),
        p_values("p", table.p_value),
        numbers("95% low", low),
        numbers("95% high", high),
    ]
    return Grid(fields if np.isfinite(table.std_error).any() else fields[:2], caption)


def equation(account: Account) -> Code:
    """With enough digits to predict by hand. A parameter with levels keeps its name."""
    curve, texts = account.design.curve, {}
    for (name, level), value in zip(account.design.keys, account.table.estimate, strict=True):
        if level is None:
            texts[name] = f"({number(value, 6)})" if value < 0 else number(value, 6)
    text = f"{curve.response} = {rewritten(curve.spelt_out, texts)}"
    if any(is_call(node, "plogis") for node in curve.spelt_out.walk()):
        text += ", where plogis(z) = 1/(1 + exp(-z))"
    return Code(text)


def explanation(account: Account, score: Score, voice: Voice) -> list[Block]:
    if not account.has_converged:
        return [Paragraph(NO_CONCLUSION)]
    lead = f"The best curve of the form given for {account.response} is:"
    if account.design.curve.match:
        lead = f"The model of {account.response} is {account.kind}:"
    if voice.style == "apa":
        lead = f"{account.response} was fitted with {account.kind} by nonlinear least squares:"
    fit = _explained(account, score, voice), _typical_miss(account, score.sigma, voice)
    return [
        Paragraph(lead),
        equation(account),
        Paragraph(sentences(*fit, rows_used(account.frame))),
        *parameter_blocks(account, voice),
    ]


def headline(account: Account, score: Score, voice: Voice) -> list[Block]:
    if not account.has_converged:
        return [Paragraph(NO_CONCLUSION)]
    return [Paragraph(sentences(overview(account, voice), _explained(account, score, voice)))]


def overview(account: Account, voice: Voice) -> str:
    """The kind of curve and, if they are few, its estimates."""
    table, columns = account.table, quoted(account.design.curve.columns)
    verb = "was" if voice.style == "apa" else "is"
    lead = f"{account.response} {verb} fitted by {account.kind} in {columns}"
    if len(table.names) > _MOST_IN_HEADLINE:
        return f"{lead}, with {counted(len(table.names), 'parameter')}."
    parts = (f"{quoted([name])} = {_amount(table, n, voice)}" for n, name in enumerate(table.names))
    return f"{lead}, with {listing(parts)}."


def parameter_blocks(account: Account, voice: Voice) -> list[Block]:
    """Each parameter's estimate, with its meaning if the curve is a known one."""
    design, table, meanings = account.design, account.table, _meanings(account)
    items = []
    for name in design.curve.parameters:
        places = [n for n, key in enumerate(design.keys) if key[0] == name]
        subject = quoted([name]) + (f", {meanings[name]}," if name in meanings else "")
        verb = "was" if voice.style == "apa" else "is"
        if name not in design.by:
            told = _amount(table, places[0], voice)
        elif len(places) > _MOST_LEVELS_TOLD:
            ends = [figure(voice, end(table.estimate[places])) for end in (np.min, np.max)]
            told = f"from {ends[0]} to {ends[1]} across the levels of {quoted([design.by[name]])}"
        else:
            first, *rest = (f"{_amount(table, n, voice)} where" for n in places)
            subjects = [f"{first} {quoted([design.by[name]])}", *(f"{each} it" for each in rest)]
            pairs = zip(subjects, (design.keys[n][1] for n in places), strict=True)
            told = listing(f"{text} {verb} {quoted([level])}" for text, level in pairs)
        items.append(sentences(f"{subject} {verb} {told}.", _halving(account, name, voice)))
    return [Bullets(items)]


def _amount(table: Coefficients, place: int, voice: Voice) -> str:
    low, high = (ends[place] for ends in table.interval())
    error = table.std_error[place]
    own = f"SE = {figure(voice, error)}" if voice.style == "apa" and error > 0 else ""
    return figure(voice, table.estimate[place]) + aside(own, interval_text(voice, low, high))


def _subjects(account: Account) -> dict[str, str]:
    curve = account.design.curve
    assert curve.match is not None
    return {"x": quoted([name_of(curve.inputs[curve.match.inputs[-1]])]), "y": account.response}


def _meanings(account: Account) -> Mapping[str, str]:
    curve = account.design.curve
    if (match := curve.match) is None:
        return {}
    return {
        curve.parameters[place]: match.curve.meanings[role].format(**_subjects(account))
        for role, place in match.places.items()
    }


@quiet
def _halving(account: Account, name: str, voice: Voice) -> str:
    """A rate as a half-life or a doubling time."""
    curve = account.design.curve
    if not (match := curve.match) or not (halving := match.curve.halving):
        return ""
    place = match.places.get(halving.parameter)
    if place is None or curve.parameters[place] != name or name in account.design.by:
        return ""
    row, table = account.design.keys.index((name, None)), account.table
    rates = halving.rate(np.array([table.estimate, *table.interval()])[:, row])
    if not np.isfinite(times := np.log(2) / np.abs(rates))[0]:
        return ""
    if np.isfinite(table.std_error[row]) and not rates[1] * rates[2] > 0:
        return "The interval allows growth, decay or neither."
    subjects = _subjects(account)
    span = interval_text(voice, times[1:].min(), times[1:].max())
    return (
        f"So {halving.subject.format(**subjects)} {'doubles' if rates[0] > 0 else 'halves'} with "
        f"each rise of {figure(voice, times[0])} in {subjects['x']}{aside(span)}."
    )


def _explained(account: Account, score: Score, voice: Voice) -> str:
    if not score.deviance:
        return f"The curve reproduces {account.response} exactly in these rows."
    if not score.r_squared > 0:
        return f"The curve fits {account.response} no better than its mean does."
    r_squared = f"R² = {bounded(voice, score.r_squared)}" if voice.style == "apa" else ""
    return f"The curve accounts for {share(score.r_squared)} of the variation{aside(r_squared)}."


def _typical_miss(account: Account, sigma: float, voice: Voice) -> str:
    if not sigma > 0:
        return ""
    row = "A row" if account.frame.table_weights is None else "A row of weight 1"
    scale = "" if isinstance(account.design.curve.response, Name) else ", on that scale"
    return f"{row} typically lies about {figure(voice, sigma)} from it{scale}."
