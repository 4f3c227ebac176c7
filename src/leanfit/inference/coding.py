"""Frames whose terms keep their columns when others go, as Type II and III tests need."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from leanfit.design import Design, Frame
from leanfit.design.evaluate import Rows
from leanfit.design.spec import Coding, Part
from leanfit.formula import Term


@dataclass(frozen=True, eq=False)
class _Pinned(Design):
    """Without this, `a:b` would grow to take the place of a dropped `a`."""

    parts: Mapping[Term, tuple[Part, ...]]

    def coded_parts(self) -> Iterator[tuple[Part, ...]]:
        return (self.parts[term] for term in self.formula.terms)


class _SumCoded(Frame):
    """The baseline counts -1 in each of its factor's columns, so effects sum to zero."""

    def part_columns(self, part: Part, where: Rows) -> Any:
        columns = super().part_columns(part, where)
        return columns.astype(np.int8) - ~columns.any(axis=0) if part.first_level else columns

    def is_sparse(self, coding: Coding) -> bool:
        return super().is_sparse(coding) and not any(part.first_level for part in coding.parts)


def pinned(frame: Frame) -> Frame:
    """The same columns, of which every submodel is a slice."""
    design = frame.design
    parts = {t: c.parts for t, c in zip(design.formula.terms, design.codings, strict=True)}
    return replace(
        frame, design=_Pinned(design.formula, design.learned, design.levels, design.widths, parts)
    )


def sum_coded(frame: Frame) -> Frame:
    """The pinned frame under sum-to-zero coding."""
    frame = pinned(frame)
    return _SumCoded(**{field.name: getattr(frame, field.name) for field in fields(frame)})
