"""Input past a stated limit is refused in a process that has little memory to spare."""

import gzip
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limit")

CAPPED = """
import resource, numpy as np, leanfit as lf
rows = np.arange(20_000)
table = {"y": np.sin(rows), "id": [f"n{row // 2}" for row in rows], "g": rows % 100, "h": rows % 99}
table |= {f"x{n}": np.cos(rows * n) for n in range(40)}
names = " + ".join(list(table)[4:])
lf.lm("y ~ x1", table)
used = int(next(line for line in open("/proc/self/status") if "VmData" in line).split()[1])
resource.setrlimit(resource.RLIMIT_DATA, (used * 1024 + (700 << 20),) * 2)
for work in [
    lambda: lf.lm("y ~ " + "x1 + " * 1_000_000 + "x2", table),
    lambda: lf.lm("y ~ " + "(" * 20_000 + "x1" + ")" * 20_000, table),
    lambda: lf.lm(f"y ~ ({names})^20", table),
    lambda: lf.lm("y ~ " + names.replace("+", "*"), table),
    lambda: lf.lm("y ~ id", table),
    lambda: lf.lm("y ~ factor(g) * factor(h)", table),
    lambda: lf.lm("y ~ poly(x1, 1e9)", table),
    lambda: lf.read("bomb.csv.gz"),
    lambda: lf.lm("y ~ x", lf.scan("bomb.csv.gz", chunk_rows=1000)),
]:
    try:
        work()
    except lf.LeanfitError as error:
        print(str(error).splitlines()[0])
"""


def test_each_limit_is_named_under_a_memory_cap(tmp_path):
    start, endless = gzip.compress(b"y,x\n" + b"1,2\n" * 300_000), gzip.compress(b"0" * (1 << 24))
    (tmp_path / "bomb.csv.gz").write_bytes(start + endless * 140)
    command = [sys.executable, "-c", CAPPED]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    limits = ["200,000", "60", "5,000", "5,000", "5,000", "5,000", "30", "2 GiB", "16 MiB"]
    for message, limit in zip(run.stdout.splitlines(), limits, strict=True):
        assert limit in message
