"""Whether there is enough data for so many coefficients."""

from leanfit.diagnostics.finding import Finding, Verdict
from leanfit.display import number, percent
from leanfit.errors import counted
from leanfit.kernels.scores import Score

_FEWEST_ROWS = 3  # for each parameter
_WIDEST_GAP = 0.05
_AMPLE_EVENTS, _FEWEST_EVENTS = 10, 5  # for each slope
_SIMPLIFY = "Fit fewer terms or gather more data, and judge the model by `cross_validate`."


def sample_size(n_rows: int, n_parameters: float, score: Score | None = None) -> Finding:
    """Rows for each parameter. With a least-squares `score`, also what adjusting costs its R²."""
    if not n_parameters:
        return Finding("sample_size", "ok", "The model estimates no coefficient.")
    each = n_rows / n_parameters
    evidence = f"{counted(n_rows, 'row')} for {_coefficients(n_parameters)}: {_each(each)} each."
    verdict: Verdict = "ok"
    if score is not None and score.r_squared - score.adj_r_squared > _WIDEST_GAP:
        verdict = "doubtful"
        evidence += (
            f" R² falls from {percent(score.r_squared)} to {percent(score.adj_r_squared)} when "
            "adjusted, so part of the fit is noise."
        )
    if each < _FEWEST_ROWS:
        verdict, evidence = "problem", f"{evidence} At least {_FEWEST_ROWS} each are needed."
    advice = "" if verdict == "ok" else _SIMPLIFY
    return Finding("sample_size", verdict, evidence, advice, each, method="rows per coefficient")


def events_per_parameter(events: float, phrase: str, n_slopes: int, remedy: str = "") -> Finding:
    """Yes/no rows and counts carry only as much information as they have events.

    `phrase` counts them in words, as in "59 events".
    """
    each = events / max(n_slopes, 1)
    evidence = phrase
    evidence += f" for {counted(n_slopes, 'slope')}: {_each(each)} each." if n_slopes else "."
    found = Finding("sample_size", "ok", evidence, statistic=each, method="events per slope")
    if each >= _AMPLE_EVENTS:
        return found
    return found._replace(
        verdict="problem" if each < _FEWEST_EVENTS else "doubtful",
        evidence=f"{evidence} Below {_AMPLE_EVENTS}, estimates tend to be too extreme.",
        advice=f"{_SIMPLIFY} {remedy}".strip(),
    )


def _coefficients(count: float) -> str:
    return f"{number(count, 3)} coefficient{'s' * (count != 1)}"


def _each(value: float) -> str:
    """Rounded down, so that a value under a limit never reads as the limit."""
    return f"{int(value):,}" if value >= 10 else number(int(10 * value) / 10)
