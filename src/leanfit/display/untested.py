"""A summary as it stands in a report that gives estimates, and no tests."""

import re
from collections.abc import Iterable
from dataclasses import replace

from leanfit.display.blocks import Block, Facts, Grid, Paragraph

_NAME = re.compile("`[^`]*`")
_TEST_TALK = re.compile(r"\bp [<=>]|p-value|[Ss]ignifican")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`])")


def without_tests(blocks: Iterable[Block]) -> list[Block]:
    """The blocks, less the columns and sentences that are about p-values."""
    return [kept for block in blocks if (kept := _trimmed(block)) is not None]


def _trimmed(block: Block) -> Block | None:
    match block:
        case Paragraph(is_test=True) | Grid(is_test=True):
            return None
        case Paragraph(text):
            return Paragraph(text) if (text := _untested(text)) else None
        case Facts(items):
            return Facts({k: v for k, v in items.items() if not _TEST_TALK.search(f"{k} = {v}")})
        case Grid(fields, _, footnote):
            kept = [field for field in fields if not field.is_test]
            footnote = "\n".join(filter(None, map(_untested, footnote.splitlines())))
            grid = replace(block, fields=kept, footnote=footnote)
            return grid if len(kept) > 1 or len(kept) == len(fields) else None
    return block


def _untested(text: str) -> str:
    sentences = _SENTENCE_END.split(text)
    return " ".join(each for each in sentences if not _TEST_TALK.search(_NAME.sub("", each)))
