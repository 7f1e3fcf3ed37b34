"""Reads the traces of the Takt network simulator. See docs/analysis.md."""

from .errors import InputError
from .runs import collect
from .trace import Trace
from .trace import open_trace as open

__all__ = ["InputError", "Trace", "collect", "open"]
