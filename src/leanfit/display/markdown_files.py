"""A Markdown page with its figures in a folder beside it."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from leanfit.display.blocks import Page
from leanfit.display.files import explained, write_whole
from leanfit.display.images import images_of
from leanfit.display.markdown import to_markdown
from leanfit.errors import LeanfitError

_FIGURE_LINK = re.compile(rb"/(figure-\d+-[0-9a-f]{8}\.png)\)")


def figure_folder(path: Path) -> Path:
    folder = path.with_name(f"{path.stem}_files")
    if folder.exists() and not folder.is_dir():
        raise LeanfitError(
            f"The figures of `{path}` go in the folder `{folder}`, but a file has that name. "
            "Move it, or choose another name."
        )
    return folder


def write_markdown(page: Page, path: Path) -> None:
    """Write the figures under new names and the page last, so the old page is whole till then."""
    blocks, folder = page.flattened(), figure_folder(path)
    images = images_of(blocks)
    files = {
        figure: _place(folder, count, png.data)
        for count, (figure, png) in enumerate(images.items(), 1)
    }
    links = {
        figure: quote(f"{folder.name}/{file.name}", errors="surrogateescape")
        for figure, file in files.items()
    }
    outdated = _linked_figures(path, folder) - set(files.values())
    new = {file: images[figure].data for figure, file in files.items() if not file.exists()}
    is_new_folder = not folder.exists()
    try:
        for file, data in new.items():
            with explained(folder):
                folder.mkdir(exist_ok=True)
            write_whole(file, data)
        write_whole(path, to_markdown(blocks, links, top=1))
    except BaseException:
        _remove(new)
        if is_new_folder:
            with suppress(OSError):
                folder.rmdir()
        raise
    _remove(outdated)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]


def _place(folder: Path, count: int, data: bytes) -> Path:
    """A name made from the content, which passes over a figure that the user has edited."""
    while (file := folder / f"figure-{count}-{_digest(data)}.png").exists():
        if _is_untouched(file):
            break
        count += 1
    return file


def _is_untouched(file: Path) -> bool:
    with suppress(OSError):
        return file.stem.endswith(_digest(file.read_bytes()))
    return False


def _linked_figures(path: Path, folder: Path) -> set[Path]:
    """The figures that were written for the page now at `path`, and are still as written."""
    with suppress(OSError):
        files = (folder / name.decode() for name in _FIGURE_LINK.findall(path.read_bytes()))
        return set(filter(_is_untouched, files))
    return set()


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()
