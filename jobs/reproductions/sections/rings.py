"""How good a set of steps is, beside the best one."""

from collections.abc import Iterator
from statistics import mean

from ..findings import PODLAZOV, Claim, Finding, listed, noting
from ..lab import Lab

NESTED = [
    (16, "1,3"),
    (16, "1,2,3"),
    (32, "1,2,3"),
    (32, "1,2,3,7"),
    (64, "1,2,3,7"),
    (64, "1,2,3,5,7"),
]
LARGEST_NESTED = [(128, "1,2,3,5,7"), (128, "1,2,3,5,7,9")]
SQUARE_ROOT = [(16, "1,3"), (64, "1,2,3,7"), (256, "1,2,3,5,7,9,11,13")]
DISTANCES = ("uniform", "triangular", "hyperbolic", "inverse-square", "exponential:0.1")


def _optimum(nodes: int, steps: str) -> str:
    return f"capacity --network multiring:{nodes}:steps={steps}:opposite --assignment optimal"


def _search(nodes: int, rings: int) -> str:
    return f"rings --nodes {nodes} --rings {rings} --paired --distinct --effort 0.2"


def _shortfall(lab: Lab, nodes: int, steps: str) -> tuple[float, bool]:
    """The mean over all distances, and whether every search was complete."""
    given = lab.each("capacity", _optimum(nodes, steps) + " --distances {}", DISTANCES)
    search = _search(nodes, 2 * len(steps.split(",")))
    best = [lab.run(f"{search} --distances {distances}") for distances in DISTANCES]
    gaps = [max(1 - ours / run["capacity"], 0) for ours, run in zip(given, best, strict=True)]
    return mean(gaps), all(run["exhaustive_in_pairs"] for run in best)


def _nested(lab: Lab, cases: list[tuple[int, str]]) -> Finding:
    gaps, complete = zip(*(_shortfall(lab, *case) for case in cases), strict=True)
    sets = ", ".join(f"±{steps} at N = {nodes}" for nodes, steps in cases)
    claim = Claim(f"Nested sets' mean shortfall over the five distances: {sets}", PODLAZOV)
    return noting(
        "Beside the best legal sets, all assigned optimally. "
        + ("Every set is tried." if all(complete) else "Better sets would only widen it."),
        claim.holds("16% at most", ", ".join(f"{gap:.1%}" for gap in gaps), max(gaps) <= 0.16),
    )


def _corridor(lab: Lab, give_up: float) -> tuple[float, float]:
    """The least and the most capacity per node, under one assignment for all distances."""
    also = " ".join(f"--also {distances}" for distances in DISTANCES[1:])
    runs = [lab.run(f"{_optimum(*case)} {also} --give-up {give_up}") for case in SQUARE_ROOT]
    ratios = [c / run["nodes"] for run in runs for c in (run["capacity"], *run["also_capacities"])]
    return min(ratios), max(ratios)


def _bands(lab: Lab) -> Iterator[Finding]:
    cases = [(64, "1,2,3,5"), (256, "1,2,3,5,7,9,11,13"), (1024, "1,2," + listed(range(3, 30, 2)))]
    lines = [_optimum(nodes, steps.replace(" ", "")) for nodes, steps in cases]
    stated = [nodes / 2 - 2 * nodes**0.5 + 6 for nodes, _ in cases]
    claim = Claim("Cable of √N nested rings: N/2 − 2√N + 6; N = 64, 256, 1024", PODLAZOV)
    yield claim.equal(stated, lab.each("cable", "{}", lines))
    claim = Claim("In one fibre, a ring of step S takes S bands, and so these as many", PODLAZOV)
    yield noting(
        "A band holds at most ⌊N/S⌋ links, so S bands do only if S divides N, or if light can "
        "change its band on the way.",
        claim.equal(stated, lab.each("bands", "{}", lines)),
    )
    nested = lab.run(lines[1])["capacity_per_cost"]
    switched = "capacity --network multiring:256:radix=16 --switched --crosspoint-cost {}"
    gains = [nested / other for other in lab.each("capacity_per_cost", switched, (32, 2048))]
    subject = (
        "Capacity per cost of the nested rings over the switched multiring's; N = 256, packets of "
        "b = 512 and 32K bits, addresses of a = 16"
    )
    yield noting(
        "We price an interface at a and a crosspoint at b, which at radix √N gives about his 2b/a.",
        Claim(subject, PODLAZOV).holds("many times: 64, 4096", listed(gains), min(gains) >= 64),
    )


def run(lab: Lab) -> Iterator[Finding]:
    sizes = [(16, 4), (32, 6), (64, 8), (128, 10)]
    ours = [lab.run(_search(nodes, rings))["capacity"] for nodes, rings in sizes]
    counts = [rings for _, rings in sizes]
    subject = f"The best m rings carry about m²; m = {listed(counts)} at N = 16, 32, 64, 128"
    claim = Claim(subject, PODLAZOV, ("Best rings: capacity", "rings m", counts))
    ratios = [capacity / rings**2 for capacity, rings in zip(ours, counts, strict=True)]
    yield noting(
        f"Ours are {min(ratios):.2f} to {max(ratios):.2f} times m², by optimal assignments. The "
        "dissertation fitted its factor to heuristic ones.",
        claim.yields([rings**2 for rings in counts], ours),
    )
    yield _nested(lab, NESTED)
    yield _nested(lab, LARGEST_NESTED)
    claim = Claim("C/N with √N rings and one assignment for all five; N = 16, 64, 256", PODLAZOV)
    exact, (low, high) = _corridor(lab, 0)[0], _corridor(lab, 0.004)
    yield noting(
        f"It gives up 0.4% of the uniform optimum; no exact optimum passes {exact:.2f}.",
        claim.holds("0.8 to 2.6", f"{low:.2f} to {high:.2f}", low > 0.8 and high < 2.6, "open"),
    )
    yield from _bands(lab)
