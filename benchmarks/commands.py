"""Whole commands in a fresh process, imports included."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import duration, header, row, timed

import leanfit as lf

FORMULA = "body_mass_g ~ flipper_length_mm + species + sex"
STATSMODELS = f"""
import pandas, statsmodels.formula.api as smf
print(smf.ols("{FORMULA}", pandas.read_csv("penguins.csv")).fit().summary())
"""


def seconds(folder, *arguments):
    command = [sys.executable, *arguments]
    return timed(lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True))[0]


if __name__ == "__main__":
    header()
    with tempfile.TemporaryDirectory() as folder:
        lf.dataset("penguins").write_csv(Path(folder) / "penguins.csv")
        ours = seconds(folder, "-m", "leanfit", "fit", "penguins.csv", FORMULA)
        row("`leanfit fit`, 344 rows", ours, "statsmodels", seconds(folder, "-c", STATSMODELS))
        ours = seconds(folder, "-m", "leanfit", "report", "penguins.csv", "body_mass_g ~ .")
        print(f"| `leanfit report`, 344 rows | {duration(ours)} | | | |")
