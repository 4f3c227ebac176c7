"""Reading files, and fitting from them. `--large` streams 50,000,000 rows, from 17 GB of disk."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from harness import agree, duration, header, row, timed, timed_in_r
from linear import glum_errors
from tables import regression_table

import leanfit as lf

# Linux's own figure for the process, as `getrusage` would start from the parent's.
MEASURED = """
import json, sys, time, leanfit as lf
started = time.perf_counter()
fit = lf.model(sys.argv[2], sys.argv[1])
n = fit.own_score.n
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(json.dumps([n, time.perf_counter() - started, int(peak) * 1024]))
"""


def twenty_columns(n_rows, seed=1):
    table = regression_table(n_rows, 17, (4, 11), seed=seed)
    return table.with_columns(pl.col(pl.Float64).round(5))


def from_csv(folder):
    path = folder / "million.csv"
    twenty_columns(1_000_000).write_csv(path)
    seconds, table = timed(lambda: lf.read(path))
    peer_seconds, theirs = timed(lambda: pl.read_csv(path))
    assert table.equals(theirs)
    row("read a CSV, 1,000,000 × 20", seconds, "Polars", peer_seconds, 0.8)

    seconds, tidy = timed(lambda: lf.lm("y ~ .", path).tidy())
    name = "CSV to `lm`, 1,000,000 × 20"
    peer_seconds, (_, errors) = timed(lambda: glum_errors(pl.read_csv(path).to_pandas()))
    agree(tidy["std_error"], errors, 1e-5)
    row(name, seconds, "Polars and glum", peer_seconds)
    work = f'summary(lm(y ~ ., data.table::fread("{path.as_posix()}", stringsAsFactors = TRUE)))'
    peer_seconds, errors = timed_in_r(table.head(), work, "coef(answer)[, 2]")
    agree(tidy["std_error"], errors)
    row(name, seconds, "R with `fread`", peer_seconds)


def write_large(folder, millions):
    parts = [twenty_columns(1_000_000, seed).lazy() for seed in range(5)]
    table = pl.concat(parts * (millions // 5))
    table.sink_parquet(folder / "large.parquet")
    table.sink_csv(folder / "large.csv")


def streamed(folder):
    print("\n| model | file | rows | time | peak memory |\n|---|---|---|---|---|")
    for millions in (5, 50):
        write_large(folder, millions)
        for model, formula, name in [
            ("`lm`", "y ~ .", "large.parquet"),
            ("`lm`", "y ~ .", "large.csv"),
            ("logistic `glm`", "I(y > 0) ~ .", "large.parquet"),
        ]:
            command = [sys.executable, "-c", MEASURED, folder / name, formula]
            n, seconds, peak = json.loads(subprocess.check_output(command))
            file = f"{Path(name).suffix[1:]}, {(folder / name).stat().st_size / 1e9:.1f} GB"
            cells = [model, file, f"{n:,}", duration(seconds), f"{peak / 1e6:.0f} MB"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        header()
        from_csv(Path(folder))
        if "--large" in sys.argv:
            streamed(Path(folder))
