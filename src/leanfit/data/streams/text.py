"""Large text files, in pieces that each get the reading that the whole would get."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from leanfit.data.files.body import finished_rows, kept_columns
from leanfit.data.files.columns import require_columns
from leanfit.data.files.content import encoding_of, not_text, opened
from leanfit.data.files.delimited import any_cells
from leanfit.data.files.layout import Layout
from leanfit.data.files.options import Account, option
from leanfit.data.files.regular import regular_cells
from leanfit.data.streams.typist import Typist
from leanfit.display.progress import Progress
from leanfit.errors import LeanfitError, quoted

_PIECE = 16 << 20  # characters
_HEAD = 1 << 20
_LEAST_TAIL = 1 << 16  # A shorter end joins the piece before it, which can then tell a footer.


@dataclass(frozen=True, eq=False)
class _Text:
    """A file, and what its top shows."""

    file: Path
    account: Account
    encoding: str
    layout: Layout
    top: str  # the lines above the data

    @staticmethod
    def of(file: Path, account: Account) -> "_Text":
        with opened(file) as stream:
            start = stream.read(_HEAD)
        is_wide = start[:2] in (b"\xff\xfe", b"\xfe\xff")
        whole_lines = start[:100] if is_wide else start[: start.rfind(b"\n") + 1 or None]
        encoding = account.options.encoding or ("utf_16" if is_wide else encoding_of(whole_lines))
        if encoding is None:
            raise not_text(account)
        with io.TextIOWrapper(opened(file), encoding, errors="replace") as text:
            head = (text.read(_HEAD) + text.readline(_PIECE)).removeprefix("\ufeff")
        layout = Layout.of(head, account)
        n_above = (layout.rows[0].line if layout.rows else layout.header.data_line) - 1
        top = "".join(f"{line}\n" for line in head.split("\n")[:n_above])
        return _Text(file, account, encoding, layout, top)

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(opened(self.file), self.encoding)

    def pieces(self, chunk_rows: int | None) -> Iterator[tuple["_Piece", str]]:
        """Whole rows, which may have line ends within quotation marks."""
        row_length = max((sum(map(len, row.cells)) for row in self.layout.rows), default=0)
        size = chunk_rows * (row_length + self.layout.width) if chunk_rows else _PIECE
        with self.open() as stream:
            for _ in range(self.top.count("\n")):
                stream.readline()
            n_lines, place, text = 0, stream.tell(), self._rows(stream, size)
            while True:
                after, following = stream.tell(), self._rows(stream, size)
                if is_last := len(following) < min(size, _LEAST_TAIL):
                    text += following
                piece = _Piece(self, place, len(text), n_lines, text.count("\n"), is_last)
                yield piece, text
                if is_last:
                    return
                n_lines, place, text = n_lines + piece.n_lines, after, following

    def _rows(self, stream: io.TextIOWrapper, size: int) -> str:
        lines = [stream.read(size), stream.readline(_PIECE)]
        if len(lines[-1]) == _PIECE:
            raise LeanfitError(f"`{self.account.name}` has a line past the limit of 16 MiB.")
        is_open, n_more = sum(line.count('"') for line in lines) % 2, 0
        # An inch mark opens no quotation, so the search for its partner must end somewhere.
        while is_open and n_more < _HEAD and (line := stream.readline(_HEAD)):
            lines.append(line)
            is_open, n_more = (is_open + line.count('"')) % 2, n_more + len(line)
        return "".join(lines)


@dataclass(frozen=True, eq=False)
class _Piece:
    source: _Text
    place: int
    length: int
    lines_before: int  # of the data
    n_lines: int
    is_last: bool

    def cells(self, text: str, account: Account) -> pl.DataFrame:
        layout, whole = self.source.layout, self.source.top + text.removeprefix("\ufeff")
        account.lines_before = self.lines_before
        if not self.is_last:
            account.options.footer = 0
        cells = regular_cells(whole.encode("utf-8", "replace"), layout, account.options)
        return any_cells(whole, layout, account) if cells is None else cells


class Cursor:
    """Keeps a file open between pieces, since a seek rereads all of a compressed one."""

    def __init__(self) -> None:
        self._stream: io.TextIOWrapper | None = None
        self._next: tuple[_Text, int] | None = None

    def text(self, piece: _Piece) -> str:
        if self._stream is None or self._next != (piece.source, piece.lines_before):
            self.close()
            self._stream = piece.source.open()
            self._stream.seek(piece.place)
        self._next = piece.source, piece.lines_before + piece.n_lines
        return self._stream.read(piece.length)

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()


@dataclass(frozen=True, eq=False)
class _TextPart:
    piece: _Piece
    names: dict[int, str]  # of the columns that are kept, by position
    typist: Typist
    n_rows: int

    def read(self, columns: Sequence[str], cursor: Cursor) -> pl.DataFrame:
        piece, account = self.piece, self.piece.source.account.for_part(0)
        cells = piece.cells(cursor.text(piece), account)
        rows = finished_rows(cells, self.names, piece.source.layout.header, account)
        return self.typist.typed(rows, account)[list(columns)]


def text_parts(
    files: Sequence[Path], account: Account, chunk_rows: int | None
) -> tuple[list[str], list[_TextPart]]:
    """The names of the columns, and the parts."""
    parts: list[_TextPart] = []
    typist = Typist()
    with Progress() as progress:
        for file in files:
            own = replace(account, name=str(file)) if len(files) > 1 else account
            for part in _parts_of(_Text.of(file, own), typist, chunk_rows):
                parts.append(part)
                n_rows = sum(each.n_rows for each in parts)
                progress.say(f"Looking through `{account.name}`: {n_rows:,} rows so far")
            names, latest = (list(each.names.values()) for each in (parts[0], parts[-1]))
            require_same_names(names, latest, files[0], file)
    typist.settle(account)
    return names, parts


def _parts_of(source: _Text, typist: Typist, chunk_rows: int | None) -> Iterator[_TextPart]:
    header, names, n_before = source.layout.header, None, 0
    typist.separator = source.layout.separator
    try:
        for piece, text in source.pieces(chunk_rows):
            account = source.account.for_part(n_before)
            cells = piece.cells(text, account)
            if names is None:
                names = kept_columns(cells, header, source.account)
                account.options.types = source.account.options.types
            rows = finished_rows(cells, names, header, account)
            source.account.adopt(account)
            require_columns(rows, account)
            typist.learn(rows, account)
            n_before += rows.height
            yield _TextPart(piece, names, typist, rows.height)
    except UnicodeError:
        raise LeanfitError(
            f"`{source.account.name}` is not written in {source.encoding} throughout. "
            f"Give its encoding, as in {option('encoding', 'cp1252')}."
        ) from None


def require_same_names(first: list[str], other: list[str], one: Path, file: Path) -> None:
    if odd := sorted(set(first) ^ set(other)):
        raise LeanfitError(
            f"`{one}` and `{file}` do not have the same columns: only one has {quoted(odd)}."
        )
