"""Kim and Lee's embeddings among hierarchical cubes of 2^2n nodes."""

from collections.abc import Iterator
from typing import Any

from ..findings import REFERENCE, Claim, Finding, listed, noting
from ..lab import Lab

AUTHORS = "Kim and Lee"
SIZES = (3, 4, 5, 6)
# Guest and host; the dilation at each size, and its mean at n = 4.
DILATIONS = [
    ("hypercube", "hfcube", AUTHORS, [3] * 4, 1.9375),
    ("hfcube", "hypercube", REFERENCE, [2 * n for n in SIZES], 2.0833),
    ("hcn", "hfcube", AUTHORS, [1] * 4, 1),
    ("hfn", "hfcube", AUTHORS, [1] * 4, 1),
    ("hfcube", "hcn", AUTHORS, list(SIZES), 1.5),
    ("hfcube", "hfn", AUTHORS, [3] * 4, 1.0208),
]


def _measure(
    lab: Lab, key: str, guest: str, host: str, sizes: tuple[int, ...] = SIZES
) -> list[Any]:
    def spelt(family: str, n: int) -> str:
        return f"{family}:{2 * n if family == 'hypercube' else n}"

    return [lab.run(f"embed --guest {spelt(guest, n)} --host {spelt(host, n)}")[key] for n in sizes]


def run(lab: Lab) -> Iterator[Finding]:
    for guest, host, source, stated, _ in DILATIONS:
        claim = Claim(f"Dilation of {guest} in {host}; n = {listed(SIZES)}", source)
        yield claim.costs(stated, _measure(lab, "dilation", guest, host))
    means = [_measure(lab, "dilation_mean", guest, host, (4,))[0] for guest, host, *_ in DILATIONS]
    claim = Claim("The mean dilations of these six at n = 4", REFERENCE)
    yield claim.equal([row[-1] for row in DILATIONS], means, within=1e-4)

    congestion, bounds = (
        _measure(lab, key, "hypercube", "hfcube")
        for key in ("congestion", "congestion_lower_bound")
    )
    claim = Claim(
        "Congestion of hypercube in hfcube", AUTHORS, ("Cube in HFCube: congestion", "n", SIZES)
    )
    yield claim.costs([2] * len(SIZES), congestion, bounds)
    means = _measure(lab, "dilation_mean", "hfcube", "hcn")
    claim = Claim("Mean dilation of hfcube in hcn; n = 3 to 6", AUTHORS)
    yield noting(
        "The paths are shortest. To tend to 1, the mean would have to fall.",
        claim.holds("tends to 1", listed(means), means[-1] < means[0]),
    )
