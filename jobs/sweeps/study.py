"""A study file, and the combinations of its lists."""

import itertools
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import SweepError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MOST_RUNS = 100_000

Settings = dict[str, Any]
Axis = list[Settings]


@dataclass(frozen=True)
class Study:
    folder: Path  # where its relative paths start
    output: Path
    repetitions: int
    files: dict[str, str]  # options that write a file, and the ending of its name
    axes: list[Axis]

    def names(self) -> set[str]:
        return {key for axis in self.axes for key in axis[0]}

    def values(self, key: str) -> list[Any]:
        return [step[key] for axis in self.axes for step in axis if key in step]

    def combinations(self) -> Iterator[Settings]:
        for steps in itertools.product(*self.axes):
            yield {key: value for step in steps for key, value in step.items()}


def _load(path: Path) -> Settings:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SweepError(f"cannot read '{path}': {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise SweepError(f"'{path}' is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SweepError(
            f"'{path}' is not TOML: {error}; write key = value, with text in straight quotes"
        ) from None


def _check_count(key: str, value: object) -> None:
    if type(value) is not int or value < 1:
        raise SweepError(f"{key} is {value!r}, but must be a whole number from 1, without quotes")


def _check_value(key: str, value: object) -> None:
    if key in ("ranks", "ranks-per-node"):
        _check_count(key, value)
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, str | int | float) or "\0" in str(item):
            raise SweepError(f"{key} holds {item!r}; give text in quotes, a number, true or false")


def _axis(table: Settings) -> Axis:
    """The lists of one table advance together."""
    lists = {
        key.replace("_", "-"): value if isinstance(value, list) else [value]
        for key, value in table.items()
    }
    for key, values in lists.items():
        if not values:
            raise SweepError(f"{key} is an empty list, which leaves no run; fill or remove it")
        for value in values:
            _check_value(key, value)
    if len({len(values) for values in lists.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(values)}" for key, values in lists.items())
        raise SweepError(
            f"the lists under [together] must be equally long, but {lengths}; "
            "other keys go above that line"
        )
    return [dict(zip(lists, step, strict=True)) for step in zip(*lists.values(), strict=True)]


def _axes(settings: Settings) -> list[Axis]:
    groups = settings.pop("together", [])
    groups = groups if isinstance(groups, list) else [groups]
    if not all(isinstance(group, dict) and group for group in groups):
        raise SweepError("'together' must be a table of lists; put them under a line [together]")
    tables = [*({key: value} for key, value in settings.items()), *groups]
    keys = [key.replace("_", "-") for table in tables for key in table]
    for key in keys:
        if keys.count(key) > 1:
            raise SweepError(f"{key} is given twice; keep one")
    return [_axis(table) for table in tables]


def _files(files: object) -> dict[str, str]:
    if not isinstance(files, dict):
        raise SweepError(f'files is {files!r}; write it as files = {{ edges = "links.csv" }}')
    for key, name in files.items():
        # A plain ending could clash with the run's own .h5, .json or .log.
        if not isinstance(name, str) or "." not in name or "/" in name or "\0" in name:
            raise SweepError(f"files.{key} is {name!r}; give a name such as 'links.csv', no folder")
    return files


def read_study(path: Path) -> Study:
    settings = _load(path)
    output = settings.pop("output", None)
    if not isinstance(output, str) or not output or "\0" in output:
        raise SweepError(f"'{path}' must name one folder for the runs, as in output = \"runs/a\"")
    repetitions = settings.pop("repetitions", 1)
    _check_count("repetitions", repetitions)
    folder = path.absolute().parent.resolve()
    files = _files(settings.pop("files", {}))
    output_folder = (folder / Path(output).expanduser()).resolve()
    study = Study(folder, output_folder, repetitions, files, _axes(settings))
    if "command" not in study.names():
        raise SweepError(f"'{path}' names no command; add one, as in command = \"permute\"")
    count = repetitions * math.prod(map(len, study.axes))
    if count > MOST_RUNS:
        raise SweepError(f"{count:,} runs are past the limit of {MOST_RUNS:,}; split the study")
    return study
