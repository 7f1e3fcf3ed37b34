"""Plays a run again, a few cycles at a time, and compares as it goes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..arrays import CHUNK
from ..network import NEVER
from ..replay.flight import Flight
from ..replay.watch import Watch
from ..replay.workloads import Workload
from .ledger import Ledger
from .rows import RowComparison
from .verdict import Verdict
from .window import Window

WINDOW_HOPS = 4 * CHUNK
MOST_LISTED = 1 << 22  # watched packets that may all be in flight at once


class Replay:
    """With `whole`, of everything; otherwise only of what the watched hop rows need."""

    def __init__(self, workload: Workload, verdict: Verdict, whole: bool) -> None:
        trace = workload.trace
        self._workload = workload
        self._packets, self._cycles = Watch(trace, "watch-packets"), Watch(trace, "watch-cycles")
        self._hops = RowComparison(workload, "hops", verdict) if "hops" in trace else None
        self._conflicts = RowComparison(workload, "conflicts", verdict) if whole else None
        self._ledger = Ledger(workload, verdict) if whole else None
        self._listed = None if whole else self._packets.listed(workload.id_limit, MOST_LISTED)
        # /cycles/moved only sizes the windows. The floor keeps them small even if it is wrong.
        floor = trace.count("hops") // (4 * workload.cycles + 1)
        self._progress = np.cumsum(np.maximum(trace.column("cycles/moved").astype(np.int64), floor))
        run_hops = int(self._progress.max(initial=trace.count("hops")))
        self._window = Window(workload.world.network, workload.id_limit, run_hops)

    def _flights(self) -> Iterator[Flight]:
        if self._listed is None:
            flights = self._workload.flights(None if self._ledger else self._cycles)
        else:
            flights = iter(sorted(self._workload.flights_of(self._listed), key=lambda f: f.wakes))
        for flight in flights:
            if flight.wakes != NEVER:
                yield flight
            elif self._ledger and flight.ids.size:
                self._ledger.settle(flight)

    def _window_end(self, first: int, flights: int) -> int:
        # Each window looks at everything in flight, so it grows with that.
        hops = max(WINDOW_HOPS, flights * CHUNK // 3)
        if self._listed is not None:
            hops *= max(self._workload.id_limit // max(self._listed.size, 1), 1)
        before = int(self._progress[first - 2]) if first > 1 else 0
        last = int(np.searchsorted(self._progress, min(before + hops, 2**62), "right"))
        return min(max(last, first), first + self._window.longest - 1)

    def run(self) -> int:
        """Returns the number of hop rows confirmed."""
        waiting = self._flights()
        coming = next(waiting, None)
        active: list[Flight] = []
        while coming or active:
            first = min(flight.wakes for flight in [*active, coming] if flight)
            last = self._window_end(first, len(active))
            while coming and coming.wakes <= last:
                active.append(coming)
                coming = next(waiting, None)
            self._play(active, first, last)
            active = [flight for flight in active if flight.wakes != NEVER]
        for comparison in filter(None, (self._hops, self._conflicts)):
            comparison.finish()
        if self._ledger:
            self._ledger.close()
        return self._hops.confirmed if self._hops else 0

    def _play(self, flights: list[Flight], first: int, last: int) -> None:
        window = self._window
        window.move_to(first, last)
        for flight in flights:
            if flight.wakes <= last:
                flight.advance(last, window)
                if self._ledger and flight.wakes == NEVER:
                    self._ledger.settle(flight)
        # The two jobs share nothing that they change, and NumPy lets them use a core each.
        with ThreadPoolExecutor(1) as helper:
            buffers = helper.submit(self._ledger.add_buffers, window) if self._ledger else None
            self._compare(window)
            if buffers:
                buffers.result()

    def _compare(self, window: Window) -> None:
        for rows, colliding in window.rows():
            if self._ledger and self._conflicts:
                self._ledger.add_hops(rows)
                self._conflicts.compare(rows.pick(colliding))
            if self._hops:
                if self._packets.limited or self._cycles.limited:
                    rows = rows.pick(self._packets.has(rows.packet) & self._cycles.has(rows.cycle))
                self._hops.compare(rows)
