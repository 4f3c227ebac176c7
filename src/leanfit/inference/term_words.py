"""Sentences about a table of tests, with a row for each term or model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leanfit.design import Design
from leanfit.display import Block, Bullets, Paragraph
from leanfit.errors import counted, listing, quoted
from leanfit.formula import Term
from leanfit.formula.syntax import Node
from leanfit.inference.study import cause_sentence, columns_of
from leanfit.kernels.effect_limits import share_limits
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import capital, joined, sentences, statistic_text
from leanfit.prose.voice import Voice

NO_PROOF = "A lack of evidence does not show that there is no effect."
_MOST_TOLD, _MOST_IN_HEADLINE = 15, 4


class Subject(NamedTuple):
    """The names that sentences have for what one row tests."""

    name: str  # "`a:b`"
    effect: str  # "the interaction of `a` and `b`"
    null: str
    claim: str  # follows "there is evidence that"
    columns: tuple[str, ...] = ()  # those behind the term
    response: str = ""  # how the claim opens, which a later claim in the sentence can call "it"


class Row(NamedTuple):
    subject: Subject
    symbol: str
    statistic: float
    dfs: tuple[float, ...]
    p_value: float
    share: float  # of the misfit that would be left without it
    is_variance: bool = True  # and not deviance
    is_corrected: bool = False

    def size(self, alpha: float) -> Measure:
        if not self.is_variance:
            return Measure("", self.share)
        df, df_residual = self.dfs
        return Measure(
            "partial eta²", self.share, *share_limits(self.share, df, df_residual, alpha / 2)
        )

    def figures(self, voice: Voice, alpha: float) -> str:
        test = statistic_text(voice, self.symbol, self.statistic, self.dfs, self.p_value)
        is_sized = voice.style == "apa" and self.is_variance
        return joined(
            test,
            "Greenhouse-Geisser corrected" * self.is_corrected,
            self.size(alpha).text(voice, 1 - alpha) if is_sized else "",
        )


def nested_part(design: Design, term: Term) -> list[Node]:
    """The variables of an interaction that first appear in it, beside others that do not."""
    inner = {label for t in design.formula.terms if t.key < term.key for label in t.key}
    return [node for node in term.variables if node.label not in inner] if inner else []


def term_subject(design: Design, term: Term, is_mean: bool = True) -> Subject:
    """How to speak of one of a design's terms."""
    name, columns = quoted([term]), columns_of(term.variables)
    response, nested = quoted([design.formula.response]), nested_part(design, term)
    if not nested and len(term.key) > 1 and any(t.key < term.key for t in design.formula.terms):
        names = quoted(term.variables)
        effect = f"the interaction of {names}"
        return Subject(name, effect, f"{names} do not interact", f"{names} interact", columns)
    own = nested or list(term.variables)
    outer = [node for node in term.variables if node not in own]
    what = quoted([Term(own)]) + (f" within {quoted([Term(outer)])}" if outer else "")
    response = f"the mean of {response}" if is_mean else response
    null, claim = f"does not vary with {what}", f"varies with {what}"
    if all(node.label in design.levels for node in own):
        is_two = len(own) == 1 and len(design.levels[own[0].label]) == 2
        null = f"is the same at {'both' if is_two else 'all'} levels of {what}"
        claim = f"differs {'between' if is_two else 'among'} the levels of {what}"
    is_main = any(term.key < other.key for other in design.formula.terms) and len(term.key) == 1
    effect = f"the {'main ' * is_main}effect of {what}"
    return Subject(name, effect, f"{response} {null}", f"{response} {claim}", columns, response)


def conclusion(voice: Voice, rows: Sequence[Row], alpha: float, figures: bool = False) -> list[str]:
    """What the tests found and did not find, in a sentence each."""
    said = []
    for is_found, strength, last in ((True, "evidence", "and"), (False, "no clear evidence", "or")):
        claims, opened = [], ""
        for row in (row for row in rows if (row.p_value <= alpha) == is_found):
            claim, response = row.subject.claim, row.subject.response
            if response and response == opened:
                claim = f"it{claim.removeprefix(response)}"
            opened = response
            claims.append(f"that {claim}" + (f" ({row.figures(voice, alpha)})" if figures else ""))
        if claims:
            said.append(f"There is {strength} {listing(claims, last, len(claims))}.")
    return said


def row_headline(voice: Voice, rows: Sequence[Row], alpha: float) -> str:
    if not rows:
        return "Nothing could be tested." if voice.tests else "No effect could be measured."
    if not voice.tests:
        told = [_largest_share(voice, rows, alpha)]
    elif len(rows) == 1:
        told = [_test(voice, rows[0], alpha)]
    elif voice.style == "plain" and len(rows) <= _MOST_IN_HEADLINE:
        told = conclusion(voice, rows, alpha)
    else:
        told = [_tally(voice, rows, alpha)]
    is_found = any(row.p_value <= alpha for row in rows) and not np.isnan(rows[0].share)
    size = _largest_share(voice, rows, alpha) if voice.style == "plain" and is_found else ""
    return sentences(*told, _cause(voice, rows, alpha), size)


def row_blocks(voice: Voice, rows: Sequence[Row], alpha: float) -> list[Block]:
    """What follows the headline: each row's test, and its size."""
    kept = {id(row) for row in _largest(rows)[:_MOST_TOLD]}
    told = [row for row in rows if id(row) in kept]
    hidden = len(rows) - len(told)
    rest = f"`tidy()` has {counted(hidden, 'smaller effect')} as well." if hidden else ""
    is_open = voice.style == "plain" and any(row.p_value > alpha for row in rows)
    blocks: list[Block] = []
    is_sized = bool(told) and not np.isnan(told[0].share)
    if len(told) == 1 and is_open and is_sized:
        blocks.append(Paragraph(_largest_share(voice, told, alpha)))
    elif len(told) > 1 and voice.style == "apa":
        blocks.append(Paragraph(sentences(*(_test(voice, row, alpha) for row in told))))
    elif len(told) > 1 and (voice.tests or is_sized):
        lead = f"Each share is of the {_whole(told[0])} that would otherwise be left unexplained."
        blocks += [Paragraph(lead)] if is_sized else []
        blocks.append(Bullets([_item(voice, row, alpha) for row in told]))
    closing = sentences(rest, NO_PROOF * is_open)
    return [*blocks, Paragraph(closing)] if closing else blocks


def question_in(voice: Voice, question: str) -> str:
    """What each row of a table does, for a style that measures and does not test."""
    return (
        question
        if voice.tests
        else question.replace(" tested ", " measured ").replace(" tests ", " measures ")
    )


def many_tests(voice: Voice, count: int, alpha: float) -> str:
    """A limit of a long table."""
    if not voice.tests or count <= _MOST_IN_HEADLINE:
        return ""
    return (
        f"Each of the {count:,} tests is made at the {100 * alpha:g}% level, with no allowance for "
        "their number, so a result near that level may be chance."
    )


def _test(voice: Voice, row: Row, alpha: float) -> str:
    if voice.style != "apa":
        return conclusion(voice, [row], alpha, figures=True)[0]
    outcome = "significant" if row.p_value <= alpha else "not significant"
    return f"{capital(row.subject.effect)} was {outcome}, {row.figures(voice, alpha)}."


def _tally(voice: Voice, rows: Sequence[Row], alpha: float) -> str:
    found = _largest([row for row in rows if row.p_value <= alpha])
    is_apa, tests = voice.style == "apa", f"the {len(rows):,} tests"
    if not found:
        return f"None of {tests} {'was significant' if is_apa else 'shows a clear effect'}."
    is_one = len(found) == 1
    verb = "shows a clear effect" if is_one else "show clear effects"
    verb = f"{'was' if is_one else 'were'} significant" if is_apa else verb
    names = listing((row.subject.name for row in found), most=_MOST_IN_HEADLINE + 2)
    count = ("both" if len(rows) == 2 else "all") if len(found) == len(rows) else f"{len(found):,}"
    return f"Of {tests}, {count} {verb}: {names}."


def _item(voice: Voice, row: Row, alpha: float) -> str:
    share = "" if np.isnan(row.share) else row.size(alpha).share_of(voice, "", 1 - alpha)
    parts = [share and f"accounts for {share}", row.figures(voice, alpha) if voice.tests else ""]
    return f"{row.subject.name}{' ' if share else ': '}{'; '.join(filter(None, parts))}."


def _largest_share(voice: Voice, rows: Sequence[Row], alpha: float) -> str:
    if np.isnan((row := _largest(rows)[0]).share):
        return (
            "This table holds no size of effect for such a model. "
            "The fit's own `explain()` has its estimates and their intervals."
        )
    whole = f"the {_whole(row)} that would otherwise be left unexplained"
    share = row.size(alpha).share_of(voice, whole, 1 - alpha)
    name = row.subject.name
    if len(rows) == 1:
        return f"{capital(name)} accounts for {share}."
    return f"The largest effect is that of {name}, which accounts for {share}."


def _whole(row: Row) -> str:
    return "variation" if row.is_variance else "deviance"


def _largest(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-np.nan_to_num(row.share), row.p_value))


def _cause(voice: Voice, rows: Sequence[Row], alpha: float) -> str:
    """Only of the terms that the headline credits, and whose every variable was assigned."""
    credited = [row for row in rows if row.p_value <= alpha] if voice.tests else _largest(rows)[:1]
    causal = [row for row in credited if set(row.subject.columns) <= set(voice.randomised)]
    names = list(dict.fromkeys(name for row in causal for name in row.subject.columns))
    if not names or len(causal) == len(credited):
        return cause_sentence(voice, names)
    terms = listing(row.subject.name for row in causal)
    return f"Random assignment makes this evidence of cause and effect for {terms} only."
