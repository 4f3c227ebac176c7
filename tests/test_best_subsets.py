"""`best_subsets` against brute force, by each of its searches, and when it is cut short."""

import subprocess
import sys
import time
from itertools import combinations

import numpy as np
import pytest
from support import assert_close, data, ignoring_notes, quiet_lm

import leanfit as lf
from leanfit.kernels import subset_layers, subset_threads
from leanfit.selection import branch
from leanfit.selection.ledger import Ledger

CRITERIA = ["aic", "aicc", "bic", "cp", "adj_r_squared"]
# `s` is x + z, `twin` is `a` renamed, and one cell of a:b is empty.
RIGHT_SIDES = [
    "x + z + u + v + t + r + q",
    "a + b + c + x + z + u",
    "a * b + x * z + u",
    "a * x + I(x^2) + a:I(x^2) + z + c",
    "x * z * u + c",
    "x + z + s + u + a + v",
    "a + twin + x + z + s + a:x",
    "poly(x, 3) + b * c + u + v",
    "0 + x + z + u + v + x:z + t",
    "0 + a + b + x + a:x + u",
    "x:z + x:a + z:b + u + v",
    "0 + c + x:z + x:a + u + a:b",
]


def random_table(random, n_rows):
    shared = random.normal(size=n_rows) * random.choice([0, 1, 3])
    table = {name: random.normal(size=n_rows) + shared + 1 for name in "xzuvtrq"}
    a, b, c = (random.permutation(n_rows) % n_levels for n_levels in (3, 3, 2))
    b[(a == 2) & (b == 2)] = 0
    effects = [*table.values(), a == 1, b == 0, c, table["x"] * (a == 0), table["x"] ** 2]
    strengths = random.normal(size=len(effects)) * random.choice([0, 0.2, 1], len(effects))
    factors = {"a": a, "twin": a, "b": b, "c": c}
    return {
        **table,
        **{name: [f"{name}{code}" for code in codes] for name, codes in factors.items()},
        "s": table["x"] + table["z"],
        "w": random.uniform(0.2, 3, n_rows),
        "y": strengths @ np.array(effects) + random.normal(size=n_rows),
    }


def every_submodel(table, fit, weights):
    """Each subset that respects marginality, with its own fit's deviance and criteria."""
    formula, found = fit.frame.design.formula, {}
    variance = fit.own_score.mean_deviance
    for count in range(len(fit.terms) + 1):
        for picks in combinations(range(len(fit.terms)), count):
            model = np.isin(np.arange(len(fit.terms)), picks)
            if (formula.hierarchy.closure(model) == model).all():
                score = quiet_lm(str(formula.keeping(picks)), table, weights=weights).own_score
                found[frozenset(fit.terms[n] for n in picks)] = {
                    **{name: getattr(score, name) for name in ("deviance", "aic", "aicc", "bic")},
                    "cp": score.cp(variance),
                    "adj_r_squared": -score.adj_r_squared,
                }
    return found


def assert_is_best(fit, submodels, criterion, n_best, per_size, max_terms, keep):
    with ignoring_notes():
        best = lf.best_subsets(fit, criterion, n_best, per_size, max_terms, keep)
    allowed = {
        terms: measures
        for terms, measures in submodels.items()
        if terms >= set(keep) and (max_terms is None or len(terms) <= max_terms)
    }
    listed = [frozenset(terms) for terms in best.tidy()["terms"].to_list()]
    if per_size:
        measure, sizes = "deviance", range(1, len(fit.terms) + 1)
        groups = [[terms for terms in allowed if len(terms) == size] for size in sizes]
    else:
        measure, groups = criterion, [allowed]
    expected = [sorted(allowed[terms][measure] for terms in group)[:n_best] for group in groups]
    assert best.proven
    assert len(set(listed)) == len(listed)
    assert_close([allowed[terms][measure] for terms in listed], np.concatenate(expected))
    lowest = min(measures[criterion] for measures in allowed.values())
    assert_close(allowed[frozenset(best.model.terms)][criterion], lowest)


def use_search(name, patch):
    """Send every search one way, with budgets so small that work is split and handed back."""
    patch.setattr(subset_layers, "_MOST_CELLS", 200)
    patch.setattr(subset_threads, "n_threads", lambda: 3)
    if name == "generic":
        patch.setattr(branch.Branching, "_least_squares", lambda *_: None)
        return
    if name == "threads":
        patch.setattr(subset_threads, "_BUDGET", 1)
    kernel = subset_layers if name == "layers" else subset_threads
    patch.setattr(branch, "search", lambda *arguments: kernel.search(*arguments[:3]))


def check_random_design(seed, right_side):
    random = np.random.default_rng(seed)
    table, weights = random_table(random, random.choice([25, 60])), random.choice([None, "w"])
    fit = quiet_lm(f"y ~ {right_side}", table, weights=weights)
    submodels = every_submodel(table, fit, weights)
    for turn, criterion in enumerate(CRITERIA):
        keep = random.choice(fit.terms, random.choice([0, 0, 1]), replace=False).tolist()
        fewest = min(len(terms) for terms in submodels if terms >= set(keep))
        max_terms = random.choice([None, fewest + int(random.integers(4))])
        options = criterion, int(random.choice([1, 1, 2, 5])), (seed + turn) % 2 == 0
        for name in ("generic", "layers", "compiled", "threads"):
            with pytest.MonkeyPatch.context() as patch:
                use_search(name, patch)
                patch.setattr(branch, "_UNSEEDED_TERMS", random.choice([0, 99]))
                assert_is_best(fit, submodels, *options, max_terms, keep)


@pytest.mark.parametrize(("seed", "right_side"), list(enumerate(RIGHT_SIDES)))
def test_equals_brute_force(seed, right_side):
    check_random_design(seed, right_side)


def wide_table(n_rows, n_columns, correlation=0.8, seed=0):
    """A chain of correlated predictors with weak effects."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n_columns, n_rows))
    for n in range(1, n_columns):
        x[n] = correlation * x[n - 1] + np.sqrt(1 - correlation**2) * x[n]
    y = 0.1 * x[::3].sum(axis=0) + random.normal(size=n_rows)
    return {"y": y, **{f"x{n}": column for n, column in enumerate(x)}}


@pytest.mark.parametrize("per_size", [True, False])
@pytest.mark.parametrize("extra", ["", "+ x0 * x1 * x2 + poly(x3 * x4, 3) + I(x5^2)"])
def test_the_compiled_bounds_lose_nothing_in_a_deep_tree(per_size, extra):
    fit, answers = lf.lm(f"y ~ . {extra}", wide_table(80, 15)), []
    for name in ("layers", "compiled", "threads"):
        with pytest.MonkeyPatch.context() as patch:
            use_search(name, patch)
            patch.setattr(subset_layers, "_MOST_CELLS", 100_000)
            answers.append(lf.best_subsets(fit, "aic", 3, per_size).tidy()["terms"].to_list())
    assert answers[0] == answers[1] == answers[2]


def test_dropping_a_term_may_recode_another_and_fit_better():
    table = random_table(np.random.default_rng(1), 60)
    table["y"] = table["y"] + 50 * table["x"] * (np.array(table["a"]) == "a0")
    fit = quiet_lm("y ~ x:z + x:a + u + v", table)
    best = lf.best_subsets(fit)
    assert best.model.own_score.deviance < fit.own_score.deviance / 2
    assert_is_best(fit, every_submodel(table, fit, None), "bic", 1, True, None, [])


@pytest.mark.parametrize("criterion", ["aic", "bic", "adj_r_squared"])
@pytest.mark.parametrize("per_size", [True, False])
def test_a_perfect_fit_takes_the_fewest_terms_without_visiting_every_tie(criterion, per_size):
    table = wide_table(60, 24)
    table["y"] = 1 + table["x3"] - 2 * table["x17"]
    with ignoring_notes():
        best = lf.best_subsets(lf.lm("y ~ .", table), criterion, 1, per_size, time_limit=20)
    assert best.proven
    assert best.model.terms == ["x3", "x17"]


def test_an_aliased_column_does_not_slow_a_wide_search():
    table = wide_table(200, 22)
    plain = lf.best_subsets(lf.lm("y ~ .", table)).model
    with ignoring_notes():
        best = lf.best_subsets(lf.lm("y ~ .", {**table, "twin": table["x0"]}), time_limit=20)
    assert best.proven
    assert best.model.terms == plain.terms


def test_a_model_with_no_terms_is_its_own_best():
    assert lf.best_subsets(lf.lm("y ~ 1", wide_table(10, 1))).model.terms == []


@pytest.fixture(scope="module")
def endless():
    return lf.lm("y ~ .", wide_table(150, 110))


@pytest.mark.parametrize("seconds", [1e-9, 0.3])
def test_a_time_limit_returns_the_best_so_far(endless, seconds):
    started = time.monotonic()
    with pytest.warns(lf.LeanfitWarning, match="time limit"):
        best = lf.best_subsets(endless, time_limit=seconds)
    assert time.monotonic() - started < 5
    assert not best.proven
    assert "not proven" in str(best)


@pytest.mark.parametrize("name", ["generic", "layers", "compiled"])
@pytest.mark.parametrize("per_size", [True, False])
def test_an_interruption_returns_the_best_so_far(name, per_size, monkeypatch):
    offer, turns = Ledger.offer, iter(range(10**9))

    def interrupted(*arguments):
        if next(turns) == 3:
            raise KeyboardInterrupt
        offer(*arguments)

    use_search(name, monkeypatch)
    monkeypatch.setattr(Ledger, "offer", interrupted)
    with pytest.warns(lf.LeanfitWarning, match="interrupted"):
        best = lf.best_subsets(lf.lm("y ~ .", wide_table(100, 45)), "aic", per_size=per_size)
    assert not best.proven
    assert best.model.terms


def test_a_small_search_does_not_load_numba():
    script = (
        "import sys, leanfit as lf; lf.select(lf.lm('body_mass_g ~ .', lf.dataset('penguins')));"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


def test_the_kernel_compiles_where_nothing_can_be_cached(monkeypatch):
    from numba.core.caching import CacheImpl

    from leanfit.kernels.subset_compiler import entry_point, is_compiled

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    double = entry_point(lambda number: 2 * number)
    assert not is_compiled(double)
    assert double(2) == 4
    assert is_compiled(double)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "cv"}, "criterion"),
        ({"n_best": 0}, "n_best"),
        ({"n_best": 1_001}, "limit"),
        ({"max_terms": -1}, "max_terms"),
        ({"max_terms": 1, "keep": ["species", "sex"]}, "must stay"),
        ({"keep": ["wings"]}, "no term"),
        ({"time_limit": 0}, "positive"),
        ({"time_limit": float("nan")}, "positive"),
        ({"time_limit": "soon"}, "positive"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.best_subsets(quiet_lm("body_mass_g ~ .", data("penguins")), **options)


@pytest.mark.parametrize(("shape", "message"), [((10, 20), "exactly"), ((300, 201), "at most")])
def test_a_search_out_of_reach_is_refused(shape, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.best_subsets(quiet_lm("y ~ .", wide_table(*shape)))
