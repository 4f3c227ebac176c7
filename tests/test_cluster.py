"""Fits on a real Dask cluster, of worker processes on this computer's loopback address."""

import os
from pathlib import Path

import pytest
from streams import TABLE, assert_same_fit, assert_same_table

import leanfit as lf

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

# Dask leaves sockets and coroutines for the garbage collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::leanfit.LeanfitWarning",
    "ignore::ResourceWarning",
    "ignore::pytest.PytestUnraisableExceptionWarning",
)

FORMULA = "y ~ x * g + z + poly(t, 3)"


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def spread(n_partitions=5):
    return dd.from_pandas(TABLE.to_pandas(), npartitions=n_partitions)


@pytest.mark.parametrize("n_partitions", [1, 5, 20])
def test_a_linear_fit_is_the_same(client, n_partitions):
    fit = lf.lm(FORMULA, spread(n_partitions), weights="w")
    assert_same_fit(fit, lf.lm(FORMULA, TABLE, weights="w"))


def test_the_workers_do_the_work(client):
    def count(dask_worker):
        return dask_worker.state.executed_count

    before = client.run(count)
    lf.lm(FORMULA, spread(20))
    assert all(after > before[worker] for worker, after in client.run(count).items())


def test_badly_conditioned_columns_agree(client):
    formula = "y ~ I(t + 2000) + I((t + 2000)^2) + I((t + 2000)^3)"
    assert_same_fit(lf.lm(formula, spread()), lf.lm(formula, TABLE), 1e-6)


@pytest.mark.parametrize(
    ("formula", "family"), [("event ~ x + g + z", "binomial"), ("count ~ x + g", "poisson")]
)
def test_a_generalised_analysis_is_the_same(client, formula, family):
    fit, held = (lf.glm(formula, data, family) for data in (spread(2), TABLE))
    assert_same_fit(fit, held, 2e-6)
    assert_same_table(fit.tidy(errors="HC3"), held.tidy(errors="HC3"), 2e-6)
    for work in (lf.stepwise, lambda each: lf.cross_validate(each, "fold")):
        assert_same_table(work(fit).tidy(), work(held).tidy(), 1e-4)


def test_a_report_and_predictions(client, tmp_path):
    fit = lf.lm(FORMULA, spread(2))
    assert "Accuracy on unseen rows" in lf.report(fit, tmp_path / "a.md").read_text("utf-8")
    assert_same_table(fit.predict(), lf.lm(FORMULA, TABLE).predict())
    assert lf.read(fit.predict(to=tmp_path / "a.parquet")).height == TABLE.height


def test_partitions_that_a_filter_emptied_are_passed_over(client, tmp_path):
    spread(6).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    fit = lf.lm(FORMULA, table[table["t"] > 16])
    assert_same_fit(fit, lf.lm(FORMULA, TABLE.filter(TABLE["t"] > 16)))


def test_a_fault_on_a_worker_is_the_usual_error(client):
    with pytest.raises(lf.LeanfitError, match="row 3000"):
        lf.lm("y ~ sqrt(29.995 - t)", spread())


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_a_command_takes_a_scheduler(client, run, name):
    getattr(TABLE, f"write_{Path(name).suffix[1:]}")(name)
    options = "--chunk-rows", "500", "--scheduler", client.scheduler.address
    assert run("fit", name, FORMULA, *options).out == run("fit", name, FORMULA).out


def test_a_bad_address_is_explained(run):
    TABLE.write_csv("a.csv")
    assert "No Dask scheduler" in run("fit", "a.csv", "y ~ x", "--scheduler", "nothing://").err


def test_a_worker_may_die_during_a_fit(client, tmp_path):
    def dying_on_its_fourth_reading(partition, partition_info=None):
        if partition_info and partition_info["number"] == 3:
            with (tmp_path / "readings").open("a") as log:
                log.write("x")
            if (tmp_path / "readings").read_text() == "xxxx":
                os._exit(1)
        return partition

    table = spread().map_partitions(dying_on_its_fourth_reading, meta=spread()._meta)
    pids = set(client.run(os.getpid).values())
    fit = lf.glm("event ~ x + g", table, "binomial")
    client.wait_for_workers(2)
    assert pids - set(client.run(os.getpid).values())
    assert_same_fit(fit, lf.glm("event ~ x + g", TABLE, "binomial"), 2e-6)
