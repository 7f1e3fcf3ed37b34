"""Reads the traces of the Takt network simulator. See docs/analysis.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError

if TYPE_CHECKING:
    from .runs import collect
    from .trace import Trace
    from .trace import open_trace as open

__all__ = ["InputError", "Trace", "collect", "open"]

# Loaded on first use, so that takt-analyze starts before NumPy does.
_HOMES = {
    "Trace": ("trace", "Trace"),
    "collect": ("runs", "collect"),
    "open": ("trace", "open_trace"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'takt' has no attribute '{name}'")
    module, original = _HOMES[name]
    return getattr(import_module(f".{module}", __name__), original)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
