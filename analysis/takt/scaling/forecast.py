"""Forecasts run times from the simulator's dry-run counts and a model of the interconnect."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import ceil_div
from ..errors import InputError
from ..replay.workloads import WORKLOADS
from ..trace import reading

# A dry run needs no trace, and must never be told by a file's options where to write.
DROPPED = ("detail", "watch-packets", "watch-cycles", "trace", "checkpoint", "overwrite", "config")


@dataclass
class Machine:
    latency: float  # seconds per message
    bandwidth: float  # bytes per second that one rank can send
    max_ranks: int

    def __post_init__(self) -> None:
        for option, value in (("bandwidth", self.bandwidth), ("max-ranks", self.max_ranks)):
            if value <= 0:
                raise InputError(f"--{option} is {value:g}; give a number above 0")

    def __str__(self) -> str:
        return f"{self.latency * 1e6:g} µs per message, {self.bandwidth / 1e9:g} GB/s per rank"


class NoForecastError(Exception):
    """One workload cannot be forecast; the others still can."""


def find_program(given: str | None) -> str | None:
    name = given or os.environ.get("TAKT")
    found = shutil.which(name or "takt")
    if name and not found:
        raise InputError(f"'{name}' is not a program; give --takt or TAKT the simulator's path")
    return found


def _dry_run(program: str, command: str, config: Path, ranks: int) -> dict[str, Any]:
    words = [
        program,
        command,
        "--config",
        str(config),
        "--dry-run",
        "--ranks",
        str(ranks),
        "--json",
    ]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise NoForecastError(done.stderr.strip() or f"the dry run ended with {done.returncode}")
    try:
        counts: dict[str, Any] = json.loads(done.stdout)
    except ValueError as error:
        raise NoForecastError(f"'{program}' did not print the JSON of a dry run") from error
    return counts


def _counted(runs: pd.DataFrame) -> pd.DataFrame:
    """By rank count, the medians of what the runs measured."""
    rows = []
    for path in runs["path"]:
        with reading(path) as trace:
            ranks = trace.count("ranks")
            rows.append(
                {
                    "ranks": ranks,
                    "computing": trace.column("ranks/compute_seconds").sum(),
                    "measured_seconds": trace.summary["seconds"],
                    "measured_bytes": trace.column("ranks/bytes_sent").max(),
                }
            )
    return pd.DataFrame(rows).groupby("ranks").median()


def _row(counts: dict[str, Any], nodes: int, computing: float, machine: Machine) -> dict[str, Any]:
    messages, sent = np.array(counts["rank_messages"]), np.array(counts["rank_bytes_sent"])
    exchange = float((messages * machine.latency + sent / machine.bandwidth).max())
    compute = computing * ceil_div(nodes, counts["ranks"]) / nodes
    return {
        "ranks": counts["ranks"],
        "forecast_seconds": compute + exchange,
        "compute_seconds": compute,
        "exchange_seconds": exchange,
        **{key: counts[f"{key}_per_rank"] for key in ("memory_bytes", "messages", "bytes_sent")},
    }


def forecast(runs: pd.DataFrame, program: str, machine: Machine) -> pd.DataFrame:
    """For the runs of one workload: a row for each measured rank count and each power of two."""
    run = runs.iloc[0]
    if run["command"] not in WORKLOADS:
        raise NoForecastError(f"there is no model of '{run['command']}'")
    counted, nodes = _counted(runs), int(run["nodes"])
    most = min(machine.max_ranks, nodes)
    ranks = sorted({*(1 << power for power in range(most.bit_length())), most, *counted.index})
    options = run["options"] if isinstance(run["options"], dict) else {}
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "options.json")
        config.write_text(json.dumps({k: v for k, v in options.items() if k not in DROPPED}))
        counts = [_dry_run(program, run["command"], config, count) for count in ranks]
    computing = float(counted["computing"].iloc[0])
    table = pd.DataFrame([_row(each, nodes, computing, machine) for each in counts])
    table = table.join(counted.drop(columns="computing"), on="ranks")
    table.insert(0, "workload", run["workload"])
    return table.assign(
        error_percent=100 * (table["forecast_seconds"] / table["measured_seconds"] - 1),
        calibration=table["ranks"] == counted.index[0],
    )
