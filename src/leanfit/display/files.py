"""Writing a file so that a failure never leaves half of one."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from leanfit.errors import LeanfitError


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write bytes or UTF-8 text. If that fails, a file already at `path` is left as it was."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    target = require_writable(path)
    with explained(path), replacing(target) as draft:
        draft.write_bytes(data)


def require_writable(path: str | os.PathLike[str]) -> Path:
    """The path with `~` expanded, if a file could be written there."""
    if not isinstance(path, str | os.PathLike):
        raise LeanfitError(f"`path` must be the name of a file, not a {type(path).__name__}.")
    with explained(path):
        target = Path(path).expanduser()
        _require_writable(target)
    return target


@contextmanager
def explained(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn a failure to write `path` into an error that names it and the cause."""
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise LeanfitError(
            f"Cannot write `{os.fspath(path)}`: {cause[:1].lower()}{cause[1:].rstrip('.')}."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place if all goes well."""
    target = path.resolve()  # a link keeps pointing at the new content
    draft = target.with_name(f".leanfit-{os.urandom(6).hex()}.tmp")
    try:
        # `tempfile` would make a file that only its owner can read.
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _require_writable(path: Path) -> None:
    """Refuse what a rename would overwrite in silence, or fail on with a vague message."""
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder. Add a file name")
    if not path.parent.is_dir():
        raise OSError(errno.ENOENT, f"there is no folder `{path.parent}`. Create it first")
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "the file is read-only")
