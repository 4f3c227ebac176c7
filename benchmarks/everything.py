"""Time every public function and command beside its fastest peer, and print the manual's table.

Any arguments pick the rows whose names contain them. A whole run takes about 20 minutes.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import polars as pl
from cases import CASES, COMMANDS, untuned_table
from harness import duration

SIZES = (100, 10_000, 1_000_000)
PATIENCE = 15  # seconds, after which a peer is stopped
R_READ = 'as.data.frame(data.table::fread("rows.csv", stringsAsFactors = TRUE))'
R_START = (
    f"read <- function() {R_READ}"
    + """
suppressMessages(for (name in c("car", "lmtest", "leaps", "mgcv", "lme4", "nlme", "rpart"))
  library(name, character.only = TRUE))
options(warn = -1)
d <- read()
seconds <- function(work) {
  clock <- function(calls) system.time(for (n in seq_len(calls)) work(), FALSE)[[3]] / calls
  if ((first <- clock(1)) > 2) return(first)
  calls <- ceiling(0.04 / max(clock(1), 2e-4))
  median(replicate(if (first > 0.5) 1 else 3, clock(calls)))
}
"""
)


def seconds(work):
    """As R is timed: the median of three rounds after two calls, or fewer rounds if it is slow."""

    def clock(calls):
        started = time.perf_counter()
        for _ in range(calls):
            work()
        return (time.perf_counter() - started) / calls

    if (first := clock(1)) > 2:
        return first
    calls = int(0.04 / max(clock(1), 2e-4)) + 1
    return sorted(clock(calls) for _ in range(1 if first > 0.5 else 3))[first <= 0.5]


def seconds_in_r(codes):
    """Each in a fork of one process, which can be stopped. A stopped one counts as `PATIENCE`."""
    jobs = "\n".join(
        f"job <- parallel::mcparallel(seconds(function() {{ {code} }}))\n"
        f"took <- parallel::mccollect(job, FALSE, {PATIENCE})\n"
        f"if (is.null(took)) {{ tools::pskill(job$pid, 9); x <- parallel::mccollect(job) }}\n"
        f'cat("took", if (is.null(took)) {PATIENCE} else as.numeric(took[[1]]), "\\n")'
        for code in codes
    )
    Path("peers.R").write_text(R_START + jobs)
    printed = subprocess.check_output(["Rscript", "peers.R"], text=True, stderr=subprocess.DEVNULL)
    took = [line.split()[1] for line in printed.splitlines() if line.startswith("took")]
    return [float("inf") if each == "NA" else float(each) for each in took]


def ratio(ours, theirs, is_stopped=False):
    value = theirs / ours
    return ">" * is_stopped + (f"{value:.0f}" if value >= 10 else f"{value:.1f}")


def function_cells(cases, table):
    """leanfit's time from Polars, then its ratio from Polars, from pandas and from a CSV file."""
    pandas = table.to_pandas()
    r_read, *in_r = seconds_in_r(["read()", *(case.in_r or "stop()" for case in cases)])
    python_read = seconds(lambda: pl.read_csv("rows.csv").to_pandas())
    for case, r_time in zip(cases, in_r, strict=True):
        ours = [seconds(lambda d=d, case=case: case.ours(d)) for d in (table, pandas, "rows.csv")]
        python = seconds(lambda case=case: case.python(pandas)) if case.python else float("inf")
        best, from_file = min(r_time, python), min(r_time + r_read, python + python_read)
        if best == float("inf"):
            yield duration(ours[0])
            continue
        ratios = map(ratio, ours, (best, best, from_file), [best == PATIENCE] * 3)
        yield f"{duration(ours[0])}: {', '.join(ratios)} {'R' if best == r_time else 'Py'}"


def command_cells(commands):
    def run(*command):
        return seconds(lambda: subprocess.run(command, capture_output=True, check=True))

    for name in commands:
        arguments, in_r = COMMANDS[name]
        ours = run(sys.executable, "-m", "leanfit", name, "rows.csv", *arguments)
        theirs = (
            f": {ratio(ours, run('Rscript', '-e', f'd <- {R_READ}; {in_r}'))} R" if in_r else ""
        )
        yield duration(ours) + theirs


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    wanted = sys.argv[1:] or [""]
    cases = [case for case in CASES if any(word in case.name for word in wanted)]
    commands = [name for name in COMMANDS if any(word in f"leanfit {name}" for word in wanted)]
    names = [case.name for case in cases] + [f"`leanfit {name}`" for name in commands]
    columns = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for n_rows in SIZES:
            (table := untuned_table(n_rows)).write_csv("rows.csv", null_value="NA")
            columns.append([*function_cells(cases, table), *command_cells(commands)])
            print(f"Timed {n_rows:,} rows.", file=sys.stderr)
    print("| work | " + " | ".join(f"{n_rows:,} rows" for n_rows in SIZES) + " |")
    print("|---" * (len(SIZES) + 1) + "|")
    for cells in zip(names, *columns, strict=True):
        print("| " + " | ".join(cells) + " |")
