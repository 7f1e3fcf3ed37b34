"""What the mirror, groups, dodging and --crossbar cost, and what a node's crossbar needs."""

import csv
import random
from collections import defaultdict

from benchmarks import Bench

CUBE = ("permute", "--network", "hypercube:20")
VARIANTS = ["--mirror", "--per-node 3", "--fail-node 5", "--fail-cables 1%", "--crossbar"]
CROSSBARS = ["hypercube:16", "multiring:64K", "hypercube:8:radix=4", "torus:16x16x16x16"]
PATTERNS = ["random", "transpose", "bit-reverse"]
FUNNEL_BITS, FUNNELS = 12, 20


def _crossbar_row(bench: Bench, work: str, runs: list[dict[str, int]]) -> None:
    depth, held = (max(run[key] for run in runs) for key in ("crossbar_depth", "peak_buffer"))
    speedup = max(run["crossbar_speedup"] for run in runs)
    bench.row(f"crossbar, {work}", speedup, "speed-up", note=f"depth {depth}, {held} in a node")


def _passing_node_0(bench: Bench, network: str) -> list[tuple[int, int]]:
    """Every source and destination whose path on a binary hypercube leads through node 0."""
    bench.once("schedule", "--network", network, "--output", "funnel.csv", "--overwrite")
    words = defaultdict(list)
    with (bench.folder / "funnel.csv").open() as file:
        for row in csv.DictReader(file):
            words[int(row["route"])].append((int(row["cycle"]), 1 << int(row["port"])))
    pairs = []
    for route, word in words.items():
        source = 0
        for _, bit in sorted(word)[:-1]:
            source ^= bit
            pairs.append((source, source ^ route))
    return pairs


def _funnels(bench: Bench) -> None:
    network = f"hypercube:{FUNNEL_BITS}"
    pairs, runs = _passing_node_0(bench, network), []
    for seed in range(FUNNELS):
        random.Random(seed).shuffle(pairs)
        chosen: dict[int, int] = {}
        taken = set()
        for source, destination in pairs:
            if source not in chosen and destination not in taken:
                chosen[source] = destination
                taken.add(destination)
        rows = "".join(f"{source},{destination}\n" for source, destination in chosen.items())
        (bench.folder / "pairs.csv").write_text("source,destination\n" + rows)
        words = ("--network", network, "--traffic", "file:pairs.csv", "--crossbar")
        runs.append(bench.once("permute", *words))
    _crossbar_row(bench, f"{network}, worst of {FUNNELS} funnels", runs)


def run(bench: Bench) -> None:
    plain = bench.best(*CUBE)["hops_per_second"]
    for words in VARIANTS:
        slowdown = plain / bench.best(*CUBE, *words.split())["hops_per_second"]
        bench.row(f"time per hop, {CUBE[2]} {words} against without", slowdown, "times")
    for network in CROSSBARS:
        for pattern in PATTERNS:
            for mirror in ("", " --mirror"):
                words = f"{network} --traffic {pattern}{mirror}"
                result = bench.once("permute", "--network", *words.split(), "--crossbar")
                _crossbar_row(bench, words, [result])
    _funnels(bench)
