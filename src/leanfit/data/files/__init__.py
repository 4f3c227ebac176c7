"""Files as people save them. Libraries decode and parse; this package decides what they mean."""

from leanfit.data.files.file import File, read, scan
from leanfit.data.files.formats import is_file_name

__all__ = ["File", "is_file_name", "read", "scan"]
