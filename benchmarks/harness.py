"""Time leanfit and a peer side by side, from the user's table to the finished result."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

_R_TIMER = """
invisible(suppressMessages({{ {setup} }}))
d <- as.data.frame(data.table::fread("{path}", stringsAsFactors = {factors}))
work <- function() {{ {work} }}
once <- system.time(answer <- work())[["elapsed"]]
calls <- max(1, min(500, floor(0.2 / max(once, 1e-3))))
rounds <- if (once > 5) 0 else if (once > 1) 3 else 7
times <- vapply(seq_len(rounds), function(i)
  system.time(for (j in seq_len(calls)) work())[["elapsed"]] / calls, 0)
cat(jsonlite::toJSON(list(seconds = if (rounds) median(times) else once, answer = {answer}),
                     digits = NA))
"""


def timed(work):
    """The median seconds for one call, after a first that warms up, and that call's answer."""
    answer = work()
    started = time.perf_counter()
    work()
    once = time.perf_counter() - started
    calls = max(1, min(500, int(0.2 / once)))
    times = [once] if once > 5 else []
    for _ in range(0 if once > 5 else 3 if once > 1 else 7):
        started = time.perf_counter()
        for _ in range(calls):
            work()
        times.append((time.perf_counter() - started) / calls)
    return statistics.median(times), answer


def timed_in_r(table, work, answer="answer", setup="", factors=True):
    """The same for R code that finds the Polars `table` in `d`. Reading it is not timed."""
    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder) / "data.csv", Path(folder) / "work.R"
        table.write_csv(path, null_value="NA")
        parts = {"setup": setup, "work": work, "answer": answer, "factors": str(factors).upper()}
        script.write_text(_R_TIMER.format(path=path.as_posix(), **parts))
        run = subprocess.run(["Rscript", script], capture_output=True, text=True, check=False)
    if run.returncode:
        raise RuntimeError(run.stderr)
    result = json.loads(run.stdout)
    return result["seconds"][0], result["answer"]


def agree(ours, theirs, rtol=1e-6):
    """Stop unless two lists of numbers are the same answer."""
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=rtol)


def row(work, seconds, peer, peer_seconds, goal=2):
    """Print one line of the manual's table."""
    ratio = peer_seconds / seconds
    cells = [work, duration(seconds), f"{peer} {duration(peer_seconds)}", f"{ratio:.1f}", goal]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header():
    print("| work | leanfit | peer | ratio | goal |\n|---|---|---|---|---|")


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
