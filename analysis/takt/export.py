"""Tables as CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import CHUNK
from .digits import csv_rows
from .output import new_file
from .trace import Trace

if TYPE_CHECKING:
    import pandas as pd


def _inert(value: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, dict | list):
        value = json.dumps(value)
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if not isinstance(value, str):
        return value
    # The csv module does not quote a lone carriage return, which would start a new row.
    value = value.replace("\r", "\n")
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _header(names: Iterable[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_inert, names))
    return line.getvalue().encode()


def frames_as_csv(parts: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    for number, part in enumerate(parts):
        table = part.reset_index(drop=part.index.names[0] is None, allow_duplicates=True)
        for name in table.select_dtypes(exclude=["number", "bool"]):
            table[name] = table[name].map(_inert)
        if number == 0:
            yield _header(table.columns)
        yield table.to_csv(header=False, index=False, lineterminator="\n").encode()


def _integers_as_csv(trace: Trace, name: str) -> Iterator[bytes]:
    for rows in trace.parts(name, CHUNK):
        axes = [np.arange(r.start, r.stop) for label, r in trace.axes(name, rows).items() if label]
        arrays = trace.arrays(name, rows)
        if rows.start == 0:
            yield _header([*filter(None, trace.axes(name, rows)), *arrays])
        yield csv_rows([*map(np.ravel, np.meshgrid(*axes, indexing="ij")), *arrays.values()])


def table_as_csv(trace: Trace, name: str) -> Iterator[bytes]:
    """A table of the trace in parts; `summary` is its attributes, as one row."""
    if name == "summary" and name not in trace:
        import pandas as pd

        return frames_as_csv([pd.DataFrame([trace.summary])])
    # An unknown table is refused here, before any file is made.
    trace.shape(name)
    types = [trace.dataset(f"{name}/{column}").dtype for column in trace.columns(name)]
    if name != "ranks" and types and all(each.kind in "iu" for each in types):
        return _integers_as_csv(trace, name)
    return frames_as_csv(trace.chunks(name, CHUNK))


def save_csv(parts: Iterable[bytes], path: Path, overwrite: bool) -> None:
    with new_file(path, overwrite) as temporary, temporary.open("wb") as stream:
        stream.writelines(parts)
