"""Static schedules on cube-connected cycles, OTIS tori and crossrings."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from math import ceil

from ..findings import PODLAZOV, Claim, Finding, listed, noting
from ..lab import Lab

# By radix and r, with steps that give a group of r nodes r/2 rings and the diameter 2.
MULTIRING_CCC = {4: {4: 24, 6: 82, 8: 348}, 3: {4: 16, 6: 58, 8: 156}}
STEPS = {3: (), 4: (), 6: (2,), 8: (2, -2)}
OTIS = {4: 15, 8: 45, 16: 153}


def _ccc(radix: int, r: int) -> str:
    return f"ccc:{r}:radix={radix}" + ":steps=" * bool(STEPS[r]) + ",".join(map(str, STEPS[r]))


def _crowd(lab: Lab, cube: str) -> list[tuple[int, int]]:
    """Sources and destinations that the two-sided schedule of a radix-4 cube brings to node 0 by
    one digit, and sends on in one cycle by other digits."""
    lab.run(f"schedule --network {cube} --method two-sided --output cube.csv --overwrite")
    rows = sorted((row["route"], row["cycle"], row["port"]) for row in lab.rows("cube.csv"))
    crowds: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for _, path in groupby(rows, key=lambda row: row[0]):
        source = 0
        for (route, _, last), (_, cycle, _) in pairwise(path):
            digit, steps = divmod(last, 3)
            source += (3 - steps) * 4**digit
            done = sum(3 * 4**d for d in range(8) if source // 4**d % 4)
            crowd = crowds[cycle, digit]
            if source not in crowd and route & ~done not in crowd.values():
                crowd[source] = route & ~done
    return list(max(crowds.values(), key=len).items())


def _hypercycle(lab: Lab, r: int) -> int:
    """Runs a crowd between the groups, and then its busiest hypercycle on one group's rings."""
    cube, packets = f"hypercube:{r}:radix=4", ceil(r / 2)
    traffic = lab.traffic(f"crowd{r}", _crowd(lab, cube) * packets)
    line = f"permute --network {cube} --method two-sided --traffic {traffic} --detail hops"
    hops = lab.traced(line, "hops")
    levels: dict[int, int] = {}
    moves: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for cycle, packet, node, port in sorted(
        zip(*(hops[name].tolist() for name in ("cycle", "packet", "node", "port")), strict=True)
    ):
        if packet in levels:
            moves[(cycle - 1) // packets, node].append((levels[packet], port // 3))
        levels[packet] = port // 3
    busiest = max(moves.values(), key=len)
    traffic = lab.traffic(f"rings{r}", busiest)
    rings = f"multiring:{r}:steps=" + ",".join(map(str, (1, -1, *STEPS[r])))
    run = lab.run(f"permute --network {rings} --method tailored --traffic {traffic}")
    return int(run["lower_bound"])


def _hypercycles(lab: Lab) -> Iterator[Finding]:
    stated = {r: min(r // 2, 2) * ceil(r / 2) for r in STEPS}
    needed = {r: _hypercycle(lab, r) for r in STEPS}
    subject = f"His hypercycles take D⌈r/2⌉ cycles; radix 4, r = {listed([*STEPS])}"
    yield noting(
        "He counts the packets for one link between groups. Here those for all the links that a "
        "hypercycle uses wait at one node, and its rings need this long.",
        Claim(subject, PODLAZOV).holds(
            listed([*stated.values()]),
            "at least " + listed([*needed.values()]),
            all(needed[r] <= stated[r] for r in STEPS),
        ),
    )
    (ours,) = lab.cycles([_ccc(4, 3)], "best")
    claim = Claim("With radix 4 and r = 3, as four such hypercycles", PODLAZOV)
    yield noting(
        "His construction does not keep to it. Another might.",
        claim.holds("8", str(ours), ours <= 8, "refuted" if needed[3] > stated[3] else "open"),
    )


def _judge(lab: Lab, claim: Claim, stated: list[int], networks: list[str]) -> Finding:
    """By the default method, and beside it by fixed slots."""
    fixed = lab.cycles(networks, "two-sided")
    ours = lab.each("cycles", "verify --network {}", networks)
    remark = f"Without [hypercycles](cayley-schedules.md#hypercycles), {listed(fixed)}."
    return noting(remark * (fixed != ours), claim.costs(stated, ours))


def _crossrings(lab: Lab) -> Finding:
    halves = (4, 6, 8)
    trees = lab.cycles([f"multiring:{2**n}" for n in halves], "one-sided")
    crossed = [f"crossring:{n}:weak" for n in halves]
    ratios = [a / b for a, b in zip(lab.cycles(crossed, "one-sided"), trees, strict=True)]
    subject = "Crossrings shorten his two trees, at equal degree; N = 256, 4K, 64K"
    return noting(
        "Each tree has √N routes and half of the ports, and a route takes a slot, whichever way "
        "the rings run.",
        Claim(subject, PODLAZOV).holds(
            "to nearly half", f"by the factor {listed(ratios)}", max(ratios) <= 0.6
        ),
    )


def run(lab: Lab) -> Iterator[Finding]:
    sizes = (4, 6, 8, 10)
    cubes = lab.cycles([f"hypercube:{r}" for r in sizes], "two-sided")
    stated = [r // 2 * (2 + (n - 1) * ceil(r / 2)) for r, n in zip(sizes, cubes, strict=True)]
    subject = "Cycles on `ccc:r`: ⌊r/2⌋(2 + (n−1)⌈r/2⌉), where the r-cube takes n; r = "
    claim = Claim(subject + listed(sizes), PODLAZOV, ("Cube-connected cycles", "r", sizes))
    yield _judge(lab, claim, stated, [f"ccc:{r}" for r in sizes])
    for radix, table in MULTIRING_CCC.items():
        subject = f"With radix {radix} and his number of rings in a group; r = {listed([*table])}"
        networks = [_ccc(radix, r) for r in table]
        yield _judge(lab, Claim(subject, PODLAZOV), [*table.values()], networks)
    yield from _hypercycles(lab)
    networks = [_ccc(4, r) for r in STEPS] + [_ccc(3, r) for r in MULTIRING_CCC[3]] + ["otis:16"]
    claim = Claim("Ports of these seven, and of the OTIS torus", PODLAZOV)
    yield claim.equal([5, 5, 6, 7, 4, 5, 6, 6], lab.each("ports", "info --network {}", networks))

    axis = ("OTIS torus: cycles", "side p", [*OTIS])
    claim = Claim(
        f"Cycles on the OTIS torus: ⌈(p+1)/2⌉(p+1); p = {listed([*OTIS])}", PODLAZOV, axis
    )
    yield _judge(lab, claim, [*OTIS.values()], [f"otis:{p}" for p in OTIS])
    yield Claim("The OTIS torus by randomised routing, as quoted", PODLAZOV).untested(
        "16, 32, 64", "The abstract omits that algorithm."
    )
    yield _crossrings(lab)
