"""The router model's results against BookSim 2's. It needs --booksim, and a few minutes."""

import math

from benchmarks import Bench
from benchmarks.routers import Work, booksim, last_figure

CASES = [
    Work("mesh", 8, 2),
    Work("mesh", 8, 2, flits=4),
    Work("mesh", 8, 2, flits=4, traffic="transpose"),
    Work("mesh", 8, 2, flits=4, traffic="complement"),
    Work("mesh", 12, 2, flits=8, vcs=4, buffer=4),
    Work("mesh", 4, 3, flits=2, vcs=1),
    Work("torus", 8, 2, flits=4),
    Work("torus", 4, 3, vcs=4),
    Work("torus", 7, 2, flits=6, vcs=4, buffer=2),
    Work("hypercube", 2, 6, flits=16, vcs=3, buffer=16),
    Work("hypercube", 2, 5, flits=4),
]
WARMUP, CYCLES = 2000, 6000
HOP_CYCLES = 5
KNEE_RANGE, KNEE_STEPS = 0.16, 4


def theirs(bench: Bench, work: Work, load: float) -> tuple[float, float]:
    """Mean latency, infinite if BookSim finds the network unstable, and mean links crossed."""
    periods = {"sample_period": WARMUP, "warmup_periods": 1, "max_samples": 1 + CYCLES // WARMUP}
    output = booksim(bench, work, load, latency_thres="2000.0", **periods)
    if "unstable" in output:
        return math.inf, 0
    return last_figure("Packet latency average =", output), last_figure(
        "Hops average =", output
    ) - 1


def ours(bench: Bench, work: Work, load: float) -> tuple[float, float]:
    run = bench.once(*work.words(), "--load", f"{load:.6f}", "--warmup", WARMUP, "--cycles", 30000)
    return run["latency_mean"], run["hops_mean"]


def their_knee(bench: Bench, work: Work, near: float, most_latency: float) -> float:
    """By bisection; a knee outside the range comes out at its edge, and so misses the target."""
    low, high = near * (1 - KNEE_RANGE), min(near * (1 + KNEE_RANGE), 1)
    for _ in range(KNEE_STEPS):
        load = (low + high) / 2
        low, high = (load, high) if theirs(bench, work, load)[0] <= most_latency else (low, load)
    return (low + high) / 2


def compare(bench: Bench, what: str, takt: float, peer: float, percent: float) -> None:
    note = f"{takt:.4g} against {peer:.4g}"
    bench.row(what, 100 * abs(takt / peer - 1), "% apart", at_most=percent, note=note)


def run(bench: Bench) -> None:
    for work in CASES if bench.arguments.booksim else ():
        name = f"{work.network}, {work.traffic}, {work.flits} flits, {work.vcs} x {work.buffer}"
        knee = bench.once(*work.words(), "--sweep", "--warmup", WARMUP, "--cycles", CYCLES)["knee"]
        (idle, hops), (their_idle, their_hops) = (f(bench, work, knee / 50) for f in (ours, theirs))
        # So few packets differ in their mean distance by chance, which is evened out.
        their_idle += HOP_CYCLES * (hops - their_hops)
        compare(bench, f"{name}: zero-load latency", idle, their_idle, 1)
        for share in (0.5, 0.8):
            takt, peer = (f(bench, work, share * knee)[0] for f in (ours, theirs))
            compare(bench, f"latency at load {share * knee:.3g}", takt, peer, 5)
        compare(bench, "knee", knee, their_knee(bench, work, knee, 3 * their_idle), 10)
