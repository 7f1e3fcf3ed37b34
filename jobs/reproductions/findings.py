"""A claim, and the rules that turn measurements into a verdict on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Verdict = Literal["confirmed", "improved", "refuted", "open"]
Values = Sequence[float]

PODLAZOV = "Podlazov"
REFERENCE = "reference"  # a value that no paper states


class Chart(NamedTuple):
    title: str
    across: str
    places: Values
    stated: Values
    ours: Values


@dataclass(frozen=True)
class Finding:
    subject: str
    source: str
    stated: str
    ours: str
    verdict: Verdict
    remark: str = ""
    commands: tuple[str, ...] = ()
    chart: Chart | None = None


def listed(values: Values) -> str:
    return ", ".join(f"{v:.0f}" if v == round(v) or v >= 1e4 else f"{v:.4g}" for v in values)


@dataclass(frozen=True)
class Claim:
    """With `axis`, which is a title, a label and a place for each value, it is also drawn."""

    subject: str
    source: str
    axis: tuple[str, str, Values] | None = None

    def _numbers(self, stated: Values, ours: Values, verdict: Verdict, remark: str) -> Finding:
        chart = Chart(*self.axis, stated, ours) if self.axis else None
        found = Finding(self.subject, self.source, listed(stated), listed(ours), verdict, remark)
        return replace(found, chart=chart)

    def equal(
        self, stated: Values, ours: Values, within: float = 0, otherwise: Verdict = "refuted"
    ) -> Finding:
        """For a property of a network or a method. `within` is a share of the stated value."""
        worst = max(abs(a - b) / (abs(a) or 1) for a, b in zip(stated, ours, strict=True))
        remark = f"Off by {worst:.1%} ({within:.0%} allowed)." if within >= 0.01 else ""
        verdict = "confirmed" if worst <= within + 1e-12 else otherwise
        return self._numbers(stated, ours, verdict, remark)

    def costs(self, stated: Values, ours: Values, bounds: Values = ()) -> Finding:
        """For what a method is said to achieve, where less is better.

        That we do worse refutes nothing. Only a lower bound above the stated value does.
        """
        if bounds and any(bound > value for value, bound in zip(stated, bounds, strict=True)):
            return self._numbers(stated, ours, "refuted", f"The lower bound is {listed(bounds)}.")
        return self._ranked(stated, ours, [a - b for a, b in zip(stated, ours, strict=True)])

    def yields(self, stated: Values, ours: Values) -> Finding:
        """The same where more is better."""
        return self._ranked(stated, ours, [b - a for a, b in zip(stated, ours, strict=True)])

    def _ranked(self, stated: Values, ours: Values, gains: Values) -> Finding:
        if short := sum(gain < 0 for gain in gains):
            remark = f"Takt falls short in {short} of {len(gains)}, which rules nothing out."
            return self._numbers(stated, ours, "open", remark)
        return self._numbers(stated, ours, "improved" if any(gains) else "confirmed", "")

    def holds(self, stated: str, ours: str, true: bool, otherwise: Verdict = "refuted") -> Finding:
        return Finding(self.subject, self.source, stated, ours, "confirmed" if true else otherwise)

    def untested(self, stated: str, reason: str) -> Finding:
        return Finding(self.subject, self.source, stated, "", "open", reason)


def noting(remark: str, finding: Finding) -> Finding:
    """Adds a word on the method."""
    return replace(finding, remark=f"{finding.remark} {remark}".strip())
