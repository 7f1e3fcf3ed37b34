"""Collects what the replay does in a few cycles, and puts it in the trace's order."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..arrays import CHUNK, Array, pieces
from ..network import Network
from ..replay.flight import Observer


class Rows(NamedTuple):
    """Part of /hops or /conflicts."""

    cycle: Array
    node: Array
    port: Array
    packet: Array

    def pick(self, which: Array | slice) -> "Rows":
        return Rows(*(column[which] for column in self))


class _Pile:
    """Numbers that arrive in parts. Its memory grows in place, and serves window after window."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self.restart(np.int64)

    def restart(self, dtype: type) -> None:
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.size = 0

    def add(self, values: Array) -> None:
        start, self.size = self.size, self.size + values.size
        self._bytes += bytes(max(self.size * self.dtype.itemsize - len(self._bytes), 0))
        self.values()[start:] = values

    def values(self) -> Array:
        return np.frombuffer(self._bytes, self.dtype, self.size)


class Window(Observer):
    def __init__(self, network: Network, id_limit: int, run_hops: int) -> None:
        self._node_bits = (network.nodes - 1).bit_length()
        self._port_bits = (network.ports - 1).bit_length()
        self._row_bits = min(max(run_hops.bit_length(), 20), 30)  # to number a window's hops
        # The most cycles for which a hop's place in the order fits one 63-bit key.
        self.longest = 1 << max(63 - self._row_bits - self._node_bits - self._port_bits, 0)
        self._id_type = np.int32 if id_limit < 2**31 else np.int64
        self._keys, self._packets, self._events = _Pile(), _Pile(), _Pile()
        self.move_to(1, 1)

    def move_to(self, first: int, last: int) -> None:
        """Forgets all that it holds, and takes the cycles from `first` to `last`."""
        self._first, self._cycle_bits = first, (last - first).bit_length()
        self._keys.restart(np.int64)
        self._packets.restart(self._id_type)
        self._events.restart(np.int32 if self._node_bits + self._cycle_bits < 31 else np.int64)

    def hop(self, cycle: Array, node: Array, port: Array, packet: Array) -> None:
        key = (cycle - self._first).astype(np.int64)
        for bits, low in (
            (self._node_bits, node),
            (self._port_bits, port),
            (self._row_bits, np.arange(self._keys.size, self._keys.size + node.size)),
        ):
            key <<= bits
            key |= low
        self._keys.add(key)
        self._packets.add(packet)

    def _event(self, cycle: Array, node: Array, arriving: int) -> None:
        key: Array = node.astype(self._events.dtype, copy=False)
        key = key << self._cycle_bits | cycle - self._first
        self._events.add(key << 1 | arriving)

    def hold(self, cycle: Array, node: Array) -> None:
        self._event(cycle, node, 1)

    def release(self, cycle: Array, node: Array) -> None:
        self._event(cycle, node, 0)

    def rows(self) -> Iterator[tuple[Rows, Array]]:
        """The hops in order, in parts, each with the positions of the rows that collide."""
        keys = self._keys.values()
        keys.sort()
        packets = self._packets.values()
        start = 0
        while start < keys.size:
            # A part ends between two links, so that it holds whole collisions.
            last = keys[min(start + CHUNK, keys.size) - 1] | ((1 << self._row_bits) - 1)
            stop = int(np.searchsorted(keys, last, "right"))
            yield self._decode(keys[start:stop], packets)
            start = stop

    def _decode(self, keys: Array, packets: Array) -> tuple[Rows, Array]:
        packet, slot = packets.take(keys & ((1 << self._row_bits) - 1)), keys >> self._row_bits
        colliding = np.flatnonzero(slot[1:] == slot[:-1])
        if colliding.size:
            colliding = np.union1d(colliding, colliding + 1)
            packet[colliding] = packet[colliding][np.lexsort((packet[colliding], slot[colliding]))]
        port = slot & ((1 << self._port_bits) - 1)
        slot >>= self._port_bits
        node = slot & ((1 << self._node_bits) - 1)
        return Rows((slot >> self._node_bits) + self._first, node, port, packet), colliding

    def fill_buffers(self, held: Array, peak: Array) -> None:
        """Brings the packets `held` in each node, and their `peak`, up to the window's end."""
        events = self._events.values()
        # By node and cycle, departures first: then no running count exceeds a cycle's last.
        events.sort()
        for part in pieces(events.size):
            node = (events[part] >> self._cycle_bits + 1).astype(np.int64, copy=False)
            # The count runs on over the nodes. Under each node's number, its maximum starts anew.
            level = np.cumsum((events[part] & 1) * 2 - 1, dtype=np.int64)
            level += node << 32
            ends = np.append(np.flatnonzero(node[1:] != node[:-1]), node.size - 1)
            touched, last = node.take(ends), level.take(ends)
            rise = np.maximum.accumulate(level, out=level).take(ends) - last
            now = held.take(touched) + np.diff(last - (touched << 32), prepend=0)
            held[touched] = now
            np.maximum.at(peak, touched, (now + rise).astype(peak.dtype))
