"""The mixed-model solver against the textbook's formulas on dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from support import assert_close

from leanfit.numerics.held import HeldRows
from leanfit.numerics.mixed import Grouping, links, products, solve_mixed

N_ROWS = 240
# For each grouping: how many rows in turn share a level (or None at random), levels, and runs.
LAYOUTS = {
    "intercepts": [(None, 15, (1,))],
    "three effects": [(None, 15, (3,))],
    "uncorrelated": [(None, 15, (1, 2))],
    "nested": [(24, 10, (2,)), (6, 40, (2,))],
    "three deep": [(8, 30, (1,)), (4, 60, (2,)), (24, 10, (1, 1))],
    "crossed": [(None, 12, (1,)), (None, 20, (1,))],
    "crossed slopes": [(None, 20, (2,)), (None, 9, (2,)), (None, 7, (1,))],
    "nested and crossed": [(4, 60, (1,)), (24, 10, (2,)), (None, 8, (1,))],
}


def problem(layout, seed=1):
    random = np.random.default_rng(seed)
    x, weights = random.normal(3, 1, (2, N_ROWS)), random.uniform(0.5, 2, N_ROWS)
    y, groupings = 5 + x[0] + random.normal(size=N_ROWS) / np.sqrt(weights), []
    for run, n_levels, sizes in LAYOUTS[layout]:
        rows = np.arange(N_ROWS)
        codes = rows // run if run else random.permutation(rows % n_levels)
        columns = np.vstack([np.ones(N_ROWS), x - 2])[: sum(sizes)]
        groupings.append(Grouping(codes, n_levels, columns, sizes))
        y += groupings[-1].combine(random.normal(size=(len(columns), n_levels)))
    return HeldRows(x, y, weights), groupings


class Dense:
    def __init__(self, source, groupings, relative, is_restricted):
        self.x = x = np.column_stack([np.ones(N_ROWS), source.columns.T])
        self.z = z = np.hstack([g.sparse().toarray() for g in groupings])
        pairs = zip(relative, groupings, strict=True)
        prior = block_diag(*(np.kron(each, np.eye(g.n_levels)) for each, g in pairs))
        marginal = np.diag(1 / source.weights) + z @ prior @ z.T
        precision = np.linalg.inv(marginal)
        self.covariance = np.linalg.inv(x.T @ precision @ x)
        self.coefficients = self.covariance @ x.T @ precision @ source.response
        left = source.response - x @ self.coefficients
        df = N_ROWS - is_restricted * x.shape[1]
        self.variance = left @ precision @ left / df
        logs = np.linalg.slogdet(marginal)[1]
        logs -= is_restricted * np.linalg.slogdet(self.covariance)[1]
        self.log_lik = -(logs + df * (np.log(2 * np.pi * self.variance) + 1)) / 2
        self.gain = prior @ z.T @ precision
        self.effects, self.posterior = self.gain @ left, prior - self.gain @ z @ prior

    def unit_variance(self, z):
        left = self.x - z @ self.gain @ self.x
        return (left @ self.covariance * left).sum(1) + (z @ self.posterior * z).sum(1)


SPARSE = [f"{way}: crossed{also}" for way in ("pairs", "chunks") for also in ("", " slopes")]


@pytest.fixture(params=[*LAYOUTS, *SPARSE])
def layout(request, monkeypatch):
    way, _, name = request.param.rpartition(": ")
    if way:
        monkeypatch.setattr(products, "_FEW_LINKS", 0)
        monkeypatch.setattr(products, "_DENSE_SHARE", 2)
    if way == "chunks":
        monkeypatch.setattr(links, "_MOST_PAIRS", 0)
        monkeypatch.setattr(links, "_CHUNK_CELLS", 150)
    return name


@pytest.mark.parametrize("is_restricted", [True, False])
def test_every_estimate_is_the_dense_one(layout, is_restricted):
    source, groupings = problem(layout)
    fit = solve_mixed(source, True, groupings, source.weights, is_restricted)
    dense = Dense(source, groupings, fit.relative_covariances, is_restricted)
    root = fit.fixed.covariance_root[:, :-1]
    assert fit.has_converged
    assert_close([fit.log_lik, fit.sigma**2], [dense.log_lik, dense.variance])
    assert_close(fit.fixed.coefficients[:-1], dense.coefficients)
    assert_close(root.T @ root, dense.covariance)
    assert_close(np.concatenate([e.ravel() for e in fit.effects]), dense.effects, atol=1e-9)
    errors = np.concatenate([e.ravel() for e in fit.effect_errors])
    assert_close(errors**2, dense.variance * dense.posterior.diagonal(), atol=1e-9)
    assert_close(fit.unit_variance(source, groupings), dense.unit_variance(dense.z))


def test_new_levels_add_nothing_to_an_estimate_or_its_error(layout):
    source, groupings = problem(layout)
    fit = solve_mixed(source, True, groupings, source.weights)
    dense = Dense(source, groupings, fit.relative_covariances, True)
    is_new = np.random.default_rng(0).random((len(groupings), N_ROWS)) < 0.4
    pairs = list(zip(groupings, is_new, strict=True))
    rows = [replace(g, codes=np.where(new, -1, g.codes)) for g, new in pairs]
    z = np.hstack([g.sparse().toarray() * ~new[:, None] for g, new in pairs])
    assert_close(fit.added(rows), z @ dense.effects, atol=1e-9)
    assert_close(fit.unit_variance(source, rows), dense.unit_variance(z))


@pytest.mark.parametrize("is_restricted", [True, False])
def test_the_gradient_is_the_slope_and_the_fit_is_a_minimum(layout, is_restricted):
    source, groupings = problem(layout, seed=2)
    best = solve_mixed(source, True, groupings, source.weights, is_restricted).point
    at, size = best.likelihood.at, len(best.parameters)
    away = best.parameters + np.random.default_rng(0).normal(0, 0.3, size)
    slopes = [(at(away + h).deviance - at(away - h).deviance) / 2e-5 for h in np.eye(size) * 1e-5]
    assert_close(at(away).gradient, slopes, 1e-5, 1e-6)
    for move in np.random.default_rng(1).normal(0, 1e-3, (10, size)):
        assert at(best.parameters + move).deviance > best.deviance


def test_a_start_or_a_change_of_method_reaches_the_same_fit():
    source, groupings = problem("nested")
    restricted = solve_mixed(source, True, groupings, source.weights)
    direct = solve_mixed(source, True, groupings, source.weights, False)
    started = solve_mixed(source, True, groupings, source.weights, False, start=restricted)
    for other in (started, restricted.by_maximum_likelihood()):
        assert_close(other.covariances, direct.covariances, 1e-5)
