"""Analysis of variance and its follow-ups, beside R and pingouin. `--quick` skips the long rows."""

import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pingouin as pg
import polars as pl
from harness import agree, header, row, timed, timed_in_r

import leanfit as lf


def grouped(n_rows, n_groups):
    random, position = np.random.default_rng(0), np.arange(n_rows)
    columns = {
        "g": np.char.add("g", np.char.zfill((position % n_groups).astype(str), 4)),
        "h": np.array(["p", "q"])[position // n_groups % 2],
        "y": random.normal(size=n_rows),
    }
    return pl.DataFrame(columns).sample(fraction=1, shuffle=True, seed=0)


def repeated(n_subjects, n_times=4):
    random, subject = np.random.default_rng(0), np.arange(n_subjects).repeat(n_times)
    return pl.DataFrame(
        {
            "s": np.char.add("s", subject.astype(str)),
            "g": np.array(["p", "q"])[subject % 2],
            "t": [f"t{n}" for n in range(n_times)] * n_subjects,
            "y": random.normal(size=n_subjects)[subject] + random.normal(size=len(subject)),
        }
    )


def race(work, table, ours, in_r=None, in_pingouin=None, setup=""):
    """Each side ends in the same figure. pingouin's rows give both sides a pandas table."""
    if in_r:
        seconds, answer = timed(lambda: ours(table))
        peer_seconds, theirs = timed_in_r(table, in_r, setup=setup)
        agree([answer], theirs)
        row(work, seconds, "R", peer_seconds)
    if in_pingouin:
        frame = pd.DataFrame(table.to_dict(as_series=False))
        seconds, answer = timed(lambda: ours(frame))
        peer_seconds, theirs = timed(lambda: in_pingouin(frame))
        agree([answer], [theirs])
        row(work, seconds, "pingouin", peer_seconds)


def first(result, column="statistic"):
    return result.tidy()[column][0]


def one_way(n_rows, n_groups):
    # R's `aov` builds a column for each group, so with many its quick route is `oneway.test`.
    in_r = 'summary(aov(y ~ g, d))[[1]][1, "F value"]'
    race(
        f"one-way, {n_rows:,} rows, {n_groups:,} groups",
        grouped(n_rows, n_groups),
        lambda d: first(lf.aov("y ~ g", d)),
        in_r if n_groups < 50 else "oneway.test(y ~ g, d, var.equal = TRUE)$statistic",
        lambda d: pg.anova(d, "y", "g")["F"][0],
    )


def two_way(n_rows):
    race(
        f"two-way, Type II, {n_rows:,} rows",
        grouped(n_rows, 4),
        lambda d: first(lf.aov("y ~ g * h", d, type=2)),
        'Anova(lm(y ~ g * h, d))[1, "F value"]',
        lambda d: pg.anova(d, "y", ["g", "h"])["F"][0],
        "library(car)",
    )


def mixed(n_subjects):
    in_r = 'summary(aov(y ~ g * t + Error(s), d))[[1]][[1]][1, "F value"]'
    race(
        f"mixed design, {n_subjects:,} subjects",
        repeated(n_subjects),
        lambda d: first(lf.aov("y ~ g * t + Error(s)", d)),
        in_r if n_subjects <= 500 else None,  # R's time grows with the cube of the subjects.
        lambda d: pg.mixed_anova(d, "y", "t", "s", "g")["F"][0],
    )


def follow_ups(n_rows, n_groups):
    table, size = grouped(n_rows, n_groups), f"{n_rows:,} rows, {n_groups} groups"
    is_few = n_groups <= 10  # pingouin takes milliseconds for each pair.
    race(
        f"Tukey, {size}",
        table,
        lambda d: first(lf.tukey(lf.aov("y ~ g", d)), "estimate"),
        "TukeyHSD(aov(y ~ g, d))$g[1, 1]",
        (lambda d: -pg.pairwise_tukey(d, "y", "g")["diff"][0]) if is_few else None,
    )
    race(
        f"Games-Howell, {size}",
        table,
        lambda d: first(lf.games_howell("y ~ g", d), "estimate"),
        in_pingouin=(lambda d: -pg.pairwise_gameshowell(d, "y", "g")["diff"][0])
        if is_few
        else None,
    )


def memory(n_subjects):
    table = repeated(n_subjects)
    tracemalloc.start()
    lf.aov("y ~ g * t + Error(s)", table).tidy()
    print(f"{n_subjects:,} subjects: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB at the peak")
    tracemalloc.stop()


def main():
    warnings.simplefilter("ignore")
    header()
    one_way(20, 4)
    two_way(24)
    mixed(6)
    follow_ups(20, 4)
    follow_ups(1_000, 50)
    mixed(5_000)
    one_way(1_000_000, 5_000)
    if "--quick" not in sys.argv:
        one_way(1_000_000, 4)
        two_way(1_000_000)
        mixed(500)
        follow_ups(1_000_000, 4)
    memory(5_000)
    memory(50_000)


if __name__ == "__main__":
    main()
