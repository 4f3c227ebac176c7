"""leanfit shares a process with other code, and leaves it as it found it."""

import os
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import assert_close
from threadpoolctl import threadpool_info

import leanfit as lf

EVERYTHING = """
import numpy as np, leanfit as lf
x = np.random.default_rng(0).normal(size=(3, 120_000))
lf.glm("I(a > 0) ~ b + c", dict(zip("abc", x)), "binomial").check()
sleep = lf.dataset("sleepstudy")
lf.lme("Reaction ~ Days + (1 | Subject)", sleep), lf.gam("Reaction ~ s(Days)", sleep)
lf.tree("Reaction ~ Days", sleep, cp="cv"), lf.compare_groups("Reaction ~ Days", sleep)
best = lf.select(lf.lm("mpg ~ .", lf.dataset("mtcars")))
lf.stability(best, 5), lf.report(best, "report.html")
"""

# The libraries come first, as some of them add warning filters of their own on import.
WATCHED = f"""
import gc, os, random, sys, warnings
import matplotlib.figure, numpy, polars, scipy.linalg, scipy.optimize, scipy.special, scipy.stats
from threadpoolctl import threadpool_info

def state():
    return (
        list(warnings.filters), dict(dict.items(matplotlib.rcParams)), dict(os.environ),
        hash(random.getstate()), hash(repr(numpy.random.get_state())), numpy.geterr(),
        {{each["filepath"]: each["num_threads"] for each in threadpool_info()}},
        polars.Config.state(), gc.get_threshold(), sys.getrecursionlimit(),
    )

before = state()
exec({EVERYTHING!r})
changed = [(old, new) for old, new in zip(before, state()) if old != new]
assert not changed, changed
assert "matplotlib.pyplot" not in sys.modules and "pandas" not in sys.modules
"""


def run_python(script, folder, **variables):
    command, env = [sys.executable, "-c", script], os.environ | variables
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr[-2000:]
    return run.stdout


def test_importing_and_calling_change_no_setting(tmp_path):
    run_python(WATCHED, tmp_path)


def test_nothing_is_written_where_it_is_installed(tmp_path):
    home = tmp_path / "site" / "leanfit"
    shutil.copytree(Path(lf.__file__).parent, home, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions would not stop an administrator, but a file in the place of each cache does.
    for folder in {source.parent for source in home.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "cache").touch()
    before = sorted(home.rglob("*"))
    script = f"{EVERYTHING}\nimport leanfit.kernels.subset_tree\nprint(lf.__file__)"
    places = {"PYTHONPATH": str(home.parent), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert str(home) in run_python(script, tmp_path, **places)
    assert sorted(home.rglob("*")) == before


@pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")
def test_fits_and_figures_from_several_threads_are_right():
    def analyse(seed):
        x, z, noise = np.random.default_rng(seed).normal(size=(3, 40_000 if seed % 2 else 300))
        levels = np.array(list("abcdefg"))[np.arange(len(x)) % (3 + seed % 4)]
        table = {"y": seed * x + np.sin(z) + noise, "x": x, "z": z, "g": levels}
        fits = [
            lf.stepwise(lf.lm("y ~ x * g + z", table)).model,
            lf.glm("I(y > 0) ~ z + g", table, "binomial"),
            lf.gam("y ~ x + s(z)", table),
            lf.lme("y ~ x + (1 | g)", table),
        ]
        fits[0].plot("coefficients").draw_without_rendering()
        return np.concatenate([fit.fitted[:20] for fit in fits])

    alone = [analyse(seed) for seed in range(6)]
    before = list(warnings.filters), threadpool_info()
    with ThreadPoolExecutor(6) as pool:
        assert_close(np.array([*pool.map(analyse, [*range(6)] * 2)]), np.array(alone * 2), 1e-6)
    assert (list(warnings.filters), threadpool_info()) == before


@pytest.mark.parametrize(
    ("library", "extra", "work"),
    [
        ("sklearn", "sklearn", "import leanfit.sklearn"),
        ("pyreadstat", "stat", "lf.read('a.sav')"),
        ("distributed", "dask", "lf.lm('y ~ x', lf.scan('a.csv', scheduler='nothing://'))"),
    ],
)
def test_a_missing_extra_says_how_to_get_it(library, extra, work, tmp_path):
    for name in ("a.sav", "a.csv"):
        (tmp_path / name).write_text("y,x\n1,2\n2,4\n4,5\n")
    script = (
        f"import sys, leanfit as lf\nsys.modules[{library!r}] = None\n"
        f"try: {work}\nexcept lf.LeanfitError as error: print(error)"
    )
    assert f'pip install ".[{extra}]"' in run_python(script, tmp_path)


def test_results_display_in_a_jupyter_kernel(tmp_path):
    pytest.importorskip("nbclient")
    script = """
import nbclient, nbformat
cells = [
    'import leanfit as lf; fit = lf.lm("mpg ~ wt + hp", lf.dataset("mtcars"))',
    "fit", "fit.check()", "fit.explain()", "lf.select(fit)", "lf.anova(fit)", "fit.plot()",
]
book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
nbclient.execute(book, kernel_name="python3")
for cell in book.cells[1:]:
    print(*(kind for output in cell.outputs for kind in sorted(output.get("data", ["other"]))))
"""
    shown = run_python(script, tmp_path, JUPYTER_PATH=str(Path(sys.prefix, "share", "jupyter")))
    assert shown.splitlines() == ["text/html text/plain"] * 5 + ["image/png text/plain"]
