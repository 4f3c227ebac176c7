"""What a fit costs on a Dask cluster, by rows, columns and workers. Each worker has one core."""

import os
import tempfile
from pathlib import Path

import dask.dataframe as dd
import distributed
import polars as pl
from harness import agree, timed
from tables import regression_table

import leanfit as lf

PARTITION_ROWS = 250_000
SHAPES = [(4_000_000, 10), (16_000_000, 10), (4_000_000, 40)]
ONE_THREAD = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def write(folder, n_rows, n_columns):
    folder.mkdir()
    part = regression_table(PARTITION_ROWS, n_columns - 1).with_columns(pl.all().round(5))
    for number in range(n_rows // PARTITION_ROWS):
        part.write_parquet(folder / f"part{number}.parquet")
    return lf.lm("y ~ .", part).tidy()["estimate"]


def pin(dask_worker):
    os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[dask_worker.name]})


if __name__ == "__main__":
    os.environ.update(ONE_THREAD)
    print("| table | rows × columns | workers | time | a cell, per worker | a billion rows |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as top:
        folders = {shape: Path(top) / "x".join(map(str, shape)) for shape in SHAPES}
        answers = {shape: write(folder, *shape) for shape, folder in folders.items()}
        for n_workers in (1, 2):
            options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            with distributed.Client(n_workers=n_workers, **options) as client:
                client.run(pin)
                for (n_rows, n_columns), folder in folders.items():
                    address = client.scheduler.address
                    for kind, table in {
                        "Dask": dd.read_parquet(folder),
                        "`scheduler`": lf.scan(folder / "*.parquet", scheduler=address),
                    }.items():
                        seconds, fit = timed(lambda table=table: lf.lm("y ~ .", table))
                        agree(fit.tidy()["estimate"], answers[n_rows, n_columns])
                        cell = seconds * n_workers / (n_rows * n_columns) * 1e9
                        print(
                            f"| {kind} | {n_rows:,} × {n_columns} | {n_workers} | {seconds:.1f} s "
                            f"| {cell:.0f} ns | {seconds / n_rows * 1e9 / 60:.0f} min |",
                            flush=True,
                        )
