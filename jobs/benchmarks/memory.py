"""Peak memory above that of an idle rank, with and without cut cables."""

from statistics import median

from benchmarks import Bench
from benchmarks.sharing import peak_bytes

CASES = [("permute", "hypercube:24", 64), ("fanout", "hypercube:16", 512)]


def _idle_bytes(bench: Bench, command: str) -> float:
    """MPI's start varies by a megabyte, which is a fifth of what fan-out takes on a rank."""
    runs = (bench.once(command, "--network", "hypercube:1") for _ in range(9))
    return float(median(run["peak_rss_bytes"] for run in runs))


def run(bench: Bench) -> None:
    # A resident set counts the pages that ranks share in each of them, so two ranks are measured
    # by their proportional sets.
    both_idle = peak_bytes(bench, "permute --network hypercube:8 --repeat 9000", 2)
    for command, network, target in CASES:
        idle = _idle_bytes(bench, command)
        for faults in ("", "--fail-cables 1%@1" if command == "fanout" else "--fail-cables 1%"):
            line = f"{command} --network {network} {faults}"
            alone = bench.once(*line.split())
            one = alone["peak_rss_bytes"] - idle
            work = f"memory, {command}, {network}{', 1% of cables cut' if faults else ''}"
            note = f"in {alone['seconds']:.1f} s"
            bench.row(work, one / alone["nodes"], "bytes/node", at_most=target, note=note)
            if faults or command != "fanout":  # which takes too little to tell
                each = (peak_bytes(bench, line, 2) - both_idle) / 2
                bench.row(f"{work}, each of two ranks", 100 * each / one, "% of one", at_most=65)
