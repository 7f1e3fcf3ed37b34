"""A run of `route`. Its allocators are not replayed; its tables must agree and obey the timing."""

import numpy as np

from ..arrays import Array
from ..network import NEVER, Faults, Network, bounded
from ..replay.watch import Watch
from ..trace import Trace
from .totals import check_dead_links, check_sums
from .verdict import Verdict

LOST, UNREACHABLE, STRANDED = -1, -2, -3
FATES = {"lost": LOST, "unreachable": UNREACHABLE, "stranded": STRANDED}


def _delays(trace: Trace) -> tuple[int, int]:
    """The cycles that a lone head takes through a router, and over a link."""
    delays = [trace.options.get(f"{stage}-delay") for stage in ("route", "vc", "switch", "link")]
    whole = [delay for delay in delays if isinstance(delay, int)]
    if len(whole) < len(delays):
        raise trace.damaged("its options lack the routers' delays")
    return sum(whole[:3]), whole[3]


def free_latency(trace: Trace, hops: Array, flits: Array) -> Array:
    """Of packets that meet no other."""
    router, link = _delays(trace)
    return np.asarray(2 + router + hops * (router + link) + flits)


def measured_latencies(trace: Trace) -> Array:
    created, delivered = trace.column("packets/created"), trace.column("packets/delivered")
    measured = delivered > 0
    if "load" in trace.summary:
        warmup = trace.count("warmup")
        measured &= (created > warmup) & (created <= warmup + trace.count("measured_cycles"))
    return np.asarray((delivered - created)[measured])


def _check_packets(trace: Trace, verdict: Verdict) -> None:
    delivered = bounded(trace, "packets/delivered", STRANDED, trace.count("cycles"))
    for key, fate in FATES.items():
        verdict.expect_attribute(trace, key, int((delivered == fate).sum()), "/packets/delivered")
    arrivals = np.bincount(delivered[delivered > 0], minlength=trace.count("cycles") + 1)[1:]
    if (arrivals != trace.column("cycles/delivered")).any():
        verdict.wrong("/cycles/delivered", "it does not count the arrivals in /packets")
    hops, flits, created = (trace.column(f"packets/{c}") for c in ("hops", "flits", "created"))
    early = (delivered >= 0) & (delivered - created < free_latency(trace, hops, flits))
    if early.any():
        verdict.wrong("/packets", f"packet {early.argmax()} is faster than the delays allow")
    latencies, stated = measured_latencies(trace), trace.summary.get("latency_mean")
    if latencies.size and not (isinstance(stated, float) and np.isclose(stated, latencies.mean())):
        verdict.wrong("latency_mean", f"it is {stated}, but /packets gives {latencies.mean():g}")


class _Heads:
    """Follows every packet through /hops."""

    def __init__(self, trace: Trace, verdict: Verdict) -> None:
        self.trace, self.verdict, self.network = trace, verdict, Network(trace)
        self.faults = Faults(trace, self.network)
        self.place = bounded(trace, "packets/source", 0, self.network.nodes - 1)
        self.cycle = np.full(self.place.size, -NEVER, np.int64)
        self.hops = np.zeros(self.place.size, np.int64)

    def _refute(self, broken: Array, packet: Array, what: str) -> None:
        if broken.any():
            self.verdict.wrong("/hops", f"packet {packet[broken.argmax()]} {what}")

    def take(self, rows: slice) -> None:
        trace, network = self.trace, self.network
        highs = {"packet": self.place.size, "node": network.nodes, "port": network.ports}
        packet, node, port = (bounded(trace, f"hops/{c}", 0, n - 1, rows) for c, n in highs.items())
        cycle = bounded(trace, "hops/cycle", 1, NEVER, rows)
        slots = cycle * np.int64(network.nodes * network.ports) + network.link(node, port)
        self._refute(np.diff(slots) <= 0, packet[1:], "shares a link, or is out of order")
        self._refute(self.faults.dead(node, port, cycle), packet, "takes a dead link")
        order = np.argsort(packet, kind="stable")
        packet, node, port, cycle = (column[order] for column in (packet, node, port, cycle))
        far, first = network.step(node, port), np.diff(packet, prepend=-1) != 0
        self._refute(node != np.where(first, self.place[packet], np.roll(far, 1)), packet, "jumps")
        gap = cycle - np.where(first, self.cycle[packet], np.roll(cycle, 1))
        self._refute(gap < sum(_delays(trace)), packet, "is faster than the delays allow")
        last = np.roll(first, -1)
        self.place[packet[last]], self.cycle[packet[last]] = far[last], cycle[last]
        self.hops += np.bincount(packet, minlength=self.hops.size)

    def finish(self) -> None:
        packet = np.arange(self.place.size)
        watched = Watch(self.trace, "watch-packets").has(packet)
        miscounted = self.hops != self.trace.column("packets/hops")
        self._refute(watched & miscounted, packet, "has not the hops that /packets counts")
        arrived = watched & (self.trace.column("packets/delivered") > 0)
        astray = self.place != self.trace.column("packets/destination")
        self._refute(arrived & astray, packet, "does not end at its destination")


def _check_hops(trace: Trace, verdict: Verdict) -> None:
    heads = _Heads(trace, verdict)
    for rows, _ in trace.blocks("hops/packet"):
        heads.take(rows)
    heads.finish()
    if verdict.consistent:
        verdict.hop_rows = trace.shape("hops")[0]
        verdict.confirmed.append(
            f"{verdict.hop_rows:,} hop rows: they chain from source to destination over live "
            "links, one head per link and cycle, no faster than the delays allow"
        )


def check_routers(trace: Trace, verdict: Verdict) -> None:
    verdict.deadlock = trace.summary.get("status") == "deadlock"
    check_sums(trace, verdict)
    check_dead_links(trace, verdict)
    ended = sum(trace.count(key) for key in ("delivered", *FATES))
    verdict.expect_attribute(trace, "packets", ended, "the sum of their fates")
    verdict.expect_attribute(trace, "delivered", trace.total("cycles/delivered"), "/cycles")
    if "packets" in trace:
        _check_packets(trace, verdict)
    if verdict.consistent:
        verdict.confirmed.append("the tables add up to the summary's counts")
    if "hops" in trace and not Watch(trace, "watch-cycles").limited:
        _check_hops(trace, verdict)
    else:
        verdict.not_checked.append("single hops: that needs --detail hops, in all cycles")
    verdict.not_checked.append("the routers' choices: there is no replay of their allocators")
