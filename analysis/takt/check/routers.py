"""A run of `route`. Its allocators are not replayed; its tables must agree and obey the timing."""

import math

import numpy as np

from ..arrays import Array, pieces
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
    if not isinstance(delays[3], int):  # by class or by latency; the summary has the shortest
        delays[3] = trace.summary.get("link_delay")
    whole = [delay for delay in delays if isinstance(delay, int)]
    if len(whole) < len(delays):
        raise trace.damaged("its options lack the routers' delays")
    return sum(whole[:3]), whole[3]


def free_latency(trace: Trace, hops: Array, flits: Array) -> Array:
    """Of packets that meet no other."""
    router, link = _delays(trace)
    return np.asarray(2 + router + hops * (router + link) + flits)


def _measured_cycles(trace: Trace) -> range:
    """A batch is measured from its packets' creation to its end."""
    if "load" not in trace.summary:
        return range(trace.count("cycles") + 1)
    first = trace.count("warmup") + 1
    return range(first, first + trace.count("measured_cycles"))


def _within(cycles: Array, window: range) -> Array:
    return (cycles >= window.start) & (cycles < window.stop)


def measured_latencies(trace: Trace, rows: slice = slice(None)) -> Array:
    created, delivered = (trace.dataset(f"packets/{c}")[rows] for c in ("created", "delivered"))
    measured = (delivered > 0) & _within(created, _measured_cycles(trace))
    return np.asarray((delivered - created)[measured])


def _expect_figure(trace: Trace, verdict: Verdict, key: str, value: float, witness: str) -> None:
    stated = trace.summary.get(key)
    if not (isinstance(stated, int | float) and math.isclose(stated, value)):
        verdict.wrong(key, f"it is {stated}, but {witness} gives {value:g}")


def _rate(trace: Trace, flits: int) -> float:
    cycles = trace.count("measured_cycles" if "load" in trace.summary else "cycles")
    return flits / max(cycles * trace.count("nodes"), 1)


def _check_accepted(trace: Trace, verdict: Verdict) -> None:
    """From /cycles alone, which tells the flits if all packets are equally long."""
    from_file = str(trace.summary.get("traffic")).startswith("file:")
    if "flits" not in trace.summary or (from_file and "load" not in trace.summary):
        verdict.not_checked.append("accepted: for such traffic, that needs --detail packets")
        return
    window = _measured_cycles(trace)
    arrivals = trace.column("cycles/delivered")[max(window.start - 1, 0) : window.stop - 1]
    rate = _rate(trace, int(arrivals.sum()) * trace.count("flits"))
    _expect_figure(trace, verdict, "accepted", rate, "/cycles/delivered")


def _check_packets(trace: Trace, verdict: Verdict) -> None:
    cycles = trace.count("cycles")
    endings = np.zeros(cycles + 1 - STRANDED, np.int64)  # the fates are the last, from the end
    endings[UNREACHABLE] = trace.unsent
    window = _measured_cycles(trace)
    measured = waited = longest = offered = accepted = 0
    for rows in pieces(trace.count("packets") - trace.unsent, 1 << 20):
        delivered = bounded(trace, "packets/delivered", STRANDED, cycles, rows)
        np.add.at(endings, delivered, 1)
        hops, flits, created = (
            trace.dataset(f"packets/{column}")[rows] for column in ("hops", "flits", "created")
        )
        early = (delivered >= 0) & (delivered - created < free_latency(trace, hops, flits))
        if early.any():
            packet = rows.start + early.argmax()
            verdict.wrong("/packets", f"packet {packet} is faster than the delays allow")
        latencies = measured_latencies(trace, rows)
        measured, waited = measured + latencies.size, waited + int(latencies.sum(dtype=np.int64))
        longest = max(longest, int(latencies.max(initial=0)))
        offered += int(flits[_within(created, window)].sum(dtype=np.int64))
        accepted += int(flits[_within(delivered, window)].sum(dtype=np.int64))
    for key, fate in FATES.items():
        verdict.expect_attribute(trace, key, int(endings[fate]), "/packets/delivered")
    if (endings[1 : cycles + 1] != trace.column("cycles/delivered")).any():
        verdict.wrong("/cycles/delivered", "it does not count the arrivals in /packets")
    figures = {"accepted": _rate(trace, accepted)}
    if "load" in trace.summary:
        figures["offered"] = _rate(trace, offered)
    if measured:
        figures |= {"latency_mean": waited / measured, "latency_max": longest}
    for key, value in figures.items():
        _expect_figure(trace, verdict, key, value, "/packets")


def _check_injections(trace: Trace, verdict: Verdict) -> None:
    window = _measured_cycles(trace)
    measured = total = longest = 0
    for rows in pieces(trace.count("packets") - trace.unsent, 1 << 20):
        injected = bounded(trace, "packets/injected", -1, trace.count("cycles"), rows)
        hops, flits, created, delivered = (
            trace.dataset(f"packets/{column}")[rows]
            for column in ("hops", "flits", "created", "delivered")
        )
        latencies = delivered - injected
        late = (delivered > 0) & (latencies < free_latency(trace, hops, flits))
        if (wrong := (injected >= 0) & ((injected < created) | late)).any():
            packet = rows.start + wrong.argmax()
            verdict.wrong("/packets/injected", f"packet {packet} cannot have left then")
        latencies = latencies[(delivered > 0) & _within(created, window)]
        measured, total = measured + latencies.size, total + int(latencies.sum(dtype=np.int64))
        longest = max(longest, int(latencies.max(initial=0)))
    if measured and trace.summary.get("network_latency_mean") is not None:
        _expect_figure(trace, verdict, "network_latency_mean", total / measured, "/packets")
        _expect_figure(trace, verdict, "network_latency_max", longest, "/packets")


def switches_of(trace: Trace, column: str, rows: slice = slice(None)) -> Array:
    """Where the terminals in a column of /packets hang."""
    terminals = bounded(trace, f"packets/{column}", 0, trace.count("nodes") - 1, rows)
    if "terminals" not in trace:
        return terminals
    if trace.shape("terminals") != (trace.count("nodes"),):
        raise trace.damaged("/terminals does not have a row for each terminal")
    return bounded(trace, "terminals/switch", 0, trace.count("switches") - 1).take(terminals)


class _Heads:
    """Follows every packet through /hops."""

    def __init__(self, trace: Trace, verdict: Verdict) -> None:
        self.trace, self.verdict, self.network = trace, verdict, Network(trace)
        self.faults = Faults(trace, self.network)
        self.place = switches_of(trace, "source")
        self.delay = min(sum(_delays(trace)), NEVER)
        self.cycle = np.full(self.place.size, -self.delay, np.int32)
        self.hops = np.zeros(self.place.size, np.int32)
        self.last_slot = -1

    def _refute(self, broken: Array, packet: Array, what: str) -> None:
        if broken.any():
            self.verdict.wrong("/hops", f"packet {packet[broken.argmax()]} {what}")

    def take(self, rows: slice) -> None:
        trace, network = self.trace, self.network
        highs = {"packet": self.place.size, "node": network.nodes, "port": network.ports}
        packet, node, port = (bounded(trace, f"hops/{c}", 0, n - 1, rows) for c, n in highs.items())
        cycle = bounded(trace, "hops/cycle", 1, NEVER, rows)
        slots = cycle * np.int64(network.nodes * network.ports) + network.link(node, port)
        shared = np.diff(slots, prepend=self.last_slot) <= 0
        self._refute(shared, packet, "shares a link, or is out of order")
        self.last_slot = int(slots[-1])
        self._refute(self.faults.dead(node, port, cycle), packet, "takes a dead link")
        # Sorting keys is several times faster than argsort().
        keys = packet.astype(np.int64) << 32 | np.arange(packet.size)
        keys.sort()
        self._chain(keys >> 32, keys & 0xFFFFFFFF, node, network.step(node, port), cycle)

    def _chain(self, packet: Array, order: Array, node: Array, far: Array, cycle: Array) -> None:
        """`order` puts the hops in the order of `packet`, which rises."""
        node, far, cycle = (column.take(order) for column in (node, far, cycle))
        last = np.append(np.flatnonzero(packet[1:] != packet[:-1]), packet.size - 1)
        first, seen = np.append(0, last[:-1] + 1), packet.take(last)
        place, since = np.roll(far, 1), np.roll(cycle, 1)
        place[first], since[first] = self.place.take(seen), self.cycle.take(seen)
        self._refute(node != place, packet, "jumps")
        self._refute(cycle - self.delay < since, packet, "is faster than the delays allow")
        self.place[seen], self.cycle[seen] = far.take(last), cycle.take(last)
        self.hops[seen] += last - first + 1

    def finish(self) -> None:
        watch = Watch(self.trace, "watch-packets")
        for rows, delivered in self.trace.blocks("packets/delivered"):
            packet = np.arange(rows.start, rows.stop)
            watched = watch.has(packet)
            miscounted = self.hops[rows] != self.trace.dataset("packets/hops")[rows]
            self._refute(watched & miscounted, packet, "has not the hops that /packets counts")
            astray = self.place[rows] != switches_of(self.trace, "destination", rows)
            astray &= watched & (delivered > 0)
            self._refute(astray, packet, "does not end at its destination")


def _check_hops(trace: Trace, verdict: Verdict) -> None:
    heads = _Heads(trace, verdict)
    for rows in pieces(trace.shape("hops")[0]):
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
        if "packets/injected" in trace:
            _check_injections(trace, verdict)
    else:
        _check_accepted(trace, verdict)
    if verdict.consistent:
        verdict.confirmed.append("the tables add up to the summary's counts")
    if "hops" in trace and not Watch(trace, "watch-cycles").limited:
        _check_hops(trace, verdict)
    else:
        verdict.not_checked.append("single hops: that needs --detail hops, in all cycles")
    verdict.not_checked.append("the routers' choices: there is no replay of their allocators")
