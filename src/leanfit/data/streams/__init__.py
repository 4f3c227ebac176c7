"""Tables that are too large to hold, and so are visited a chunk at a time."""

from leanfit.data.streams.chunks import Chunks, Merge

__all__ = ["Chunks", "Merge"]
