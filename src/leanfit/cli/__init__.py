"""The command line. It uses the public interface, like any other program."""

from leanfit.cli.commands import main

__all__ = ["main"]
