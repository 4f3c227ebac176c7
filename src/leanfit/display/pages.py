"""A page written as a file, in the format that its suffix names."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from leanfit.display.blocks import Page
from leanfit.display.files import require_writable, write_whole
from leanfit.display.html import page_html
from leanfit.errors import LeanfitError, listing


def require_format(path: str | os.PathLike[str], suffixes: Collection[str]) -> Path:
    """The path with `~` expanded, if it has one of the suffixes and could be written."""
    target = require_writable(path)
    if suffix_of(target) not in suffixes:
        raise LeanfitError(
            f"A file's ending chooses its format, so `{target}` should end in "
            f"{listing(suffixes, 'or')}."
        )
    return target


def suffix_of(path: Path) -> str:
    """The usual spelling of the path's suffix."""
    suffix = path.suffix.lower()
    return {".htm": ".html", ".markdown": ".md"}.get(suffix, suffix)


def require_page_format(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that `write_page` could not write, before any slow work is done for it."""
    target = require_format(path, _WRITERS)
    if suffix_of(target) == ".md":
        from leanfit.display.markdown_files import figure_folder

        figure_folder(target)
    return target


def write_page(page: Page, path: str | os.PathLike[str]) -> Path:
    """Write the page. A file already at `path` is replaced only once the new one is complete."""
    target = require_page_format(path)
    _WRITERS[suffix_of(target)](page, target)
    return target


def _write_html(page: Page, path: Path) -> None:
    write_whole(path, page_html(page))


def _write_markdown(page: Page, path: Path) -> None:
    from leanfit.display.markdown_files import write_markdown

    write_markdown(page, path)


def _write_word(page: Page, path: Path) -> None:
    from leanfit.display.word import to_word

    write_whole(path, to_word(page))


_WRITERS: dict[str, Callable[[Page, Path], None]] = {
    ".html": _write_html,
    ".md": _write_markdown,
    ".docx": _write_word,
}
