"""Collects what the replay does in a few cycles, and puts it in the trace's order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import CHUNK, Array, pieces
from ..network import Network
from ..replay.flight import Observer

ROW_BITS = 30  # a window has fewer hops than this many bits can count


class Rows(NamedTuple):
    """Part of /hops or /conflicts."""

    cycle: Array
    node: Array
    port: Array
    packet: Array

    def pick(self, which: Array | slice) -> "Rows":
        return Rows(*(column[which] for column in self))


def longest_window(network: Network) -> int:
    """The most cycles for which a hop's place in the order fits one 63-bit key."""
    used = ROW_BITS + network.nodes.bit_length() + network.ports.bit_length()
    return 1 << min(max(63 - used, 0), 24)


def _drained(parts: list[Array], dtype: type) -> Array:
    """Joins arrays, letting go of each once it is copied."""
    joined: Array = np.empty(sum(part.size for part in parts), dtype)
    end = joined.size
    while parts:
        part = parts.pop()
        joined[end - part.size : end] = part
        end -= part.size
    return joined


class Window(Observer):
    def __init__(self, network: Network, first: int, last: int, id_limit: int) -> None:
        self._first = first
        self._node_bits, self._port_bits = network.nodes.bit_length(), network.ports.bit_length()
        self._cycle_bits = (last - first).bit_length()
        self._id_type = np.int32 if id_limit < 2**31 else np.int64
        self._event_type = np.int32 if self._node_bits + self._cycle_bits < 31 else np.int64
        self._keys: list[Array] = []
        self._packets: list[Array] = []
        self._events: list[Array] = []
        self._count = 0

    def hop(self, cycle: Array, node: Array, port: Array, packet: Array) -> None:
        key = (cycle - self._first).astype(np.int64)
        for bits, low in (
            (self._node_bits, node),
            (self._port_bits, port),
            (ROW_BITS, np.arange(self._count, self._count + node.size)),
        ):
            key <<= bits
            key |= low
        self._count += node.size
        self._keys.append(key)
        self._packets.append(packet)

    def _event(self, cycle: Array, node: Array, arriving: int) -> None:
        key: Array = node.astype(self._event_type)
        key = key << self._cycle_bits | cycle - self._first
        self._events.append(key << 1 | arriving)

    def hold(self, cycle: Array, node: Array) -> None:
        self._event(cycle, node, 1)

    def release(self, cycle: Array, node: Array) -> None:
        self._event(cycle, node, 0)

    def rows(self) -> Iterator[tuple[Rows, Array]]:
        """The hops in order, in parts, each with the positions of the rows that collide."""
        keys = _drained(self._keys, np.int64)
        keys.sort()
        packets = _drained(self._packets, self._id_type)
        start = 0
        while start < keys.size:
            # A part ends between two links, so that it holds whole collisions.
            last = keys[min(start + CHUNK, keys.size) - 1] | ((1 << ROW_BITS) - 1)
            stop = int(np.searchsorted(keys, last, "right"))
            yield self._decode(keys[start:stop], packets)
            start = stop

    def _decode(self, keys: Array, packets: Array) -> tuple[Rows, Array]:
        packet, slot = packets.take(keys & ((1 << ROW_BITS) - 1)), keys >> ROW_BITS
        repeated = np.flatnonzero(slot[1:] == slot[:-1])
        colliding = np.union1d(repeated, repeated + 1)
        packet[colliding] = packet[colliding][np.lexsort((packet[colliding], slot[colliding]))]
        port = slot & ((1 << self._port_bits) - 1)
        slot >>= self._port_bits
        node = slot & ((1 << self._node_bits) - 1)
        return Rows((slot >> self._node_bits) + self._first, node, port, packet), colliding

    def fill_buffers(self, held: Array, peak: Array) -> None:
        """Brings the packets `held` in each node, and their `peak`, up to the window's end."""
        events = _drained(self._events, self._event_type)
        # By node and cycle, departures first: then no running count exceeds a cycle's last.
        events.sort()
        for part in pieces(events.size):
            node = events[part] >> self._cycle_bits + 1
            change = (events[part] & 1) * 2 - 1
            running = np.cumsum(change, dtype=np.int32)
            starts = np.append(0, np.flatnonzero(node[1:] != node[:-1]) + 1)
            ends = np.append(starts[1:], node.size) - 1
            touched = node.take(starts).astype(np.intp)
            base = held.take(touched) - running.take(starts) + change.take(starts)
            held[touched] = base + running.take(ends)
            np.maximum.at(peak, node, (running + base.repeat(ends - starts + 1)).astype(peak.dtype))
