"""The deviance with the fixed effects and the error variance profiled out, and its gradient.

The parameters are the entries of a symmetric S for each grouping, where S² is the covariance of
its effects over the error variance. Any S gives a valid covariance, so the search has no bounds,
and a variance of zero is an ordinary stationary point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.mixed.groups import level_sums, slices
from leanfit.numerics.mixed.links import paired
from leanfit.numerics.mixed.products import Products
from leanfit.numerics.mixed.tiers import Integrated, integrate
from leanfit.numerics.triangle import inverse


class Shape(NamedTuple):
    """A grouping without its rows."""

    n_levels: int
    sizes: tuple[int, ...]

    @property
    def width(self) -> int:
        return sum(self.sizes)

    def places(self) -> Ints:
        """Which parameter each entry of S is, or -1 where it is always zero."""
        places, count = np.full((self.width, self.width), -1), 0
        for run in slices(self.sizes):
            for row in range(run.start, run.stop):
                for column in range(run.start, row + 1):
                    places[row, column] = places[column, row] = count
                    count += 1
        return places


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Everything about groupings is in the order of `products.order`."""

    products: Products
    shapes: Sequence[Shape]
    n_rows: int
    is_restricted: bool

    @cached_property
    def crossed(self) -> list[slice]:
        """Where each grouping that is not a tier stands in the core."""
        return slices([s.width * s.n_levels for s in self.shapes[len(self.products.tiers) :]])

    @cached_property
    def n_crossed(self) -> int:
        return self.crossed[-1].stop if self.crossed else 0

    @cached_property
    def df(self) -> int:
        """What the error's sum of squares is divided by."""
        rank = len(self.products.core) - self.n_crossed - 1
        return self.n_rows - rank * self.is_restricted

    @cached_property
    def _entries(self) -> tuple[Floats, list[slice]]:
        """The map from the parameters to the entries of every S, and each S's share of those."""
        places, count = [], 0
        for shape in self.shapes:
            own = shape.places().ravel()
            places.append(np.where(own < 0, -1, own + count))
            count += own.max() + 1
        spread = np.concatenate(places)[:, None] == np.arange(count)
        return spread.astype(float), slices([len(each) for each in places])

    def roots(self, parameters: Floats) -> list[Floats]:
        entries, runs = self._entries[0] @ parameters, self._entries[1]
        return [entries[at].reshape(s.width, -1) for at, s in zip(runs, self.shapes, strict=True)]

    def summed(self, matrices: Sequence[Floats]) -> Floats:
        """For each parameter, the sum of the entries in its places."""
        return np.concatenate([each.ravel() for each in matrices]) @ self._entries[0]

    def parameters(self, roots: Sequence[Floats]) -> Floats:
        return np.asarray(self.summed(roots) / self._entries[0].sum(axis=0))

    def at(self, parameters: Floats) -> "Point":
        roots, core = self.roots(parameters), self.products.core
        steps: list[Integrated] = []
        taken = None
        for tier, root, above in zip(self.products.tiers, roots, [*self.shapes[1:], None]):  # noqa: B905
            if taken is not None:
                tier, taken = tier.less(taken[: len(root)]), taken[len(root) :, len(root) :]
            steps.append(step := integrate(tier, root))
            core = core - tier.links.absorbed(step.gain)
            if tier.parents is not None and above is not None:
                taken = step.taken_from_ancestors() + (0.0 if taken is None else taken)
                taken = level_sums(taken, tier.parents, above.n_levels)
        half = self.scaled(roots, core)
        whole = self.scaled_columns(roots, half)
        if self.crossed:
            whole[np.diag_indices(self.n_crossed)] += 1.0
        factor, failed = lapack.dpotrf(whole.T)
        return Point(self, parameters, roots, steps, half, factor, bool(failed))

    def scaled(self, roots: Sequence[Floats], matrix: Floats) -> Floats:
        """A matrix with a row for each of the core's columns, whose effects are multiplied by S."""
        if not self.crossed:
            return matrix
        scaled = np.empty(matrix.shape)
        scaled[self.n_crossed :] = matrix[self.n_crossed :]
        for at, root in zip(self.crossed, roots[len(self.products.tiers) :], strict=True):
            rows, into = (each[at].reshape(len(root), -1) for each in (matrix, scaled))
            (np.multiply if len(root) == 1 else np.matmul)(root, rows, out=into)
        return scaled

    def scaled_columns(self, roots: Sequence[Floats], matrix: Floats) -> Floats:
        """The same for its columns, which is much quicker than to transpose it."""
        scaled = matrix.copy()
        for at, root in zip(self.crossed, roots[len(self.products.tiers) :], strict=True):
            if len(root) == 1:
                scaled[:, at] *= root
            else:
                columns = matrix[:, at].reshape(len(matrix), len(root), -1)
                scaled[:, at] = (root @ columns).reshape(len(matrix), -1)
        return scaled


@dataclass(frozen=True, eq=False)
class Point:
    """The model at one value of the parameters."""

    likelihood: Likelihood
    parameters: Floats
    roots: list[Floats]
    steps: list[Integrated]
    half_scaled: Floats  # the core that the tiers leave, with S applied to its rows
    factor: Floats  # the triangle of that core, with S on both sides and the prior added
    has_failed: bool  # round-off has left nothing of the residuals

    @property
    def fixed_factor(self) -> Floats:
        """The triangle of the fixed columns and the response, in generalised least squares."""
        first = self.likelihood.n_crossed
        return self.factor[first:, first:]

    @cached_property
    def deviance(self) -> float:
        """Up to a constant."""
        if self.has_failed:
            return np.inf
        model, logs = self.likelihood, 2 * np.log(self.factor.diagonal())
        counted = logs[: -1 if model.is_restricted else model.n_crossed].sum()
        deviance = counted + model.df * logs[-1] + sum(s.log_determinant for s in self.steps)
        return float(deviance) if np.isfinite(deviance) else np.inf

    @cached_property
    def pulls(self) -> list[Floats]:
        """Each grouping's GS, where G is the deviance's derivative by S²."""
        model = self.likelihood
        shares = np.full(len(self.fixed_factor), float(model.is_restricted))
        shares[-1] = model.df
        scaled = self._core_inverse(shares)
        pulls = [step.pull(quadratic) for step, quadratic, _ in self.descent(self.unscaled(scaled))]
        pulls.reverse()
        for at, root in zip(model.crossed, self.roots[len(pulls) :], strict=True):
            columns = self.half_scaled[:, at].reshape(len(scaled), len(root), -1)
            pulls.append(np.einsum("wam,wbm->ab", columns, scaled[:, at].reshape(columns.shape)))
        return pulls

    @cached_property
    def gradient(self) -> Floats:
        return 2 * self.likelihood.summed(self.pulls)

    def conditional_inverse(self) -> Floats:
        """The covariance of the core's effects, given the data and the fixed effects."""
        return self.unscaled(self._core_inverse(np.zeros(len(self.fixed_factor))))

    def unscaled(self, scaled: Floats) -> Floats:
        return self.likelihood.scaled_columns(
            self.roots, self.likelihood.scaled(self.roots, scaled)
        )

    def descent(self, core: Floats) -> Iterator[tuple[Integrated, Floats, Floats | None]]:
        """From the coarsest tier down: each level's BWB', and its ancestors' part of BW."""
        if len(self.steps) == 1:
            yield self.steps[0], self.steps[0].tier.links.quadratic(core), None
            return
        above = None
        for step, finer in zip(self.steps[::-1], [*self.steps[-2::-1], None], strict=True):
            spread = step.spread(core, above)
            quadratic = paired(step.tier.onward, spread)
            yield step, quadratic, spread[: len(step.tier.upward)]
            if finer is not None:
                above = step.inverse_rows(quadratic, spread, above)[..., finer.tier.parents]

    def modes(self, combinations: Floats) -> list[Floats]:
        """Each grouping's effects, were the response each combination of the fixed factor's."""
        model, first = self.likelihood, self.likelihood.n_crossed
        core, modes = combinations, []
        if first:
            fitted = self.factor[:first, first:] @ combinations.T
            spherical = lapack.dtrtrs(self.factor[:first, :first], fitted)[0]
            effects = model.scaled(self.roots, spherical).T
            core = np.concatenate([-effects, combinations], axis=1)
            for at, root in zip(model.crossed, self.roots[1:], strict=True):
                modes.append(effects[:, at].reshape(len(core), len(root), -1))
        ancestors = None
        for step in reversed(self.steps):
            if ancestors is not None:
                ancestors = ancestors[..., step.tier.parents]
            modes.insert(0, own := step.modes(core, ancestors))
            ancestors = own if ancestors is None else np.concatenate([own, ancestors], axis=1)
        return modes

    def standardised_modes(self) -> list[Floats]:
        """Each grouping's effects over the error's standard deviation."""
        to_residual = inverse(self.fixed_factor)[:, -1] * np.sqrt(self.likelihood.df)
        return [each[0] for each in self.modes(to_residual[None])]

    def _core_inverse(self, shares: Floats) -> Floats:
        """The inverse, in which the fixed columns and the response count by their shares."""
        root = inverse(self.factor)
        root[:, self.likelihood.n_crossed :] *= np.sqrt(shares)
        upper = lapack.dlauum(root, overwrite_c=True)[0]
        whole: Floats = np.add(upper, upper.T, order="C")
        whole.flat[:: len(whole) + 1] /= 2
        return whole
