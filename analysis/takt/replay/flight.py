"""A batch of packets or blocks on their way. This file holds all the rules of movement."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..network import NEVER, Faults, Network
from .routes import END, Routes

LOST = -1


class Observer:
    """Is told what happens, in no particular order. This one looks away."""

    def hop(self, cycle: Array, node: Array, port: Array, packet: Array) -> None:
        """Packets take links."""

    def hold(self, cycle: Array, node: Array) -> None:
        """Packets are in a node's buffer from the end of `cycle` on."""

    def release(self, cycle: Array, node: Array) -> None:
        """Packets leave a node's buffer, over a link or by being lost."""


@dataclass
class World:
    network: Network
    faults: Faults
    routes: Routes


class Flight:
    """`offset` is the number of cycles before each packet's pass of the schedule begins.

    Blocks are not `held_at_source`: they enter a buffer only with their first hop.
    `paths` gives each packet a route of its own, and the cycles by which its hops lag.
    """

    def __init__(
        self,
        world: World,
        ids: Array,
        source: Array,
        target: Array,
        offset: Array,
        held_at_source: bool,
        paths: tuple[Routes, Array] | None = None,
    ) -> None:
        self._world, self._held_at_source = world, held_at_source
        self.ids, self.target = ids, target
        self.node = source.astype(np.int32)
        self.offset = np.broadcast_to(offset.astype(np.int32), ids.shape)
        self.routes, self.lag = world.routes, self.offset
        if paths:
            self.routes = paths[0]
            self.lag = np.broadcast_to((offset + paths[1]).astype(np.int32), ids.shape)
        route = np.arange(ids.size) if paths else world.network.route(source, target)
        first, second = self.routes.first.take(route), self.routes.second.take(route)
        self.step = np.where(first == END, second, first)
        self._then = second * (first != END)
        moving = self.step != END
        # The cycle of the next hop while under way; NEVER afterwards.
        self._due = np.where(moving, self.routes.cycle.take(self.step) + self.lag, NEVER)
        self.hops = np.zeros_like(self.step)
        # As in /packets/delivered.
        self.arrival = np.where(source == target, np.int32(0), np.int32(LOST))
        self.met_faults = 0
        self._now = 0
        self._last_offset = int(offset.max(initial=0))
        # Nothing happens before this cycle; NEVER once all have arrived or are lost.
        self.wakes = int(self._due.min(initial=NEVER))
        if held_at_source and moving.any():
            self.wakes = int(offset.min()) + 1

    def advance(self, until: int, observer: Observer) -> None:
        """Plays all cycles up to and including `until`."""
        launching = self._held_at_source and self._now <= self._last_offset
        if launching:
            new = (self.offset >= self._now) & (self.offset < until) & (self._due != NEVER)
            observer.hold(self.offset[new] + 1, self.node[new])
        active = np.flatnonzero(self._due <= until)
        while active.size:
            active = self._hop(active, observer)
            active = active[self._due.take(active) <= until]
        self._now = until
        self.wakes = int(self._due.min(initial=NEVER))
        if launching and until <= self._last_offset and self.wakes != NEVER:
            self.wakes = until + 1

    def _hop(self, active: Array, observer: Observer) -> Array:
        """Gives each of `active` its next hop, and returns those that go on."""
        network, routes = self._world.network, self.routes
        cycle, node, step = self._due.take(active), self.node.take(active), self.step.take(active)
        port, hops = routes.port.take(step), self.hops.take(active)
        if self._held_at_source:
            observer.release(cycle, node)
        else:
            observer.release(cycle[hops > 0], node[hops > 0])

        reached = network.step(node, port)
        blocked = self._world.faults.dead(node, port, cycle) | (reached < 0)
        if blocked.any():
            self.met_faults += int(blocked.sum())
            self._due[active[blocked]], self.arrival[active[blocked]] = NEVER, LOST
            active, cycle, node, step, port, hops, reached = (
                values[~blocked] for values in (active, cycle, node, step, port, hops, reached)
            )
        observer.hop(cycle, node, port, self.ids.take(active))
        self.node[active], self.hops[active] = reached, hops + 1

        step = routes.after.take(step)
        turning = np.flatnonzero(step == END)
        step[turning] = self._then[active[turning]]
        self._then[active[turning]] = END
        self.step[active] = step
        due = routes.cycle.take(step) + self.lag[active]
        going = due > cycle  # neither END nor a second hop in this cycle
        stop = np.flatnonzero(~going)
        due[stop] = NEVER
        self._due[active] = due
        home = (step[stop] == END) & (reached[stop] == self.target[active[stop]])
        self.arrival[active[stop]] = np.where(home, cycle[stop], LOST)
        observer.hold(cycle[going], reached[going])
        return np.asarray(active[going])

    def finish(self, observer: Observer) -> None:
        self.advance(NEVER - 1, observer)
