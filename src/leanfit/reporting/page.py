"""Write a result as one self-contained HTML page."""

import os
from collections.abc import Sequence
from pathlib import Path

from leanfit.display import Block, Note, Paragraph, Picture, to_page, write_whole
from leanfit.errors import LeanfitError
from leanfit.models.fit import Fit
from leanfit.results import Result
from leanfit.selection.selection import Selection
from leanfit.selection.validation import cross_validate

_FOLDS = 10
_Section = tuple[str, Sequence[Block]]


def report(result: Result, path: str | os.PathLike[str], source: str = "") -> Path:
    """Write a fit, a selection or any other result as an HTML page that needs no network.

    Args:
        result: What to present.
        path: Where to write. A file already there is replaced only once the page is complete.
        source: The name of the data, for the title.
    """
    if not isinstance(result, Result):
        raise LeanfitError(f"`report` takes a fit or a selection, not a {type(result).__name__}.")
    page = Path(path)
    if page.suffix.lower() not in (".html", ".htm"):
        raise LeanfitError(f"A report is an HTML page, so `{page}` should end in .html.")
    model = result.model if isinstance(result, Selection) else result
    lead = [*result.sentences(), *map(Note, result.notes)]
    if isinstance(model, Fit):
        title = f"A model of {model.frame.design.formula.response}"
        sections = _model_sections(model)
        if isinstance(result, Selection):
            tests = result.inference()
            sections.insert(0, ("How the model was chosen", result.account()))
            sections.insert(2, ("Tests that allow for the search", [tests.grid()]))
            sections.append(("Accuracy on unseen rows", _validation(result)))
    else:
        title, sections = "Results", [("In full", [*result.blocks(), _figure(result)])]
    write_whole(page, to_page(title + (f" in {source}" if source else ""), sections, lead))
    return page


def _model_sections(fit: Fit) -> list[_Section]:
    return [("The model", fit.blocks()[1:]), ("Residual plots", fit.pictures())]


def _validation(selection: Selection) -> list[Block]:
    n_rows = selection.maximal.frame.n_rows
    try:
        validation = cross_validate(selection, min(_FOLDS, n_rows))
    except LeanfitError as error:
        return [Paragraph(f"The search could not be repeated on fewer rows. {error}")]
    return [*validation.sentences(), *validation.blocks()[2:], *map(Note, validation.notes)]


def _figure(result: Result) -> Picture:
    return Picture(result.plot(), "A chart of the table above.")
