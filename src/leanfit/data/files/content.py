"""A file's bytes, expanded within a limit, and their text."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np

from leanfit.data.files.options import Account, option
from leanfit.errors import LeanfitError

COMPRESSIONS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}
MAX_EXPANDED = 2 << 30  # bytes

_PIECE = 1 << 20
_HELD_UNCHECKED = 256 << 20  # A file that expands further is measured first, and then read again.
# Among all its code pages, the library takes short Western files for Central European ones.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def is_compressed(file: Path) -> bool:
    return file.suffix.lower() in COMPRESSIONS


def opened(file: Path) -> Any:
    """A stream of the file's bytes, expanded if it is compressed."""
    return COMPRESSIONS[file.suffix.lower()](file) if is_compressed(file) else file.open("rb")


def require_expandable(size: int, file: Path) -> None:
    if size > MAX_EXPANDED:
        raise LeanfitError(
            f"`{file}` expands past the limit of {MAX_EXPANDED >> 30} GiB in memory. "
            "Unpack it, or save it as CSV or Parquet."
        )


def content_of(file: Path) -> bytes:
    if not is_compressed(file):
        return file.read_bytes()
    held, size = [], 0
    for piece in pieces_of(file):
        require_expandable(size := size + len(piece), file)
        if size <= _HELD_UNCHECKED:
            held.append(piece)
    return b"".join(held if size <= _HELD_UNCHECKED else pieces_of(file))


def pieces_of(file: Path) -> Iterator[bytes]:
    """The expanded bytes of a compressed file."""
    lines = 0
    try:
        with opened(file) as stream:
            while piece := stream.read1(_PIECE):
                lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
                yield piece
    except (EOFError, zlib.error, lzma.LZMAError):
        raise LeanfitError(
            f"`{file}` is cut off or damaged at line {lines + 1:,}. Copy or download it again."
        ) from None


def encoding_of(content: bytes) -> str | None:
    """The first of the usual encodings that the bytes obey."""
    if content.isascii():
        return "utf_8"
    from charset_normalizer import from_bytes

    # Its test for garbled text rejects columns of prices and units, so that is turned off.
    matches = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)


def text_of(content: bytes, account: Account) -> str:
    given = account.options.encoding
    if (encoding := given or encoding_of(content)) is None:
        raise not_text(account)
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise LeanfitError(f"`{account.name}` is not written in {encoding}.") from None
    if encoding == "cp1252" and not given:
        account.assume("The text was taken to be in the Windows Western code page, cp1252.")
    return text.removeprefix("\ufeff")


def not_text(account: Account) -> LeanfitError:
    return LeanfitError(
        f"`{account.name}` is not text in UTF-8, UTF-16 or Windows Western. Give its format, as in "
        f"{option('format', 'xlsx')}, or its encoding, as in {option('encoding', 'utf-16-le')}."
    )
