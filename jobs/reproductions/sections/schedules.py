"""Static schedules on hypercubes, multirings and tori."""

from collections.abc import Iterator
from math import ceil

from ..findings import PODLAZOV, REFERENCE, Claim, Finding, listed, noting
from ..funnels import funnel, passing_node_0
from ..lab import Lab, RunError

# Nodes, rings and cycles of the one-sided schedules that trade rings for cycles.
SERIES = {
    2: [(16, 4, 4), (32, 7, 5), (64, 11, 6), (128, 19, 7), (256, 32, 8)],
    3: [(16, 4, 4), (32, 6, 6), (64, 8, 8), (128, 11, 12), (128, 12, 11), (256, 16, 16)],
}
DIMENSIONS = range(7, 21)
CUBES = [f"hypercube:{n}" for n in DIMENSIONS]
HWANG = [7, 8, 11, 14, 19, 24]
TWO_SIDED = [7, 8, 11, 14, 18, 22, 30, 38, 51, 64, 89, 114, 160, 206]


def _cubes(lab: Lab) -> Iterator[Finding]:
    on = "Cycles on the n-cube, n = 7 to"
    yield Claim(f"{on} 12", "Hwang et al.").costs(HWANG, lab.cycles(CUBES[:6], "best"))
    yield Claim(f"{on} 20: two-sided", PODLAZOV).equal(TWO_SIDED, lab.cycles(CUBES, "two-sided"))
    axis = ("Hypercube: cycles", "dimension", DIMENSIONS)
    claim = Claim("The same beside Takt's best", PODLAZOV, axis)
    yield claim.costs(TWO_SIDED, lab.cycles(CUBES, "best"))
    called_optimal, ours = TWO_SIDED[2:6], lab.cycles(CUBES[2:6], "best")
    yield Claim("The two-sided lengths are optimal; n = 9 to 12", PODLAZOV).holds(
        f"at least {listed(called_optimal)}",
        listed(ours),
        all(map(int.__ge__, ours, called_optimal)),
    )
    rings = lab.cycles([f"multiring:{2**n}" for n in DIMENSIONS[1::3]], "two-sided")
    claim = Claim("A multiring of 2^n nodes has the n-cube's length; n = 8, 11, … 20", PODLAZOV)
    yield claim.equal(TWO_SIDED[1::3], rings)


def _one_sided(lab: Lab) -> Iterator[Finding]:
    networks = ["hypercube:5", "hypercube:11", "hypercube:5:radix=3", "torus:8x8", "torus:5x6x7"]
    infos = [lab.run(f"info --network {name}") for name in networks]
    stated = [max(ceil((info["nodes"] - 1) / info["ports"]), info["diameter"]) for info in infos]
    claim = Claim(f"One-sided: max(⌈(N−1)/ports⌉, diameter) on {', '.join(networks)}", REFERENCE)
    yield claim.equal(stated, lab.cycles(networks, "one-sided"), otherwise="open")


def _exact_test(lab: Lab) -> Iterator[Finding]:
    """Correcting bit i in cycle i + 1 mixes prefixes and suffixes in the middle slots."""
    hops = (f"{r},{bit + 1},{bit}\n" for r in range(1, 64) for bit in range(6) if r >> bit & 1)
    (lab.folder / "by-bit.csv").write_text("route,cycle,port\n" + "".join(hops))
    given = "--network hypercube:6 --schedule by-bit.csv"
    proof = lab.run(f"verify {given} --counterexample clash.csv", may_fail=True)
    bad = lab.run(f"permute {given} --traffic file:clash.csv", may_fail=True)["conflicts"]
    good = lab.run("permute --network hypercube:6 --method two-sided --repeat 1000")["conflicts"]
    yield Claim("Each slot needs a shared prefix or a shared suffix", PODLAZOV).holds(
        "necessary and sufficient",
        f"conflicts: {bad} in the counterexample to a schedule without; "
        f"{good} in 1000 permutations with",
        not proof["conflict_free"] and bad > 0 and good == 0,
    )


def _other_shapes(lab: Lab) -> Iterator[Finding]:
    roots = ["hypercube:2:radix=16", "multiring:1024:radix=32"]
    claim = Claim("Cycles at radix √N; N = 256, 1024", PODLAZOV)
    yield claim.costs([2, 2], lab.cycles(roots, "best"))
    sides: tuple[int, ...] = (4, 8, 12, 16)
    claim = Claim(f"Cycles on the p×p torus: p; p = {listed(sides)}", PODLAZOV)
    yield claim.costs(sides, lab.cycles([f"torus:{p}x{p}" for p in sides], "best"))
    claim = Claim("On the p⁴ torus: p⌈(p+1)/2⌉", PODLAZOV, ("p⁴ torus: cycles", "side p", sides))
    ours = lab.cycles([f"torus:{p}x{p}x{p}x{p}" for p in sides], "best")
    yield claim.costs([p * ceil((p + 1) / 2) for p in sides], ours)
    sides = (4, 8, 16)
    claim = Claim(f"With one-way rings, p×p: 2(p−1); p = {listed(sides)}", PODLAZOV)
    ours = lab.cycles([f"torus:{p}x{p}:oneway" for p in sides], "best")
    yield claim.costs([2 * (p - 1) for p in sides], ours)
    claim = Claim("And p⁴: p + 2 hypercycles, the inner ones of 3p/2 − 1 cycles", PODLAZOV)
    ours = lab.cycles([f"torus:{p}x{p}x{p}x{p}:oneway" for p in sides], "best")
    yield claim.costs([2 * (p - 1) + p * (3 * p // 2 - 1) for p in sides], ours)
    claim = Claim("4⁶: 14 hypercycles, the inner ones of 6 cycles, or two-way of 3", PODLAZOV)
    ours = lab.cycles([f"torus:4x4x4x4x4x4{ways}" for ways in (":oneway", "")], "best")
    yield claim.costs([2 * 3 + 12 * 6, 2 * 2 + 12 * 3], ours)


def _rivals(lab: Lab) -> Iterator[Finding]:
    sizes = (10, 14, 18, 20)
    claim = Claim(
        f"Fewer cycles than a sorting network's n² on the n-cube; n = {listed(sizes)}", PODLAZOV
    )
    ours = lab.cycles([f"hypercube:{n}" for n in sizes], "two-sided")
    ahead = all(cycles < n * n for cycles, n in zip(ours, sizes, strict=True))
    yield claim.holds(f"under {listed([n * n for n in sizes])}", listed(ours), ahead)


def _crossbars(lab: Lab) -> Iterator[Finding]:
    line = "permute --network {} --method two-sided --crossbar"
    networks = ["hypercube:8", "hypercube:12", "multiring:16K", "hypercube:6:radix=4"]
    worst = [max(lab.each("crossbar_speedup", line + " --repeat 8", networks))]
    hostile = "multiring:64K --mirror --traffic bit-reverse"
    worst += lab.each("crossbar_speedup", line, [hostile])
    lab.run("schedule --network hypercube:12 --output cube.csv")
    pairs = passing_node_0(lab.folder / "cube.csv")
    funnels = [lab.traffic(f"funnel{seed}", funnel(pairs, seed)) for seed in range(20)]
    line = "permute --network hypercube:12 --crossbar --traffic {}"
    worst += [max(lab.each("crossbar_speedup", line, funnels))]
    blind = max(lab.each("crossbar_speedup", line + " --no-lookahead", funnels))
    subject = (
        "Speed-up that a node's crossbar needs: random permutations on four networks; bit reversal "
        "with the mirror; the worst of 20 funnels through one node, under Takt's best schedule"
    )
    yield noting(
        "The abstract omits its algorithm. Ours knows a node's arrivals in advance; without that, "
        f"the funnels need {blind}.",
        Claim(subject, PODLAZOV).costs([1, 1, 1], worst),
    )


def _trades(lab: Lab) -> Iterator[Finding]:
    for series, triples in SERIES.items():
        lines = [
            f"rings --nodes {n} --cycles {cycles} --method one-sided" for n, _, cycles in triples
        ]
        found = [lab.run(line) for line in lines]
        proved = lab.cycles([run["network"] for run in found], "one-sided")
        if any(ours > cycles for ours, (_, _, cycles) in zip(proved, triples, strict=True)):
            raise RunError(f"a schedule of series {series} is too long")
        cases = ", ".join(f"{cycles} at N = {n}" for n, _, cycles in triples)
        yield Claim(f"Series {series}: rings for one tree of {cases}", PODLAZOV).costs(
            [rings for _, rings, _ in triples],
            [run["rings"] for run in found],
            [run["least_rings"] for run in found],
        )
    # Two trees of a series, end to end, serve the square of its nodes.
    pairs = [
        (n * n, 2 * rings, 2 * cycles) for n, rings, cycles in (*SERIES[2][::2], SERIES[3][-1])
    ]
    found = [lab.run(f"rings --nodes {n} --cycles {cycles}") for n, _, cycles in pairs]
    proved = lab.cycles([run["network"] for run in found], "best")
    cases = ", ".join(f"{cycles} at N = {n}" for n, _, cycles in pairs)
    yield noting(
        f"Ours take {listed(proved)} cycles.",
        Claim(f"Rings for two of those trees: {cases}", PODLAZOV).costs(
            [rings for _, rings, _ in pairs], [run["rings"] for run in found]
        ),
    )


def run(lab: Lab) -> Iterator[Finding]:
    for part in (_exact_test, _one_sided, _cubes, _other_shapes, _rivals, _trades, _crossbars):
        yield from part(lab)
