"""What a trace adds to a run: hop rows, with logging and sorting, against a plain write."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import Bench

CASES = [
    ("permute", "--network", "hypercube:20", "--repeat", "4"),
    ("fanout", "--network", "hypercube:11"),
]


class Written(NamedTuple):
    size: int
    cached_seconds: float
    flushed_seconds: float


def timed(write: Callable[[], object], path: Path) -> Written:
    started = time.perf_counter()
    write()
    cached = time.perf_counter()
    with path.open("rb") as file:
        os.fsync(file.fileno())
    written = Written(path.stat().st_size, cached - started, time.perf_counter() - started)
    path.unlink()
    return written


def quickest(tries: list[Written]) -> Written:
    return Written(*map(min, zip(*tries, strict=True)))


def write_plainly(path: Path, size: int) -> None:
    piece = memoryview(b"x" * (4 << 20))
    with path.open("wb", buffering=0) as file:
        for done in range(0, size, len(piece)):
            file.write(piece[: size - done])


def compare(bench: Bench, words: tuple[str, ...], ranks: int) -> None:
    path = bench.folder / "trace.h5"
    trace = partial(bench.once, *words, "--trace", path, "--detail", ranks=ranks)
    tries: tuple[list[Written], ...] = [], [], []
    # By turns, since a write's speed depends on how lately its pages were in use.
    for _ in range(bench.arguments.tries):
        tries[0].append(timed(partial(trace, "packets"), path))
        tries[1].append(timed(partial(trace, "hops"), path))
        tries[2].append(timed(partial(write_plainly, path, tries[1][0].size), path))
    without, with_hops, plain = map(quickest, tries)
    for clock, target in ("cached_seconds", "page cache"), ("flushed_seconds", "disk"):
        added = getattr(with_hops, clock) - getattr(without, clock)
        rate, plain_rate = (
            (with_hops.size - without.size) / added,
            plain.size / getattr(plain, clock),
        )
        work = f"hop rows to the {target}, {words[0]}, {words[2]}, {ranks} rank{'s' * (ranks > 1)}"
        note = f"{rate / 1e6:.0f} against {plain_rate / 1e6:.0f} MB/s"
        bench.row(work, rate / plain_rate, "of a plain write", at_least=0.5, note=note)


def run(bench: Bench) -> None:
    for words in CASES:
        for ranks in (1, 2):
            compare(bench, words, ranks)
    # A new file each time, since replacing one waits for the disk.
    hops = (*CASES[0], "--trace", "hops.h5", "--detail", "hops")
    bench.gain("permute --detail hops", *hops, at_least=2, by="wall_seconds", discards="hops.h5")
