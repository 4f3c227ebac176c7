"""A page written as a file, in the format that its suffix names."""

import os
from pathlib import Path

from leanfit.display.blocks import Page
from leanfit.display.files import require_writable, write_whole
from leanfit.display.html import to_page
from leanfit.errors import LeanfitError


def require_page_format(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that `write_page` could not write, before any slow work is done for it."""
    target = require_writable(path)
    if target.suffix.lower() not in (".html", ".htm"):
        raise LeanfitError(f"A report is an HTML page, so `{target}` should end in .html.")
    return target


def write_page(page: Page, path: str | os.PathLike[str]) -> Path:
    """Write the page. A file already at `path` is replaced only once the new one is complete."""
    target = require_page_format(path)
    write_whole(target, to_page(page.title, page.sections, page.lead, page.footer))
    return target
