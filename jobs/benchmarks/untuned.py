"""Commands on awkward sizes: a tiny run, and how time and memory grow at ten times the size."""

from typing import NamedTuple

from benchmarks import Bench, Summary


class Case(NamedTuple):
    words: str  # with {} for the size
    sizes: tuple[str, str, str]  # tiny, large, ten times that
    work: str  # the summary's key that measures it


PRIMES = ("13", "1000003", "10000019")
BOXES = ("3x5", "73x79x83", "163x167x173")
GRIDS = ("3x5", "997x1019", "3163x3167")
CASES = [
    Case("permute --network multiring:{}", PRIMES, "hops"),
    Case("permute --network multiring:{} --trace t.h5 --overwrite", PRIMES, "hops"),
    Case("permute --network torus:{} --traffic tornado", BOXES, "hops"),
    Case("permute --network torus:{} --fail-cables 1%@20", BOXES, "hops"),
    Case("permute --network hypercube:{} --traffic bit-reverse", ("3", "20", "23"), "hops"),
    Case("fanout --network multiring:{}", ("13", "7001", "70001"), "hops"),
    Case("alltoall --network torus:{} --single-port", ("3x5", "13x14x17", "29x31x34"), "hops"),
    Case("route --network torus:{}", ("3x5", "23x29x31", "53x59x67"), "flit_hops"),
    Case("circuit --network hypercube:{}:radix=3:doubled", ("2", "12", "14"), "hops"),
    Case("broadcast --network mesh:{}", GRIDS, "hops"),
    Case("barrier --network torus:{}", GRIDS, "cell_updates"),
    Case("info --network mesh:{}", GRIDS, "links"),
    Case("schedule --network multiring:{}:radix=3", PRIMES, "nodes"),
    Case("verify --network multiring:{}", PRIMES, "hops"),
    Case("capacity --network multiring:{}:steps=1,-1,3,-7", PRIMES, "nodes"),
    Case("embed --guest torus:{0} --host mesh:{0}", GRIDS, "guest_edges"),
    Case("quorum --nodes {}", PRIMES, "nodes"),
]


def wall(bench: Bench, case: Case, size: str) -> Summary:
    return bench.best(*case.words.format(size).split(), by="wall_seconds")


def growth(runs: list[Summary], cost: str, work: str) -> float:
    """Of the cost per work, less what a tiny run costs."""
    tiny, large, larger = runs
    ratio = (larger[cost] - tiny[cost]) / (large[cost] - tiny[cost])
    return float(ratio * large[work] / larger[work])


def run(bench: Bench) -> None:
    for case in CASES:
        runs = [wall(bench, case, size) for size in case.sizes]
        tiny, large, larger = (each["wall_seconds"] for each in runs)
        bench.row(case.words.format(case.sizes[0]), tiny, "s", at_most=0.1)
        if large < 1.25 * tiny:
            bench.row(f"the same at {case.sizes[2]}", larger, "s")
            continue
        name = f"time per work, {case.sizes[2]} against {case.sizes[1]}"
        note = f"{large:.2f} s, then {larger:.2f} s"
        bench.row(name, growth(runs, "wall_seconds", case.work), "times", at_most=1, note=note)
        if "peak_rss_bytes" not in runs[0]:
            continue
        if runs[1]["peak_rss_bytes"] > 1.25 * runs[0]["peak_rss_bytes"]:
            memory = growth(runs, "peak_rss_bytes", "nodes")
            bench.row("memory per node, likewise", memory, "times", at_most=1)
        for ranks in (3, 7):
            shared = bench.once(*case.words.format(case.sizes[2]).split(), ranks=ranks)
            bench.row(f"{ranks} ranks against one", runs[2]["seconds"] / shared["seconds"], "times")
