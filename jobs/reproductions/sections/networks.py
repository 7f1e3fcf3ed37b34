"""The diameters of the network families."""

from collections.abc import Iterator
from math import ceil

from ..findings import PODLAZOV, REFERENCE, Claim, Finding, listed
from ..lab import Lab

SIZES = (5, 6, 7, 8)
# The spec, the formula, the values of n, and the formula's values.
DIAMETERS = [
    ("multiring:{}:radix=4", "log₄ n", (64, 1024), (3, 5)),
    ("folded:{}", "⌈n/2⌉", SIZES, [ceil(n / 2) for n in SIZES]),
    ("crossring:{}", "⌈n/2⌉", SIZES, [ceil(n / 2) for n in SIZES]),
    ("crossring:{}:weak", "⌈(n+1)/2⌉", SIZES, [ceil((n + 1) / 2) for n in SIZES]),
]
TEXTBOOK = {
    "hypercube:6:radix=3": 6,
    "torus:9x8x5": 9 // 2 + 8 // 2 + 5 // 2,
    "ccc:7": 2 * 7 + 7 // 2 - 2,
    "butterfly:7": 3 * 7 // 2,
    "star:8": 3 * (8 - 1) // 2,
    "pancake:7": 8,
    "crossed:8": ceil((8 + 1) / 2),
}


def run(lab: Lab) -> Iterator[Finding]:
    for spec, formula, sizes, stated in DIAMETERS:
        claim = Claim(f"`{spec.format('n')}`: {formula}; n = {listed(sizes)}", PODLAZOV)
        yield claim.equal(stated, lab.each("diameter", f"info --network {spec}", sizes))
    claim = Claim(", ".join(f"`{spec}`" for spec in TEXTBOOK), REFERENCE)
    yield claim.equal([*TEXTBOOK.values()], lab.each("diameter", "info --network {}", TEXTBOOK))
