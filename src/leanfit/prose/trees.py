"""The summary and the explanation of a tree."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from leanfit.design import Frame
from leanfit.display import (
    Block,
    Bullets,
    Code,
    Facts,
    Grid,
    Heading,
    Paragraph,
    counts,
    labels,
    number,
    numbers,
    percent,
    percents,
    remarks,
)
from leanfit.errors import counted, listing, quoted
from leanfit.numerics.arrays import Floats
from leanfit.numerics.trees.growing import Branch, Limits
from leanfit.prose.model import rows_used
from leanfit.prose.overall import share
from leanfit.prose.reading.variables import name_of
from leanfit.prose.rules import Rules, conditions_of
from leanfit.prose.styles import figure, sentences
from leanfit.prose.voice import Voice

LIMIT = (
    "A tree is unstable: a slightly different sample can give other splits that predict as well. "
    "Its cuts were picked to fit these rows, so they are not true thresholds, and they have "
    "no tests."
)
_MOST_LISTED, _MOST_TOLD, _MOST_RANKED = 60, 6, 3


class Account(NamedTuple):
    frame: Frame
    rules: Rules
    classes: Sequence[str]
    accuracy: Mapping[str, float]
    cp: float
    is_validated: bool

    @property
    def response(self) -> str:
        return quoted([name_of(self.frame.design.formula.response)])


def no_split_note(n_rows: int, limits: Limits, cp: float | None) -> str:
    if n_rows < (needed := max(limits.min_split, 2 * limits.min_leaf)):
        return (
            f"The tree has no split, as one needs {needed:,} rows and there are {n_rows:,}. "
            "Lower `min_split`, or use a model with a formula."
        )
    why = "holds up on held-out rows" if cp is None else f"gains enough at `cp={cp:g}`"
    return f"The tree has no split, as none {why}. It predicts the same for every row."


def summary(account: Account) -> list[Block]:
    accuracy = account.accuracy
    facts = {"Leaves": f"{len(account.rules.paths):,}", "cp": number(account.cp, 3)}
    facts["cp"] += ", by cross-validation" * account.is_validated
    if account.classes:
        facts["Wrongly classed"] = percent(accuracy["error_rate"])
    else:
        facts |= {"RMSE": number(accuracy["rmse"]), "R²": percent(accuracy["r_squared"], 2)}
    return [
        Heading("Classification tree" if account.classes else "Regression tree", 1),
        Code(str(account.frame.design.formula)),
        Paragraph(rows_used(account.frame)),
        _leaf_grid(account),
        Facts({name: value for name, value in facts.items() if value}),
    ]


def headline(account: Account, voice: Voice) -> list[Block]:
    rules, accuracy = account.rules, account.accuracy
    if not rules.root.children:
        return [Paragraph(f"The tree finds no split that helps to predict {account.response}.")]
    sides = [
        f"{_outcome(account, child, voice)} where {rules.text(condition, '`')}"
        for child, condition in zip(rules.root.children, conditions_of(rules.root), strict=True)
    ]
    first = f"The main divide: {account.response} {sides[0]}, and {sides[1]}."
    tree = f"With {len(rules.paths):,} leaves, the tree"
    if not account.classes:
        fit = f"{tree} accounts for {share(accuracy['r_squared'])} of the variation in these rows."
        return [Paragraph(sentences(first, fit))]
    right, guessed = (share(1 - accuracy[name]) for name in ("error_rate", "baseline_error"))
    fit = f"{tree} classes {right} of these rows rightly, where the commonest class has {guessed}."
    return [Paragraph(sentences(first, fit))]


def explanation(
    account: Account, names: Sequence[str], importances: Floats, voice: Voice
) -> list[Block]:
    blocks, leaves = headline(account, voice), account.rules.root.leaves
    if len(leaves) == 1:
        return blocks
    ranked = [
        f"{quoted([name])} ({percent(size / importances.sum(), 0)})"
        for name, size in zip(names[:_MOST_RANKED], importances, strict=False)
        if size > 0
    ]
    if len(ranked) > 1:
        lead = "By importance, which counts splits that a variable could stand in for,"
        blocks.append(Paragraph(f"{lead} the leaders are {listing(ranked)}."))
    pairs = zip(leaves, account.rules.of_leaves("`"), strict=True)
    largest = sorted(pairs, key=lambda pair: -pair[0].n_rows)[:_MOST_TOLD]
    items = [
        f"Where {rule}, {account.response} {_outcome(account, leaf, voice)} "
        f"({counted(leaf.n_rows, 'row')})."
        for leaf, rule in largest
    ]
    lead = "The leaves, largest first:" if len(leaves) <= _MOST_TOLD else "The largest leaves:"
    return [*blocks, Paragraph(lead), Bullets(items), Paragraph(rows_used(account.frame))]


def _outcome(account: Account, node: Branch, voice: Voice) -> str:
    if not account.classes:
        return f"average{'d' if voice.style == 'apa' else 's'} {figure(voice, node.value)}"
    name, verb = quoted([account.classes[int(node.value)]]), "was" if voice.style == "apa" else "is"
    return f"{verb} {name} in {percent(node.shares.max(), 0)} of rows"


def _leaf_grid(account: Account) -> Grid:
    every = account.rules.root.leaves
    leaves = every[:_MOST_LISTED]
    fields = [
        labels("Leaf", range(1, len(leaves) + 1)),
        counts("Rows", [leaf.n_rows for leaf in leaves]),
    ]
    if account.classes:
        fields.append(labels("Class", [account.classes[int(leaf.value)] for leaf in leaves]))
        fields.append(percents("Share", [leaf.shares.max() for leaf in leaves], 0))
    else:
        fields.append(numbers("Mean", [leaf.value for leaf in leaves]))
    fields.append(remarks("Rule", account.rules.of_leaves("`")[:_MOST_LISTED]))
    rest = f"The first {len(leaves)} of {len(every):,}. `tidy()` has them all."
    return Grid(fields, "Rules", rest * (len(every) > len(leaves)))
