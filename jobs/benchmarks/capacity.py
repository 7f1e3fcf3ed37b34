"""Multiring capacity: the linear program, the slotted rings against memcpy, and the search."""

import os
from unittest import mock

from benchmarks import Bench


def multiring(nodes: int, rings: int) -> str:
    return f"multiring:{nodes}:steps={','.join(map(str, range(1, rings, 2)))}:opposite"


def run(bench: Bench) -> None:
    optimal = ("--assignment", "optimal")
    for nodes, rings, distances in [
        (64, 8, "uniform"),
        (4096, 64, "uniform"),
        (4096, 64, "inverse-square"),
    ]:
        words = ("--network", multiring(nodes, rings), "--distances", distances, *optimal)
        seconds = bench.best("capacity", *words)["wall_seconds"]
        bench.row(f"optimum, {nodes} nodes, {rings} rings, {distances}", seconds, "s", at_most=10)

    # Too few cycles to settle in, so that every release runs the same number.
    for nodes, rings, distances, cycles, target in [
        (256, 16, "uniform", 15000, None),
        (65536, 16, "uniform", 8000, 0.05),
        (65536, 4, "hyperbolic", 8000, 0.05),
        (65536, 2, "exponential:0.9", 2000, 0.05),
        (65536, 8, "inverse-square", 500, 0.05),
    ]:
        words = ("--network", multiring(nodes, rings), "--distances", distances, *optimal)
        result = bench.best("capacity", *words, "--simulate", "--cycles", cycles)
        rate = result["slot_moves"] / result["seconds"]
        work = f"slotted rings, {nodes} nodes, {rings} rings, {distances}"
        note = f"{rate / 1e6:,.0f} million slot moves/s"
        bench.row(work, rate / bench.memcpy_rate, "R", at_least=target, note=note)
        gain = 1 if distances in ("uniform", "hyperbolic") else 2
        bench.gain(work, "capacity", *words, "--simulate", "--cycles", cycles, at_least=gain)
        with mock.patch.dict(os.environ, TAKT_INSTRUCTIONS="avx2"):
            run_words = ("capacity", *words, "--simulate", "--cycles", cycles)
            bench.gain(f"{work}, without AVX-512", *run_words, at_least=gain)

    switched = ("--network", "multiring:65536", "--switched", "--simulate", "--cycles", 40)
    result = bench.best("capacity", *switched)
    rate = result["slot_moves"] / result["seconds"] / bench.memcpy_rate
    bench.row("slotted rings, multiring:65536, switched", rate, "R", at_least=0.05)
    bench.gain("slotted rings, multiring:65536, switched", "capacity", *switched, at_least=2)

    for nodes, rings in [(16, 4), (256, 16)]:
        result = bench.best("rings", "--nodes", nodes, "--rings", rings)
        note = f"capacity {result['capacity']:.1f}"
        bench.row(f"rings, {nodes} nodes, {rings} rings", result["wall_seconds"], "s", note=note)
