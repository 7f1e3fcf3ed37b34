"""One trace file: its attributes, and its groups as tables that are read on demand."""

from __future__ import annotations

import json
import math
import os
import traceback
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from .arrays import Array, pieces
from .errors import InputError, NotATraceError

if TYPE_CHECKING:
    import pandas as pd

    from .geometry import Geometry

FORMAT_VERSION = 1

# A file ends in a JSON copy of its text attributes, this mark, and the copy's length and checksum.
TEXT_MARK = b"takt-text:"
FOOTER_BYTES = len(TEXT_MARK) + 16

# What a row's position means, in the tables where it means something.
ROW_NAMES = {
    "cycles": "cycle",
    "links": "node",
    "nodes": "node",
    "packets": "packet",
    "ranks": "rank",
}

LEADING = ("route", "cycle", "node", "port", "packet", "source", "destination", "hops", "moved")


def plain(value: Any) -> Any:
    """An HDF5 attribute as the Python value that it stands for."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str):
        value = value.encode(errors="surrogateescape")
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


class Trace:
    """An open trace. Each group is an attribute, such as `.packets`, holding a pandas table."""

    def __init__(self, path: Path, file: h5py.File) -> None:
        self.path = path
        self._file = file
        self._datasets: dict[str, h5py.Dataset] = {}
        self._texts = self._read_texts()
        self.summary: dict[str, Any] = self.attributes("/")

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<takt.Trace {str(self.path)!r}: {self.title}>"

    def __contains__(self, name: str) -> bool:
        return name in self._file

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self.tables)]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self.tables:
            raise AttributeError(str(self._no_table(name)))
        table = self.__dict__[name] = self.table(name)
        return table

    def close(self) -> None:
        self._datasets.clear()
        self._file.close()

    @property
    def command(self) -> str:
        """Whose tables the trace has: a tailored all-to-all runs as `permute` does."""
        command = str(self.summary.get("command", ""))
        return "permute" if command == "alltoall" and "method" in self.summary else command

    @property
    def on_routers(self) -> bool:
        return "vcs" in self.summary

    @property
    def unsent(self) -> int:
        """Unreachable packets that a collective never gave to the routers. They have no rows."""
        return self.count("unsent") if "unsent" in self.summary else 0

    @property
    def title(self) -> str:
        network = self.summary.get("network", "an unnamed network")
        return f"{self.summary.get('command', '')} on {network}"

    @property
    def options(self) -> dict[str, Any]:
        """The run's resolved options, by their long names."""
        options = self.summary.get("options")
        return options if isinstance(options, dict) else {}

    @cached_property
    def tables(self) -> list[str]:
        """The names of all groups that have columns, nested ones as `schedule/products`."""
        found: list[str] = []
        self._file.visit(found.append)
        groups = (name for name in found if isinstance(self._file[name], h5py.Group))
        return [name for name in groups if self.columns(name)]

    def damaged(self, cause: str) -> InputError:
        return InputError(f"'{self.path}' is damaged: {cause}; copy it again or repeat the run")

    def count(self, key: str) -> int:
        """A whole number that the summary must have."""
        value = self.summary.get(key)
        if not isinstance(value, int) or value < 0:
            raise self.damaged(f"its attribute '{key}' is {value!r}, not a count")
        return value

    def attributes(self, name: str) -> dict[str, Any]:
        """The attributes of a group or of a column."""
        found = self._object(name)
        texts = self._texts.get(found.name, {})
        return {
            str(key): plain(texts[key] if key in texts else found.attrs[key]) for key in found.attrs
        }

    def dataset(self, name: str) -> h5py.Dataset:
        """A column, such as `links/load`, still on disk. Slicing it gives a NumPy array."""
        if name not in self._datasets:
            found = self._object(name)
            if not isinstance(found, h5py.Dataset) or not found.shape:
                raise self.damaged(f"/{name} is not a column")
            self._datasets[name] = found
        return self._datasets[name]

    def column(self, name: str) -> Array:
        return np.asarray(self.dataset(name)[:])

    def blocks(self, name: str) -> Iterator[tuple[slice, Array]]:
        """A column in pieces of bounded size, each with the rows that it covers."""
        dataset = self.dataset(name)
        for rows in pieces(len(dataset), (1 << 20) // max(math.prod(dataset.shape[1:]), 1)):
            yield rows, dataset[rows]

    def total(self, name: str) -> int:
        return sum(int(values.sum(dtype=np.int64)) for _, values in self.blocks(name))

    def columns(self, table: str) -> list[str]:
        group = self._file.get(table)
        if not isinstance(group, h5py.Group):
            raise self._no_table(table)
        return [name for name, item in group.items() if isinstance(item, h5py.Dataset)]

    def shape(self, table: str) -> tuple[int, ...]:
        """The shape of a table's widest column. All columns have its number of rows."""
        shapes = {self.dataset(f"{table}/{name}").shape for name in self.columns(table)}
        widest: tuple[int, ...] = max(shapes, key=len, default=(0,))
        if not shapes <= {widest, widest[:1]}:
            raise self.damaged(f"the columns of /{table} differ in length")
        return widest

    def axes(self, name: str, rows: slice) -> dict[str | None, range]:
        """What numbers a table's rows: one range, with or without a name, or a product of two."""
        shape = self.shape(name)
        first = 1 if name == "cycles" else 0
        numbers = range(first, first + shape[0])[rows]
        if len(shape) == 1:
            return {ROW_NAMES.get(name): numbers}
        switches = self.summary.get("switches", self.summary.get("nodes"))
        by_link = shape == (switches, self.summary.get("ports"))
        outer, inner = ("node", "port") if by_link else ("row", "column")
        return {outer: numbers, inner: range(math.prod(shape[1:]))}

    def arrays(self, name: str, rows: slice) -> dict[str, Array]:
        """A table's columns. A nodes x ports array gives a row per link."""
        shape, data = self.shape(name), {}
        for column in _in_reading_order(self.columns(name)):
            values = self.dataset(f"{name}/{column}")[rows]
            spread = len(shape) > values.ndim
            data[column] = values.repeat(math.prod(shape[1:])) if spread else values.ravel()
        if name == "links" and self._geometry:
            data |= self._geometry.link_ends(range(shape[0])[rows])
        return data

    @cached_property
    def _geometry(self) -> Geometry | None:
        """None unless the trace has the wiring that /links is about."""
        from .geometry import Geometry
        from .network import Network

        network = Network(self) if "network" in self else None
        if network and network.is_known and self.shape("links") == (network.nodes, network.ports):
            return Geometry(network)
        return None

    def parts(self, name: str, rows: int) -> Iterator[slice]:
        """Ranges of stored rows that give about `rows` rows each; one if the table is empty."""
        shape = self.shape(name)
        return pieces(max(shape[0], 1), rows // max(math.prod(shape[1:]), 1))

    def table(self, name: str, start: int = 0, stop: int | None = None) -> pd.DataFrame:
        """The stored rows from `start` up to `stop`."""
        import pandas as pd

        axes = self.axes(name, slice(start, stop))
        levels = [pd.RangeIndex(r.start, r.stop, name=label) for label, r in axes.items()]
        index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)
        table = pd.DataFrame(self.arrays(name, slice(start, stop)), index=index, copy=False)
        if name == "links" and self._geometry:
            names = self._geometry.directions
            ports = np.tile(np.arange(len(names), dtype=np.int16), len(table) // len(names))
            table["direction"] = pd.Categorical.from_codes(ports, pd.Index(names))
        if name == "ranks" and "host" in table:
            table["host"] = table["host"].map(dict(enumerate(self.hosts)))
        return table

    def chunks(self, name: str, rows: int = 1 << 20) -> Iterator[pd.DataFrame]:
        """A table in parts of about `rows` rows; an empty table gives one empty part."""
        for part in self.parts(name, rows):
            yield self.table(name, part.start, part.stop)

    @property
    def hosts(self) -> list[str]:
        hosts = self.attributes("ranks").get("hosts") if "ranks" in self else None
        return [str(host) for host in hosts] if isinstance(hosts, list) else []

    def _read_texts(self) -> dict[str, dict[str, str]]:
        """HDF5's own copy has no checksum, and damage to it can hang or crash the reader."""
        with self.path.open("rb") as stream:
            end = stream.seek(-FOOTER_BYTES, os.SEEK_END)
            footer = stream.read()
            if not footer.startswith(TEXT_MARK):
                return {}
            with suppress(ValueError):
                length, checksum = divmod(int(footer[len(TEXT_MARK) :], 16), 1 << 32)
                stream.seek(max(end - length, 0))
                text = stream.read(min(length, end))
                if zlib.adler32(text) == checksum:
                    return dict(json.loads(text))
        raise self.damaged("the text of its attributes has changed")

    def _object(self, name: str) -> Any:
        if not self._file:
            raise InputError(f"'{self.path}' is closed; open it again to read /{name}")
        if name not in self._file:
            raise self.damaged(f"it lacks /{name}")
        return self._file[name]

    def _no_table(self, name: str) -> InputError:
        remedy = f"it has {', '.join(self.tables)}"
        if name in ("packets", "hops"):
            remedy = f"repeat the run with --detail {name}"
        return InputError(f"'{self.path}' has no table '{name}'; {remedy}")


def _in_reading_order(columns: list[str]) -> list[str]:
    """HDF5 lists names alphabetically; the columns that identify a row belong first."""
    return [name for name in LEADING if name in columns] + [c for c in columns if c not in LEADING]


def _unreadable(path: Path, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.errno:
        return InputError(f"cannot read '{path}': {os.strerror(error.errno)}; name a trace file")
    if h5py.is_hdf5(path):
        return InputError(f"'{path}' is cut short or damaged; copy it again or repeat the run")
    return InputError(f"'{path}' is not a Takt trace, nor any HDF5 file; write one with --trace")


def _check_format(trace: Trace) -> None:
    if trace.summary.get("format") != "takt-trace":
        raise NotATraceError(f"'{trace.path}' is not a Takt trace; write one with --trace")
    version = trace.count("format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"'{trace.path}' has format version {version}, and this package reads up to "
            f"{FORMAT_VERSION}; install the takt package that came with the simulator"
        )


@contextmanager
def _blaming_the_file(path: Path) -> Iterator[None]:
    """h5py meets damage only where it reads, and then raises errors of many types."""
    try:
        yield
    except (OSError, RuntimeError, KeyError, ValueError, TypeError) as error:
        *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("h5py"):
            raise _unreadable(path, error) from error
        raise


def _open_file(path: str | os.PathLike[str]) -> h5py.File:
    """Many cluster disks have no locks. Yet HDF5 refuses to open one file both with and without
    them, and the user's own h5py.File takes them, so they come first."""
    try:
        return h5py.File(path, "r")
    except OSError as error:
        if isinstance(error, BlockingIOError) or "lock" not in str(error):
            raise
        return h5py.File(path, "r", locking=False)


def open_trace(path: str | os.PathLike[str]) -> Trace:
    """Opens a trace and reads only its attributes. Raises InputError for any other file."""
    with _blaming_the_file(Path(path)), ExitStack() as on_error:
        trace = Trace(Path(path), on_error.enter_context(_open_file(path)))
        _check_format(trace)
        on_error.pop_all()
    return trace


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Trace]:
    """An open trace, in which damage that is met later raises InputError too."""
    with _blaming_the_file(Path(path)), open_trace(path) as trace:
        yield trace
