"""Circuits: planning and checking a million nodes, and how the time grows."""

import math

from benchmarks import Bench

# By family: a small network, and one of about a million nodes.
NETWORKS = [
    ("hypercube:16:doubled", "hypercube:20:doubled"),
    ("multiring:64K:radix=4:opposite", "multiring:1M:radix=4:opposite"),
    ("hypercube:10:radix=3:doubled", "hypercube:13:radix=3:doubled"),
    ("crossring:16:weak:doubled", "crossring:20:weak:doubled"),
    ("crossed:16:doubled", "crossed:20:doubled"),
]


def _measure(bench: Bench, network: str) -> tuple[float, int]:
    """Seconds to plan, lay and check the paths, and the nodes."""
    result = bench.best("circuit", "--network", network, by="wall_seconds")
    return result["setup_seconds"] + result["seconds"], result["nodes"]


def run(bench: Bench) -> None:
    plain = bench.best("permute", "--network", "hypercube:20")["seconds"]
    for pair in NETWORKS:
        small, large = (_measure(bench, network) for network in pair)
        note = f"{large[0]:.2f} s"
        bench.row(f"circuit, {pair[1]}", large[0] / plain, "permutes of hypercube:20", note=note)
        before, after = (time / (nodes * math.log2(nodes) ** 2) for time, nodes in (small, large))
        bench.row(f"time over N log² N, against {pair[0]}", after / before, "times", at_most=2)
