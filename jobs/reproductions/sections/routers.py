"""Dimension-order routing with 2 virtual channels of 8 flits, beside BookSim 2."""

from collections.abc import Iterator

from ..findings import Claim, Finding
from ..lab import Lab

BOOKSIM = "BookSim 2"
# Network, traffic and flits; the latency at some loads; the knee.
MEASURED: list[tuple[str, str, int, dict[float, float], float]] = [
    ("mesh:8x8", "uniform", 1, {0.2: 37.0}, 0.29),
    ("mesh:8x8", "uniform", 4, {0.2: 40.4, 0.3: 47.7}, 0.36),
    ("mesh:8x8", "transpose", 4, {0.1: 39.7}, 0.13),
    ("mesh:8x8", "complement", 4, {}, 0.20),
    ("hypercube:8", "uniform", 4, {0.5: 36.1}, 0.80),
]


def run(lab: Lab) -> Iterator[Finding]:
    line = f"route --network mesh:8x8 --traffic {lab.traffic('corners', [(0, 63)])} --flits {{}}"
    claim = Claim(
        "A lone packet's latency: 7 + 5·hops + flits − 1; 14 hops, 1 and 4 flits", BOOKSIM
    )
    yield claim.equal([77, 80], lab.each("latency_mean", line, (1, 4)))
    lines = [f"route --network {n} --traffic {t} --flits {f}" for n, t, f, _, _ in MEASURED]
    points = [
        (latency, lab.run(f"{line} --load {load}")["latency_mean"])
        for line, case in zip(lines, MEASURED, strict=True)
        for load, latency in case[3].items()
    ]
    claim = Claim("Latencies at fixed loads on `mesh:8x8` and `hypercube:8`", BOOKSIM)
    yield claim.equal([stated for stated, _ in points], [ours for _, ours in points], within=0.05)
    knees = lab.each("knee", "{} --sweep", lines)
    yield Claim("Their knees", BOOKSIM).equal([case[4] for case in MEASURED], knees, within=0.1)
