"""Static schedules on cube-connected cycles, OTIS tori and crossrings."""

from collections.abc import Iterator
from math import ceil

from ..findings import PODLAZOV, Claim, Finding, listed, noting
from ..lab import Lab

# Steps that give a group of r nodes r/2 rings and the diameter 2.
STEPS = {4: "", 6: ":steps=3", 8: ":steps=3,-3"}
MULTIRING_CCC = {4: [24, 82, 348], 3: [16, 58, 156]}


def _judge(lab: Lab, claim: Claim, stated: list[int], networks: list[str]) -> Finding:
    bounds = lab.each("lower_bound", "schedule --network {}", networks)
    return claim.costs(stated, lab.cycles(networks, "best"), bounds)


def run(lab: Lab) -> Iterator[Finding]:
    sizes = (4, 6, 8, 10)
    cubes = lab.cycles([f"hypercube:{r}" for r in sizes], "two-sided")
    stated = [r // 2 * (2 + (n - 1) * ceil(r / 2)) for r, n in zip(sizes, cubes, strict=True)]
    subject = "Cycles on `ccc:r`: ⌊r/2⌋(2 + (n−1)⌈r/2⌉), where the r-cube takes n; r = "
    claim = Claim(subject + listed(sizes), PODLAZOV, ("Cube-connected cycles", "r", sizes))
    yield _judge(lab, claim, stated, [f"ccc:{r}" for r in sizes])
    for radix, stated in MULTIRING_CCC.items():
        claim = Claim(f"With radix {radix} and r/2 rings in a group; r = 4, 6, 8", PODLAZOV)
        networks = [f"ccc:{r}:radix={radix}{steps}" for r, steps in STEPS.items()]
        yield _judge(lab, claim, stated, networks)

    sides = (4, 8, 16)
    axis = ("OTIS torus: cycles", "side p", sides)
    claim = Claim(f"Cycles on the OTIS torus: ⌈(p+1)/2⌉(p+1); p = {listed(sides)}", PODLAZOV, axis)
    yield _judge(lab, claim, [15, 45, 153], [f"otis:{p}" for p in sides])
    yield Claim("The same by randomised routing, as quoted", PODLAZOV).untested(
        "16, 32, 64", "Takt does not implement that algorithm."
    )

    bits = (8, 12, 16)
    rings = lab.cycles([f"multiring:{2**n}" for n in bits], "two-sided")
    crossed = lab.cycles([f"crossring:{n}:weak" for n in bits], "best")
    ratios = [ours / theirs for ours, theirs in zip(crossed, rings, strict=True)]
    subject = "A crossring's cycles over a two-sided multiring's, at equal degree; N = 256, 4K, 64K"
    yield noting(
        "We take up to 0.6 as nearly half.",
        Claim(subject, PODLAZOV).holds("nearly half", listed(ratios), max(ratios) <= 0.6, "open"),
    )
