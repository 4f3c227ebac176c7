"""The result of comparing every pair of levels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.diagnostics.finding import Finding
from leanfit.display import (
    Block,
    Grid,
    Heading,
    Note,
    Paragraph,
    Picture,
    labels,
    numbers,
    p_values,
)
from leanfit.errors import LeanfitError, listing
from leanfit.inference.pair_words import PairWords
from leanfit.inference.study import Study, cause_sentence, search_caveat
from leanfit.kernels.letters import letter_groups
from leanfit.kernels.studentized_range import range_critical, range_upper
from leanfit.numerics.arrays import Floats, Ints, Numbers, quiet
from leanfit.prose.effect_sizes import level_text
from leanfit.prose.styles import sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable, TableKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LEVELS = 3_000
_MOST_SHOWN = 45  # all the pairs of ten levels
_LETTER_KEY = "Levels that share a letter were not found to differ."


def pairs(count: int) -> tuple[Ints, Ints]:
    """The earlier and the later level of each pair, in the order B-A, C-A, C-B."""
    if count > _MOST_LEVELS:
        raise LeanfitError(
            f"{count:,} levels make {count * (count - 1) // 2:,} pairs, and the limit is "
            f"{_MOST_LEVELS:,} levels. Pick the levels of interest with `subset`."
        )
    first, second = np.nonzero(np.arange(count)[:, None] < np.arange(count))
    return first, second


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment. A missing p-value stays missing, and is not counted."""
    p = np.asarray(p, dtype=float)
    order = p.argsort()[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


@quiet
def range_columns(
    estimate: Floats, std_error: Floats, k: int, df: Numbers, alpha: float
) -> dict[str, Floats]:
    """Tests and intervals that hold together for all the differences among `k` means."""
    std_error = np.where(std_error > 0, std_error, np.nan)
    statistic, margin = estimate / std_error, range_critical(alpha, k, df) / 2**0.5 * std_error
    return {
        "estimate": estimate,
        "std_error": std_error,
        "df": np.full(len(estimate), df, dtype=float),
        "conf_low": estimate - margin,
        "conf_high": estimate + margin,
        "statistic": statistic,
        "p_value": range_upper(np.abs(statistic) * 2**0.5, k, df),
    }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Pairwise(Checkable):
    """Each level against each earlier one, with p-values that allow for the number of pairs."""

    title: str
    kind: TableKind
    subject: str  # what is compared, such as "mean `yield`"
    levels: tuple[str, ...]
    centres: Floats
    columns: Mapping[str, Floats]
    alpha: float
    study: Study
    # What the comparisons rest on, or a way to work that out when its checks are asked for.
    basis: Checkable | Callable[[], Checkable]
    factor: str = ""
    causes: tuple[str, ...] | None = None  # the columns behind the levels, if not all the study's
    chosen_by: str = ""
    notes: tuple[str, ...] = ()
    symbol: str = "t"
    remark: str = ""  # a sentence on how the comparisons were made
    alternative: str = "two-sided"
    null_value: float = 0.0  # 1 where the estimates are ratios

    @property
    def table_kind(self) -> TableKind:
        return self.kind

    @cached_property
    def contrasts(self) -> list[str]:
        """The name of each pair. Spaces keep it readable where a level has a hyphen."""
        link = " - " if any("-" in level for level in self.levels) else "-"
        link, levels = " / " if self.null_value else link, self.levels
        return [f"{later}{link}{one}" for n, one in enumerate(levels, 1) for later in levels[n:]]

    def tidy(self) -> NativeTable:
        """A row for each pair: `contrast estimate conf_low conf_high statistic p_value`."""
        return self._table({"contrast": self.contrasts, **self.columns})

    def glance(self) -> NativeTable:
        """One row: the method, and how many pairs differ."""
        return self._row(
            test=self.title,
            n_levels=len(self.levels),
            n_pairs=len(self._p),
            n_different=len(self._different),
            alpha=self.alpha,
        )

    def letters(self) -> NativeTable:
        """`level estimate letters`, highest first. Levels that share no letter differ."""
        names, centres, letters = self._lettered
        return self._table({"level": names, "estimate": centres, "letters": letters})

    def write_up(self) -> str:
        """Sentences to paste into a report."""
        return self._words(Voice("apa")).account().replace("`", "")

    def as_ratios(self, subject: str) -> "Pairwise":
        """Differences of logs, as ratios on the original scale."""
        ratios = {
            name: np.exp(self.columns[name]) for name in ("estimate", "conf_low", "conf_high")
        }
        kept = {name: values for name, values in self.columns.items() if name != "std_error"}
        return replace(
            self,
            subject=subject,
            centres=np.exp(self.centres),
            columns=kept | ratios,
            null_value=1.0,
        )

    def findings(self, order: Any = None) -> list[Finding]:
        return self._basis.findings(order)

    def check_pictures(self) -> list[Picture]:
        return self._basis.check_pictures()

    def blocks(self) -> list[Block]:
        heading = Heading(self.title[0].upper() + self.title[1:], 1)
        grids = [self._pair_grid(), *([self._letter_grid()] if self._has_letters else [])]
        basis = f"Each pair is compared on the {self.subject}."
        gaps = f"Left out for missing values: {lost:,}." if (lost := self.study.n_missing) else ""
        return [heading, Paragraph(sentences(basis, self._method(), gaps)), *grids]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        if self.chosen_by:
            return [Paragraph(search_caveat(voice, self.chosen_by))]
        is_claimed = len(self._different) if voice.tests else not np.isnan(self._p).all()
        # A level of an interaction is a cause only if every one of its factors was assigned.
        named = self.study.named(voice).variables if self.causes is None else self.causes
        is_causal = is_claimed and set(named) <= set(voice.randomised)
        cause = cause_sentence(voice, named if is_causal else ())
        return [Paragraph(sentences(self._words(voice).headline(), cause))]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        if self.chosen_by:
            return self.headline(voice)
        return [*self.headline(voice), *self.pair_blocks(voice), *map(Note, self.notes)]

    def pair_blocks(self, voice: Voice) -> list[Block]:
        """What follows the headline: the pairs, and how they were compared."""
        method = self._method(voice)
        return [*self._words(voice).details(), *([Paragraph(method)] if method else [])]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return self.study.limits(voice)

    def pictures(self) -> list[Picture]:
        measure = "ratio" if self.null_value else "difference"
        shown = f"The {measure} and interval" if self._has_intervals else "The adjusted p-value"
        alt = f"{shown} for each pair of levels. {self._words(PLAIN).headline()}"
        caption = f"{shown} for each pair. A solid point marks a pair that was found to differ."
        caption = sentences(caption, _LETTER_KEY * self._has_letters)
        return [Picture(self.plot(), alt.replace("`", ""), caption)]

    def plot(self) -> "Figure":
        """The interval of each difference, or its p-value if it has none, and the letter groups."""
        from leanfit.charts.comparisons import intervals
        from leanfit.charts.means import lettered, p_value_dots
        from leanfit.charts.style import label, panels

        rows, subject = self._shown, self.subject.replace("`", "")
        names = [self.contrasts[row] for row in rows]
        figure, grid = panels(1 + self._has_letters, rows_of_text=len(rows))
        if self._has_intervals:
            ends = (self.columns[name][rows] for name in ("estimate", "conf_low", "conf_high"))
            estimate, low, high = ends
            measure = "Ratio of" if self.null_value else "Difference in"
            intervals(grid[0], names, estimate, low, high, f"{measure} {subject}", self.null_value)
        else:
            p_value_dots(grid[0], names, self._p[rows], self.alpha, "Adjusted p-value")
        label(grid[0], title=self._selection)
        if self._has_letters:
            levels, centres, letters = self._highest
            lettered(grid[1], levels, centres, letters, subject[0].upper() + subject[1:])
        return figure

    @property
    def _p(self) -> Floats:
        return self.columns["p_value"]

    @property
    def _has_intervals(self) -> bool:
        return "conf_low" in self.columns and not np.isnan(self.columns["conf_low"]).all()

    @property
    def _has_letters(self) -> bool:
        """One-tailed tests cannot group levels: a pair may be far apart the other way."""
        return self.alternative == "two-sided" and not np.isnan(self._p).all()

    @property
    def _different(self) -> Ints:
        rows = np.flatnonzero(self._p <= self.alpha)
        return rows[self._p[rows].argsort(kind="stable")]

    @property
    def _shown(self) -> Ints:
        return np.sort(self._p.argsort(kind="stable")[:_MOST_SHOWN])

    @property
    def _selection(self) -> str:
        count = len(self._p)
        return f"The {_MOST_SHOWN} clearest of {count:,} pairs" if count > _MOST_SHOWN else ""

    @cached_property
    def _lettered(self) -> tuple[list[str], Floats, list[str]]:
        if self.alternative != "two-sided":
            raise LeanfitError('Letter groups need `alternative="two-sided"`.')
        count, order = len(self.levels), (-self.centres).argsort(kind="stable")
        differs, is_tested = np.zeros((2, count, count), dtype=bool)
        differs[pairs(count)], is_tested[pairs(count)] = self._p <= self.alpha, ~np.isnan(self._p)
        tested = order[(is_tested | is_tested.T).sum(axis=0)[order] > 0]
        found = letter_groups(~(differs | differs.T)[np.ix_(tested, tested)])
        letters = dict(zip(tested.tolist(), found, strict=True))
        names = [self.levels[n] for n in order]
        return names, self.centres[order], [letters.get(n, "") for n in order.tolist()]

    @property
    def _highest(self) -> tuple[list[str], Floats, list[str]]:
        names, centres, letters = self._lettered
        return names[:_MOST_SHOWN], centres[:_MOST_SHOWN], letters[:_MOST_SHOWN]

    @cached_property
    def _basis(self) -> Checkable:
        return self.basis if isinstance(self.basis, Checkable) else self.basis()

    def _method(self, voice: Voice = PLAIN) -> str:
        said, count = [self.remark], len(self._p)
        if voice.tests and self.alternative != "two-sided":
            side = "lower" if self.alternative == "less" else "higher"
            said.append(f"The alternative is that the later level of a pair is {side}.")
        figures = ["p-values"] * voice.tests + ["intervals"] * self._has_intervals
        if count > 1 and figures:
            said.append(f"The {listing(figures)} allow for making {count:,} comparisons.")
        return sentences(*said)

    def _words(self, voice: Voice) -> PairWords:
        return PairWords(
            voice,
            self.title,
            self.subject,
            [level_text(self.factor, name) for name in self.levels],
            pairs(len(self.levels)),
            self.columns,
            self.alpha,
            self.symbol,
            bool(self.null_value),
        )

    def _pair_grid(self) -> Grid:
        rows, level = self._shown, f"{100 * (1 - self.alpha):g}%"
        headers = {"estimate": "Ratio" if self.null_value else "Difference"}
        if self._has_intervals:
            headers |= {"conf_low": f"{level} low", "conf_high": f"{level} high"}
        fields = [
            labels("Contrast", [self.contrasts[row] for row in rows]),
            *(numbers(header, self.columns[name][rows]) for name, header in headers.items()),
            numbers(self.symbol, self.columns["statistic"][rows], decimals=2),
            p_values("Adjusted p", self._p[rows]),
        ]
        return Grid(fields, footnote=self._selection and f"{self._selection}. `tidy()` has all.")

    def _letter_grid(self) -> Grid:
        names, centres, letters = self._highest
        hidden = len(self.levels) - len(names)
        header = (self.subject[0].upper() + self.subject[1:]).replace("`", "")
        fields = [labels("Level", names), numbers(header, centres), labels("Letters", letters)]
        rest = f" `letters()` has {hidden:,} more." if hidden else ""
        return Grid(fields, footnote=_LETTER_KEY + rest)
