"""What hop rows add to a traced run, with logging and sorting, against a plain write."""

import time
from pathlib import Path

from benchmarks import Bench

CASES = [
    ("permute", "--network", "hypercube:20", "--repeat", "4"),
    ("fanout", "--network", "hypercube:11"),
]


def plain_write_seconds(path: Path, size: int) -> float:
    piece = memoryview(b"x" * (4 << 20))
    started = time.perf_counter()
    with path.open("wb", buffering=0) as file:
        for done in range(0, size, len(piece)):
            file.write(piece[: size - done])
    seconds = time.perf_counter() - started
    path.unlink()
    return seconds


def traced(bench: Bench, words: tuple[str, ...], detail: str, ranks: int) -> tuple[float, int]:
    """The quickest run's seconds, and the trace's size."""
    path = bench.folder / "trace.h5"
    seconds, size = float("inf"), 0
    for _ in range(bench.arguments.tries):
        summary = bench.once(*words, "--trace", path, "--detail", detail, ranks=ranks)
        seconds, size = min(seconds, summary["wall_seconds"]), path.stat().st_size
        path.unlink()
    return seconds, size


def run(bench: Bench) -> None:
    for words in CASES:
        for ranks in (1, 2):
            base_seconds, base_size = traced(bench, words, "packets", ranks)
            seconds, size = traced(bench, words, "hops", ranks)
            tries = range(bench.arguments.tries)
            plain = size / min(plain_write_seconds(bench.folder / "plain", size) for _ in tries)
            rate = (size - base_size) / (seconds - base_seconds)
            work = f"hop rows, {words[0]}, {words[2]}, {ranks} rank{'s' * (ranks > 1)}"
            note = f"{rate / 1e6:.0f} against {plain / 1e6:.0f} MB/s"
            note += f"; the whole run {size / seconds / 1e6:.0f} MB/s"
            bench.row(work, rate / plain, "of a plain write", at_least=0.5, note=note)
