"""Terms and data to a learned, frozen design; a design and any rows to columns."""

from leanfit.design.frame import Frame, LeftOut
from leanfit.design.learn import bind, learn, relearn
from leanfit.design.spec import Design

__all__ = ["Design", "Frame", "LeftOut", "bind", "learn", "relearn"]
