"""The summary and the explanation of a curve with random parameters."""

from leanfit.display import Block, Facts, Paragraph
from leanfit.errors import quoted
from leanfit.kernels.group_effects import GroupEffects
from leanfit.kernels.scores import Score
from leanfit.prose import curves
from leanfit.prose.curves import NO_CONCLUSION, Account
from leanfit.prose.mixed import component_grid, spread_words, within_words
from leanfit.prose.model import rows_used
from leanfit.prose.styles import sentences
from leanfit.prose.voice import Voice

_TRY = "Try fewer parameters in `random`, `correlated=False`, or other starting values."
NOT_CONVERGED = f"The fit did not converge, so its estimates are only where it stopped. {_TRY}"
UNDETERMINED = f"The data cannot tell the effects of the random parameters apart. {_TRY}"


def summary(account: Account, groups: GroupEffects, sigma: float, score: Score) -> list[Block]:
    facts = {"Log-likelihood": score.log_lik, "AIC": score.aic, "BIC": score.bic}
    return [
        *curves.opening(account, "Nonlinear mixed model, by maximum likelihood"),
        curves.parameter_grid(account.table, "Parameters of a typical group"),
        component_grid([groups], sigma),
        *[Facts({name: f"{value:.2f}" for name, value in facts.items()})] * account.has_converged,
    ]


def explanation(account: Account, groups: GroupEffects, sigma: float, voice: Voice) -> list[Block]:
    if not account.has_converged:
        return [Paragraph(NO_CONCLUSION)]
    names = groups.names
    levels = f"{len(names.levels):,} levels of {quoted([names.group])}"
    lead = f"Each of the {levels} has its own {quoted(names.effects)}. For a typical one:"
    if voice.style == "apa":
        lead = (
            "A nonlinear mixed model was fitted by maximum likelihood, with random effects on "
            f"{quoted(names.effects)} for {levels}. The fixed part was:"
        )
    return [
        Paragraph(lead),
        curves.equation(account),
        *curves.parameter_blocks(account, voice),
        Paragraph(_spread(account, groups, voice)),
        Paragraph(sentences(within_words(account.frame, sigma, voice), rows_used(account.frame))),
    ]


def headline(account: Account, groups: GroupEffects, voice: Voice) -> list[Block]:
    if not account.has_converged:
        return [Paragraph(NO_CONCLUSION)]
    return [Paragraph(sentences(curves.overview(account, voice), _spread(account, groups, voice)))]


def singular_note(groups: GroupEffects) -> str:
    if still := [name for name, sd in zip(groups.names.effects, groups.sd, strict=True) if not sd]:
        return (
            f"The fit is singular: the variance of {quoted(still)} is estimated as zero. The curve "
            "is the same if that is left out of `random`."
        )
    return (
        f"The fit is singular: the effects on {quoted(groups.names.effects)} are tied together. "
        "Try fewer parameters in `random`, or `correlated=False`."
    )


def _spread(account: Account, groups: GroupEffects, voice: Voice) -> str:
    fixed = dict(zip(account.table.names, account.table.estimate, strict=True))
    return spread_words(groups, fixed, voice, "{}")
