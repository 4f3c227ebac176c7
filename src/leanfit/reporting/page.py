"""Write a result as a whole analysis: the answer, its grounds, its limits and its code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import leanfit as lf
from leanfit.display import Block, Code, Heading, Page, Paragraph, require_page_format, write_page
from leanfit.display.progress import Progress
from leanfit.errors import LeanfitError
from leanfit.prose.voice import voice_of
from leanfit.reporting.rows import source_name
from leanfit.reporting.script import Script
from leanfit.reporting.sections import Analysis
from leanfit.results import Checkable, Result
from leanfit.results.origin import Origin, origin_of
from leanfit.selection.folds import DEFAULT_FOLDS


def report(
    result: Result,
    path: str | os.PathLike[str],
    title: str | None = None,
    style: str = "plain",
    random_sample: str | None = None,
    randomised: Iterable[str] | str | None = None,
    order: Any = None,
) -> Path:
    """Write the whole analysis behind a fit, a test or a selection.

    Args:
        result: What to present.
        path: Ends in `.html`, `.md` or `.docx`. A file there is replaced once the new one is whole.
        title: By default, one that names the response and the data.
        style: As in `explain`; and so are `random_sample` and `randomised`.
        order: As in `check`.
    """
    if not isinstance(result, Result):
        kind = type(result).__name__
        raise LeanfitError(f"`report` takes a fit, a test or a selection, not a {kind}.")
    require_page_format(path)
    voice = voice_of(style, random_sample, randomised)
    options = {"title": title, "style": style, "random_sample": random_sample, "order": order}
    options["randomised"] = list(voice.randomised) or None
    call = origin_of("report", (result, Path(path).name), options)
    with Progress("Writing the report"):
        script = Script()
        name = script.expression(call.arguments[0])
        checks = result.check(order) if isinstance(result, Checkable) else None
        analysis = Analysis(result, checks, voice, script.sources)
        lead, sections = analysis.lead(), [part for part in analysis.sections() if part[1]]
        sections.append(("Code", _code(script, name, analysis, call)))
        footer = f"Made with leanfit {lf.__version__}."
        return write_page(Page(str(title or _title(analysis)), lead, sections, footer), path)


def _title(analysis: Analysis) -> str:
    if analysis.model:
        subject = f"A model of {analysis.model.frame.design.formula.response}"
    else:
        first = analysis.result.body()[0]
        subject = first.text if isinstance(first, Heading) else "Results"
    return f"{subject} in {source_name(analysis.sources[0])}" if analysis.sources else subject


def _code(script: Script, name: str, analysis: Analysis, call: Origin) -> list[Block]:
    script.write("print", [name])
    if analysis.checks:
        order = (call.keywords or {})["order"]
        argument = "" if order is None else f"order={script.expression(order)}"
        script.write("print", [f"{name}.check({argument})"])
    if analysis.model:
        folds = "" if analysis.folds == DEFAULT_FOLDS else f", folds={analysis.folds}"
        script.write("print", [f"lf.cross_validate({name}{folds})"])
    script.write(*script.call(call))
    text = "This repeats the analysis."
    if not script.is_complete:
        text = "This repeats the analysis, once your own data stands in place of each `...`."
    return [Paragraph(text), Code(str(script), language="python")]
