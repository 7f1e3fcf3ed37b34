"""The diameters of the network families."""

from collections.abc import Iterator
from math import ceil

from ..findings import PODLAZOV, REFERENCE, Claim, Finding, listed
from ..lab import Lab

SIZES = (5, 6, 7, 8)
# The spelling, the formula, its source, the values of n, and the formula's values.
DIAMETERS = [
    ("multiring:{}:radix=4", "log₄ n", PODLAZOV, (64, 1024), (3, 5)),
    ("hypercube:{}:radix=3", "n", REFERENCE, (3, 6), (3, 6)),
    ("torus:{}x8x5", "⌊n/2⌋ + 4 + 2", REFERENCE, (6, 9), (9, 10)),
    ("folded:{}", "⌈n/2⌉", PODLAZOV, SIZES, [ceil(n / 2) for n in SIZES]),
    ("ccc:{}", "2n + ⌊n/2⌋ − 2", REFERENCE, SIZES, [2 * n + n // 2 - 2 for n in SIZES]),
    ("butterfly:{}", "⌊3n/2⌋", REFERENCE, SIZES, [3 * n // 2 for n in SIZES]),
    ("star:{}", "⌊3(n−1)/2⌋", REFERENCE, SIZES, [3 * (n - 1) // 2 for n in SIZES]),
    ("pancake:{}", "as tabulated", REFERENCE, (5, 6, 7), (5, 7, 8)),
    ("crossring:{}", "⌈n/2⌉", PODLAZOV, SIZES, [ceil(n / 2) for n in SIZES]),
    ("crossring:{}:weak", "⌈(n+1)/2⌉", PODLAZOV, SIZES, [ceil((n + 1) / 2) for n in SIZES]),
    ("crossed:{}", "⌈(n+1)/2⌉", REFERENCE, SIZES, [ceil((n + 1) / 2) for n in SIZES]),
]


def run(lab: Lab) -> Iterator[Finding]:
    for spelling, formula, source, sizes, stated in DIAMETERS:
        claim = Claim(f"`{spelling.format('n')}`: {formula}; n = {listed(sizes)}", source)
        yield claim.equal(stated, lab.each("diameter", f"info --network {spelling}", sizes))
