"""Tables as CSV."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from .output import new_file
from .trace import Trace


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


def write_csv(parts: Iterable[pd.DataFrame], stream: TextIO) -> None:
    for number, part in enumerate(parts):
        table = part.reset_index(drop=part.index.names[0] is None, allow_duplicates=True)
        for name in table.select_dtypes(exclude=["number", "bool"]):
            table[name] = table[name].map(_inert)
        header = [_inert(name) for name in table.columns] if number == 0 else False
        table.to_csv(stream, header=header, index=False, lineterminator="\n")


def save_csv(parts: Iterable[pd.DataFrame], path: Path, overwrite: bool) -> None:
    with new_file(path, overwrite) as temporary, temporary.open("w", encoding="utf-8") as stream:
        write_csv(parts, stream)


def table_parts(trace: Trace, name: str) -> Iterable[pd.DataFrame]:
    """A table of the trace in chunks; `summary` is its attributes, as one row."""
    if name == "summary" and name not in trace:
        return [pd.DataFrame([trace.summary])]
    trace.shape(name)  # An unknown table is refused now, before any file is made.
    return trace.chunks(name, 1 << 18)
