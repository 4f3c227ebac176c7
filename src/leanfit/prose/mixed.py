"""The summary and the explanation of a mixed model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.design.spec import INTERCEPT
from leanfit.display import (
    Block,
    Code,
    Facts,
    Grid,
    Heading,
    Note,
    Paragraph,
    counts,
    labels,
    number,
    numbers,
    percent,
)
from leanfit.errors import listing, quoted
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.group_effects import FEW_GROUPS, RESIDUAL, GroupEffects, Shares
from leanfit.kernels.scores import FTest, Test
from leanfit.prose.mixed_notes import NOT_CONVERGED
from leanfit.prose.model import coefficient_grid, equation, rows_used
from leanfit.prose.overall import equations, opening, search_remark, share
from leanfit.prose.reading import Reading
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import aside, bounded, figure, sentences, statistic_text
from leanfit.prose.voice import Voice

_METHODS = {"REML": "REML", "ML": "maximum likelihood"}
_MOST_SLOPES_TOLD = 3
_CLEAR_CORRELATION = 0.3


class Account(NamedTuple):
    """What there is to say of a fit, beside its coefficients."""

    method: str
    groups: Sequence[GroupEffects]
    sigma: float
    shares: Shares
    log_lik: float
    overall: FTest
    chosen_by: str
    has_converged: bool


def summary(frame: Frame, table: Coefficients, account: Account) -> list[Block]:
    shares, grid = account.shares, coefficient_grid(frame, table, account.chosen_by)
    df = numbers("df", table.df, decimals=1)
    grid = replace(
        grid,
        fields=[*grid.fields[:3], df, *grid.fields[3:]],
        caption=grid.caption.replace("Coefficients", "Fixed effects"),
        footnote=f"{grid.footnote}\nThe df are Satterthwaite's.",
    )
    facts = {
        "Intraclass correlation": number(shares.icc, 3),
        "Marginal R²": percent(shares.marginal, 2),
        "Conditional R²": percent(shares.conditional, 2),
        f"{account.method} log-likelihood": f"{account.log_lik:.2f}",
    }
    return [
        Heading(f"Linear mixed model, by {_METHODS[account.method]}", 1),
        Code(str(frame.design.formula)),
        Paragraph(rows_used(frame)),
        *([grid] if table.names else []),
        component_grid(account.groups, account.sigma),
        Facts(facts),
    ]


def component_grid(groups: Sequence[GroupEffects], sigma: float) -> Grid:
    """Each effect's spread, and its correlations with the effects above it."""
    rows: list[tuple[str, float, str, float, str]] = []
    for each in groups:
        names, pairs = each.names, list(each.correlations())
        for n, (effect, sd) in enumerate(zip(names.effects, each.sd, strict=True)):
            beside = ", ".join(f"{r:z.2f}" for _, m, r in pairs if m == n and not np.isnan(r))
            name, size = ("", np.nan) if n else (names.group, len(names.levels))
            rows.append((name, size, effect, sd, beside))
    rows.append((RESIDUAL, np.nan, "", sigma, ""))
    group, levels, effects, sds, correlations = zip(*rows, strict=True)
    fields = [
        labels("Group", group),
        counts("Levels", levels),
        labels("Effect", effects),
        numbers("Variance", np.square(sds)),
        numbers("Std. dev.", sds),
    ]
    if any(correlations):
        fields.append(labels("Correlation", correlations))
    return Grid(fields, "Variance components")


def explanation(reading: Reading, table: Coefficients, account: Account) -> list[Block]:
    frame, voice = reading.frame, reading.voice
    if not account.has_converged:
        return [*headline(reading, account), Note(NOT_CONVERGED)]
    left_side = frame.design.formula.response.label
    fixed = dict(zip(table.names, table.estimate, strict=True))
    support = search_remark(account.chosen_by) if account.chosen_by else _support(account, voice)
    return [
        Paragraph(_setting(account, voice)),
        equation(left_side, frame, table),
        *equations(reading, left_side),
        Paragraph(sentences(_explained(frame, account, voice), support, rows_used(frame))),
        *reading.blocks(),
        *(Paragraph(spread_words(each, fixed, voice)) for each in account.groups),
        Paragraph(
            sentences(within_words(frame, account.sigma, voice), _likeness(frame, account, voice))
        ),
    ]


def headline(reading: Reading, account: Account) -> list[Block]:
    if not account.has_converged:
        return [Paragraph("The fit did not converge, so no conclusion rests on it.")]
    frame, voice, test = reading.frame, reading.voice, account.overall
    overall = Test(test.df, test.statistic, test.p_value)
    fit = _likeness(frame, account, voice)
    return opening(reading, fit, _support(account, voice), overall, account.chosen_by)


def group_limit(groups: Sequence[GroupEffects]) -> str:
    """What treating groups as random assumes."""
    names = quoted(each.names.group for each in groups)
    text = (
        f"The model treats the levels of {names} as a sample from many, whose effects are "
        "unrelated to the predictors. If groups with higher values of a predictor differ in other "
        "ways too, its coefficient mixes differences within and between groups."
    )
    if few := [each.names.group for each in groups if len(each.names.levels) < FEW_GROUPS]:
        text += f" With so few levels of {quoted(few)}, the variance between them is a rough guess."
    return text


def spread_words(
    groups: GroupEffects,
    fixed: dict[str, float],
    voice: Voice,
    naming: str = "the coefficient of {}",
) -> str:
    """How much each effect varies between the levels of one grouping."""
    name, effects, sd = quoted([groups.names.group]), groups.names.effects, groups.sd
    if not sd.any():
        return f"The levels of {name} differ no more than chance would make them."
    if len(effects) > _MOST_SLOPES_TOLD + 1:
        return f"{len(effects):,} effects vary with {name}: see `variance_components()`."
    subjects = ["the intercept" if e == INTERCEPT else naming.format(quoted([e])) for e in effects]
    told = []
    for effect, subject, size in zip(effects, subjects, sd, strict=True):
        if not size:
            told.append(f"{subject} shows no variation")
            continue
        text = f"{subject} varies with a standard deviation of {figure(voice, size)}"
        if np.isfinite(mean := fixed.get(effect, np.nan)) and effect != INTERCEPT:
            low, high = (figure(voice, mean + side * 1.96 * size) for side in (-1, 1))
            text += f", so that for about 95% of them it lies between {low} and {high}"
        told.append(text)
    together = [
        f"Where {subjects[one]} is higher, {subjects[two]} tends to be "
        f"{'higher' if r > 0 else 'lower'} (r = {bounded(voice, r)})."
        for one, two, r in groups.correlations()
        if abs(r) >= _CLEAR_CORRELATION and not groups.is_singular
    ]
    caveat = "The fit is singular, so these figures are unreliable." * groups.is_singular
    return sentences(f"Between levels of {name}, {'; '.join(told)}.", *together, caveat)


def _setting(account: Account, voice: Voice) -> str:
    sizes = listing(
        f"{len(each.names.levels):,} levels of {quoted([each.names.group])}"
        for each in account.groups
    )
    if voice.style == "apa":
        return (
            f"A linear mixed model was fitted by {_METHODS[account.method]}, with random effects "
            f"for {sizes}, and Satterthwaite's degrees of freedom. The fixed part was:"
        )
    return (
        f"The rows come in groups ({sizes}), and the model allows for rows of one group being "
        "alike. For an average group:"
    )


def _explained(frame: Frame, account: Account, voice: Voice) -> str:
    formula, shares = frame.design.formula, account.shares
    if not formula.terms:
        return ""
    both = [f"marginal R² = {bounded(voice, shares.marginal)}"]
    both.append(f"conditional R² = {bounded(voice, shares.conditional)}")
    return (
        f"The fixed terms account for {share(shares.marginal)} of the variation in "
        f"{quoted([name_of(formula.response)])}, and with the groups {share(shares.conditional)}"
        f"{aside(*both) if voice.style == 'apa' else ''}."
    )


def _support(account: Account, voice: Voice) -> str:
    test = account.overall
    df = [test.df, round(test.df_error, 2 if voice.style == "apa" else 1)]
    if not (text := statistic_text(voice, "F", test.statistic, df, test.p_value)):
        return ""
    if voice.style == "apa":
        verdict = "were" if test.p_value < 0.05 else "were not"
        return f"Together, the fixed terms {verdict} statistically significant, {text}."
    if test.p_value < 0.05:
        return f"Chance alone would seldom give fixed effects as large ({text})."
    return f"Chance alone could give fixed effects as large ({text}), though they may be real."


def within_words(frame: Frame, sigma: float, voice: Voice) -> str:
    row = "A row" if frame.table_weights is None else "A row of weight 1"
    return f"{row} typically lies about {figure(voice, sigma)} from its group's fitted value."


def _likeness(frame: Frame, account: Account, voice: Voice) -> str:
    """The intraclass correlation, which with random slopes is an average over the rows."""
    formula, shares = frame.design.formula, account.shares
    response = quoted([name_of(formula.response)])
    whole = f"the variation in {response}" + " that the fixed terms leave" * bool(formula.terms)
    parts = listing(
        f"{share(part)} {'' if n else 'lies '}between levels of {quoted([each.names.group])}"
        for n, (each, part) in enumerate(zip(account.groups, shares.of_groups, strict=True))
    )
    name = "ICC =" if voice.style == "apa" else "an intraclass correlation of"
    total = " in all" * (len(account.groups) > 1)
    return f"Of {whole}, {parts} ({name} {bounded(voice, shares.icc)}{total})."
