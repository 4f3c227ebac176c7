"""Score the submodels of a linear model from cross-products, without reading the rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from leanfit.design import Design, Frame
from leanfit.kernels.scores import Score, gaussian_log_lik
from leanfit.kernels.sweep import Sweeps
from leanfit.models.reduced import SWEEPABLE_INFLATION, Reduced
from leanfit.models.scoring import LeastSquares, OneByOne, Scorer
from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers, quiet
from leanfit.numerics.blocks import centred

if TYPE_CHECKING:
    from leanfit.models.fit import Fit
    from leanfit.models.linear import LinearFit


class Moments(NamedTuple):
    """What sweeping needs, with a first axis for the samples."""

    products: Floats  # of the predictors and the response, each at unit length
    is_live: Bools  # a column that adds nothing to any model is made independent of the others
    n: Ints
    null_deviance: Floats
    log_weights: Floats
    is_sweepable: Bools


def moments_of(samples: Sequence[Reduced]) -> Moments:
    """From each sample's triangle."""
    everything = np.ones(len(samples[0].design.codings), dtype=bool)
    return Moments(
        np.array([sample.correlations for sample in samples]),
        np.array([sample.is_live for sample in samples]),
        np.array([sample.triangle.n_rows for sample in samples]),
        np.array([sample.null_deviance for sample in samples]),
        np.array([sample.log_weights for sample in samples]),
        np.array([sample.is_sweepable(everything) for sample in samples]),
    )


@quiet
def resampled_moments(frame: Frame, samples: Ints) -> Moments:
    """From the rows themselves, for many equally large samples of a small frame."""
    block, shift = centred(frame, slice(0, frame.n_rows))
    weights, has_intercept = block.weights, frame.design.formula.intercept
    rows = (block.columns() + (0.0 if has_intercept else shift[:, None])).T.copy()
    if weights is not None:
        rows *= np.sqrt(weights)[:, None]
    products = np.array([part.T @ part for part in map(rows.__getitem__, samples)])
    raw = np.einsum("sii->si", products)[:, 1:].copy()
    if has_intercept:
        products -= products[:, :, :1] * (products[:, :1] / products[:, :1, :1])
    products = products[:, 1:, 1:]
    squares = np.einsum("sii->si", products).copy()
    lengths = np.sqrt(np.where(raw > 0, squares, np.inf))
    products = products / (lengths[:, :, None] * lengths[:, None, :])
    products[~np.isfinite(products)] = 0.0
    np.einsum("sii->si", products)[:] = 1.0
    # A ridge lets a singular sample show itself, where it would stop the whole stack.
    inverses = np.linalg.inv(products + 1e-11 * np.eye(products.shape[1]))
    inflation = np.abs(np.einsum("sii->si", inverses)) * np.where(raw > 0, raw / np.abs(squares), 1)
    return Moments(
        products,
        raw[:, :-1] > 0,
        np.full(len(samples), samples.shape[1]),
        squares[:, -1],
        np.zeros(len(samples)) if weights is None else np.log(weights)[samples].sum(axis=1),
        (inflation <= SWEEPABLE_INFLATION).all(axis=1) & (squares[:, -1] > 0),
    )


class Projecting(OneByOne):
    """For wide or aliased models. One projection scores all the entries of a single column."""

    def around(self, included: Bools, wanted: Bools) -> Score:
        codings = self.design.codings
        starts = np.array([coding.start for coding in codings], dtype=np.intp)
        is_single = np.array([coding.stop == coding.start + 1 for coding in codings], dtype=bool)
        is_entry = wanted & ~included & is_single
        entries = {}
        for sample in np.flatnonzero(is_entry.any(axis=1)).tolist():
            reduced = cast("LinearFit", self.fit(sample)).reduced
            rss = reduced.rss_with_each_column(np.flatnonzero(included[sample]).tolist())[starts]
            is_entry[sample] &= ~np.isnan(rss)
            entries[sample] = rss[is_entry[sample]]
        scores = super().around(included, wanted & ~is_entry)
        for sample, rss in entries.items():
            terms = np.flatnonzero(is_entry[sample])
            found = self.fit(sample).score_at(scores.rank[sample, -1] + 1, rss)
            scores.rank[sample, terms] = found.rank
            scores.deviance[sample, terms] = found.deviance
            scores.log_lik[sample, terms] = found.log_lik
        return scores


class LinearScorer(Scorer):
    """Sweeps the samples that are well conditioned, and leaves the others to `Projecting`."""

    def __init__(
        self,
        design: Design,
        moments: Moments,
        fit_of: Callable[[int], "Fit"],
        first: Reduced | None = None,
    ) -> None:
        super().__init__(design, len(moments.n), fit_of)
        n_terms, owners = len(design.codings), design.owners[1:]
        self._moments, self._first = moments, first
        self._hard = hard = np.flatnonzero(~moments.is_sweepable)
        self._exact = Projecting(design, len(hard), lambda sample: self.fit(hard[sample]))
        products = moments.products.copy()
        products[hard] = np.eye(len(owners) + 1)
        self._sweeps = Sweeps(products, owners, n_terms)
        self._widths = moments.is_live.astype(float) @ (owners[:, None] == np.arange(n_terms))
        n, null_deviance = moments.n[:, None], moments.null_deviance[:, None]
        self._blank = Score(0, 0.0, 0.0, n, null_deviance, design.formula.intercept)

    @quiet
    def around(self, included: Bools, wanted: Bools) -> Score:
        blank, hard = self._blank, self._hard
        if len(hard) == self.n_samples:
            return self._exact.around(included, wanted)
        rss = self._sweeps.rss(included) * blank.null_deviance
        inside = self._widths * included
        rank: Numbers = np.empty_like(rss)
        rank[:] = inside.sum(axis=1, keepdims=True) + blank.intercept
        rank[:, :-1] += self._widths - 2 * inside
        log_lik = gaussian_log_lik(rss, blank.n, self._moments.log_weights[:, None])
        if len(hard):
            exact = self._exact.around(included[hard], wanted[hard])
            rank[hard], rss[hard], log_lik[hard] = exact.rank, exact.deviance, exact.log_lik
        return replace(blank, rank=rank, deviance=rss, log_lik=log_lik)

    def signs(self, included: Bools) -> Floats:
        signs = np.zeros((self.n_samples, self.design.width - 1))
        signs[:, 1:] = np.sign(self._sweeps.coefficients(included))
        if len(hard := self._hard):
            signs[hard] = self._exact.signs(included[hard])
        return signs

    def least_squares(self, included: Bools) -> LeastSquares | None:
        moments = self._moments
        if not (moments.is_sweepable[0] or (self._first and self._first.is_sweepable(included))):
            return None
        columns = np.flatnonzero(np.append(moments.is_live[0], True))
        starts = np.append(0, np.cumsum(self._widths[0])).astype(np.intp)
        products = np.ascontiguousarray(moments.products[0][np.ix_(columns, columns)])
        return LeastSquares(products, starts, float(moments.null_deviance[0]))
