"""What the suites of jobs/benchmark share.

A suite is a module here with `run(bench)` and, if it takes options, `add_arguments(parser)`.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Summary = dict[str, Any]

PAUSED = 75  # the exit status after --pause-at

# Root may run, and so may more ranks than cores. Neither changes a run that needs neither.
MPI_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def memcpy_rate() -> float:
    """R: 4-byte words per second between two buffers of 4 MiB, the best of five tries."""
    size, copies = 4 << 20, 100
    source, target = (ctypes.create_string_buffer(b"x" * size) for _ in range(2))
    memcpy = ctypes.CDLL(None).memcpy
    quickest = float("inf")
    for _ in range(5):
        started = time.perf_counter()
        for _ in range(copies):
            memcpy(target, source, ctypes.c_size_t(size))
        quickest = min(quickest, time.perf_counter() - started)
    return copies * size / 4 / quickest


class Bench:
    """Runs the program, and prints the figures as a Markdown table."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.memcpy_rate = 0.0
        self.met = self.missed = 0

    def begin(self, suite: str) -> None:
        self.memcpy_rate = memcpy_rate()
        print(f"\n{suite}: R = {self.memcpy_rate / 1e9:.1f} billion words/s\n")
        print("| Work | Measured | Target |\n|---|---|---|", flush=True)

    def once(self, *words: object, ranks: int = 1, launcher: Sequence[str] = ()) -> Summary:
        """The JSON summary of one run in the scratch folder, with `wall_seconds` added."""
        launcher = launcher or (["mpirun", "-n", str(ranks)] if ranks > 1 else [])
        command = [*launcher, str(self.arguments.takt.resolve()), *map(str, words), "--json"]
        started = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**MPI_DEFAULTS, **os.environ},
            capture_output=True,
            text=True,
            check=False,
        )
        wall_seconds = time.perf_counter() - started
        if done.returncode not in (0, 1, PAUSED) or not done.stdout:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return {**json.loads(done.stdout), "wall_seconds": wall_seconds}

    def by_turns(
        self, *rivals: Callable[[], Summary], by: str = "seconds", discards: str = ""
    ) -> list[Summary]:
        """Each rival's best of --tries runs. They take turns, since a shared host's speed drifts.

        There is no further turn once every rival has taken ten seconds in one.
        """
        runs: list[list[Summary]] = [[] for _ in rivals]
        for _ in range(self.arguments.tries):
            for rival, own in zip(rivals, runs, strict=True):
                own.append(rival())
                if discards:
                    (self.folder / discards).unlink()
            if min(own[-1]["wall_seconds"] for own in runs) >= 10:
                break
        return [min(own, key=lambda run: run[by]) for own in runs]

    def best(
        self, *words: object, ranks: int = 1, by: str = "seconds", launcher: Sequence[str] = ()
    ) -> Summary:
        return self.by_turns(partial(self.once, *words, ranks=ranks, launcher=launcher), by=by)[0]

    def speedup(self, *words: object, ranks: int = 1, launcher: Sequence[str] = ()) -> float:
        """How many times as fast the run is on several ranks as on one."""
        run = partial(self.once, *words)
        one, several = self.by_turns(run, partial(run, ranks=ranks, launcher=launcher))
        return float(one["seconds"] / several["seconds"])

    def gain(
        self, work: str, *words: object, at_least: float, by: str = "seconds", discards: str = ""
    ) -> None:
        """A row for the speed against the program given as --base, if there is one."""
        if self.arguments.base:
            arguments = argparse.Namespace(**{**vars(self.arguments), "takt": self.arguments.base})
            rivals = (partial(one.once, *words) for one in (Bench(arguments, self.folder), self))
            base, ours = self.by_turns(*rivals, by=by, discards=discards)
            self.row(f"{work}, against the base", base[by] / ours[by], "times", at_least=at_least)

    def row(
        self,
        work: str,
        value: float,
        unit: str,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
        note: str = "",
    ) -> None:
        target = ""
        if at_least is not None or at_most is not None:
            met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
            self.met += met
            self.missed += not met
            bounds = ("≥", at_least), ("≤", at_most)
            target = ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
            target += "" if met else ", **missed**"
        shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        print(f"| {work} | {shown} {unit}{f' ({note})' if note else ''} | {target} |", flush=True)
