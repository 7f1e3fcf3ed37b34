"""A whole run with a hop trace, start-up and simulation included, against a plain write."""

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
    return time.perf_counter() - started


def run(bench: Bench) -> None:
    path = bench.folder / "hops.h5"
    for words in CASES:
        for ranks in (1, 2):
            traced, plain, size = [], [], 0
            for _ in range(bench.arguments.tries):
                summary = bench.once(*words, "--trace", path, "--detail", "hops", ranks=ranks)
                traced.append(summary["wall_seconds"])
                size = path.stat().st_size
                path.unlink()
                plain.append(plain_write_seconds(path, size))
                path.unlink()
            work = f"hop trace, {words[0]}, {words[2]}, {ranks} rank{'s' * (ranks > 1)}"
            note = f"{size / 1e6:.0f} MB at {size / min(traced) / 1e6:.0f} MB/s"
            bench.row(work, min(plain) / min(traced), "of a plain write", at_least=0.5, note=note)
