"""Cyclic quorums: the search on small sizes, the constructions and the greedy method on large."""

from benchmarks import Bench

CASES = [(79, "best", 10), (150, "best", 10), (1 << 20, "best", 1), (65536, "greedy", 5)]


def run(bench: Bench) -> None:
    for nodes, method, limit in CASES:
        result = bench.best("quorum", "--nodes", nodes, "--method", method)
        work, note = f"quorum, {nodes} nodes, {method}", f"{result['size']} elements"
        bench.row(work, result["wall_seconds"], "s", at_most=limit, note=note)
