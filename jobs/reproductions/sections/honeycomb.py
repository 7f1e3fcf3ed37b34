"""Yin and Yang's routing and broadcast on honeycomb meshes."""

from collections.abc import Iterator
from math import ceil, log2

from ..findings import REFERENCE, Claim, Finding, listed, noting
from ..lab import Lab

AUTHORS = "Yin and Yang"
SIZES = (2, 5, 10, 20)


def _unicast(lab: Lab) -> Iterator[Finding]:
    line = "info --network honeycomb:{}"
    claim = Claim(f"Nodes: 6t²; t = {listed(SIZES)}", AUTHORS)
    yield claim.equal([6 * t * t for t in SIZES], lab.each("nodes", line, SIZES))
    edges = [links / 2 for links in lab.each("links", line, SIZES)]
    yield Claim("Edges: 9t²−3t", AUTHORS).equal([9 * t * t - 3 * t for t in SIZES], edges)
    diameters = lab.each("diameter", line, SIZES)
    yield Claim("Diameter: 4t−1", AUTHORS).equal([4 * t - 1 for t in SIZES], diameters)

    shortest, ours = [], []
    for size in (3, 4):
        nodes = range(6 * size * size)
        traffic = lab.traffic(f"pairs{size}", ((s, d) for s in nodes for d in nodes if s != d))
        mean = lab.run(line.format(size))["mean_distance"]
        shortest.append(round(mean * len(nodes) * (len(nodes) - 1)))
        ours.append(lab.run(f"route --network honeycomb:{size} --traffic {traffic}")["hops"])
    yield Claim("Paths are shortest: hops of all pairs; t = 3, 4", AUTHORS).equal(shortest, ours)
    for channels, source, stated in ((2, AUTHORS, 0), (1, REFERENCE, 3)):
        line = f"route --network honeycomb:{{}} --vcs {channels} --check-deadlock"
        free = [lab.run(line.format(t), may_fail=True)["deadlock_free"] for t in (3, 4, 10)]
        subject = f"Of t = 3, 4, 10, those with cyclic dependencies at {channels} virtual network"
        yield Claim(subject + "s" * (channels > 1), source).equal([stated], [free.count(False)])
    yield Claim("Stojmenović's three-coordinate routing on one channel", REFERENCE).untested(
        "has cyclic dependencies", "Takt does not implement that routing."
    )


def _steps(lab: Lab, method: str) -> list[int]:
    """The most from three sources: both ends of the numbering, and its middle."""
    line = f"broadcast --method {method} --network honeycomb:"
    return [
        max(lab.each("steps", f"{line}{t} --source {{}}", (0, 3 * t * t, 6 * t * t - 1)))
        for t in SIZES
    ]


def _broadcast(lab: Lab) -> Iterator[Finding]:
    # A column's runs are the powers of two in its length.
    stated = [
        4 * t - 3 + max(n.bit_count() + n.bit_length() - 1 for n in range(2 * t + 1, 4 * t, 2))
        for t in SIZES
    ]
    ours = _steps(lab, "paper")
    claim = Claim("The paper's broadcast takes at most 4t−3 + j + log₂h steps", AUTHORS)
    yield claim.holds(listed(stated), listed(ours), all(map(int.__le__, ours, stated)))
    ours, logs = _steps(lab, "paper"), [ceil(log2(6 * t * t)) for t in SIZES]
    claim = Claim("It beats the log₂N steps of Song, Hou and Shi", AUTHORS)
    yield noting(
        "A step at most doubles the informed nodes, so no method takes under ⌈log₂N⌉.",
        claim.holds(f"under {listed(logs)}", listed(ours), any(map(int.__lt__, ours, logs))),
    )
    axis = ("Honeycomb: broadcast steps", "size t", SIZES)
    claim = Claim("The paper's count beside Takt's doubling", AUTHORS, axis)
    yield claim.costs(stated, _steps(lab, "doubling"))
    stated = [ceil(log2(2 * t)) + ceil(log2(4 * t - 1)) for t in SIZES]
    claim = Claim("Doubling takes ⌈log₂2t⌉ + ⌈log₂(4t−1)⌉", REFERENCE)
    yield claim.costs(stated, _steps(lab, "doubling"))


def run(lab: Lab) -> Iterator[Finding]:
    yield from _unicast(lab)
    yield from _broadcast(lab)
