"""The greedy quorums of Li, Chen and Wang, and better ones."""

from collections.abc import Iterator

from ..findings import REFERENCE, Claim, Finding, listed
from ..lab import Lab

AUTHORS = "Li et al."
SIZES = (31, 111, 512)
GREEDY_SIZES = [8, 15, 42]
GREEDY, BEST = "quorum --nodes {} --method greedy", "quorum --nodes {} --effort 0.1"


def run(lab: Lab) -> Iterator[Finding]:
    elements = sorted(lab.run(GREEDY.format(13))["elements"])
    yield Claim("The greedy quorum for N = 13", AUTHORS).equal([0, 1, 3, 9], elements)
    claim = Claim(f"Elements of the greedy quorum; N = {listed(SIZES)}", REFERENCE)
    yield claim.equal(GREEDY_SIZES, lab.each("size", GREEDY, SIZES))
    axis = ("Quorums: elements", "nodes N", SIZES)
    claim = Claim("The same beside Takt's best", REFERENCE, axis)
    yield claim.costs(GREEDY_SIZES, lab.each("size", BEST, SIZES))
    claim = Claim("The known minima are reached; N = 31, 111", REFERENCE)
    yield claim.costs([6, 12], lab.each("size", BEST, SIZES[:2]))
    powers = (4, 9, 16, 31)
    claim = Claim(f"Singer's sets: q+1 elements at N = q²+q+1; q = {listed(powers)}", REFERENCE)
    ours = lab.each("size", BEST, [q * q + q + 1 for q in powers])
    yield claim.costs([q + 1 for q in powers], ours)
    claim = Claim("Wichmann's ruler for N = 65,536", REFERENCE)
    yield claim.costs([314], lab.each("size", BEST, [65536]))
