"""A slow, plain simulator that shares nothing with the real one. Every packet and block is an
object that is carried hop by hop, and relays really store their blocks."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import traces


class Network:
    """Wired from the spelling, as the manual describes it."""

    def __init__(self, spelling):
        family, size, *options = spelling.split(":")
        radix = next((int(word[6:]) for word in options if word.startswith("radix=")), 2)
        if family == "hypercube":
            self.sides = [radix] * int(size)
            self.moves = [(axis, c) for axis in range(int(size)) for c in range(1, radix)]
        elif family == "multiring":
            self.sides = [int(size)]
            steps = (c * radix**i for i in range(31) for c in range(1, radix))
            self.moves = [(0, step) for step in steps if step < int(size)]
        else:
            self.sides = [int(side) for side in size.split("x")]
            signs = [1] if "oneway" in options else [1, -1]
            self.moves = [(axis, sign) for axis in range(len(self.sides)) for sign in signs]
        self.strides = [math.prod(self.sides[:axis]) for axis in range(len(self.sides))]
        self.nodes, self.ports = math.prod(self.sides), len(self.moves)

    def step(self, node, port):
        axis, amount = self.moves[port]
        digit = node // self.strides[axis] % self.sides[axis]
        return node + ((digit + amount) % self.sides[axis] - digit) * self.strides[axis]

    def route(self, source, destination):
        return sum(
            (destination // stride - source // stride) % side * stride
            for side, stride in zip(self.sides, self.strides, strict=True)
        )


class CayleyGraph:
    """Any group, from where each node's ports lead."""

    def __init__(self, wiring):
        self.wiring, self.nodes, self.ports = wiring, len(wiring), len(wiring[0])
        self.routes = [self.routes_from(source) for source in range(self.nodes)]

    def routes_from(self, source):
        """A route is where the same ports lead from node 0."""
        routes, queue = {source: 0}, [source]
        for node in queue:
            for port, far in enumerate(self.wiring[node]):
                if far not in routes:
                    routes[far] = self.wiring[routes[node]][port]
                    queue.append(far)
        return routes

    def step(self, node, port):
        return self.wiring[node][port]

    def route(self, source, destination):
        return self.routes[source][destination]


@dataclass
class Parcel:
    name: int
    node: int
    goal: int
    hops: int = 0
    last_cycle: int = 0
    lost: bool = False


class Run:
    def __init__(self, network, trace, cycles):
        self.network = network
        faults = traces.rows(trace, "faults", "node", "port", "cycle")
        self.deaths = {(node, port): cycle for node, port, cycle in faults}
        self.hops, self.packets = [], []
        self.delivered = np.zeros(cycles, int)
        self.peaks = np.zeros(network.nodes, int)
        self.lost = 0

    def carry(self, journeys, cycles, held_from_the_start):
        """A journey is a parcel and its list of (cycle, port)."""
        due = defaultdict(list)
        for parcel, word in journeys:
            for index, (cycle, port) in enumerate(word):
                due[cycle].append((parcel, port, index == len(word) - 1))
        held = {parcel.name: parcel for parcel, word in journeys if word and held_from_the_start}
        for cycle in cycles:
            for parcel, port, is_last in due[cycle]:
                if not parcel.lost:
                    held.pop(parcel.name, None)
                    if self.hop(parcel, cycle, port, is_last):
                        held[parcel.name] = parcel
            for node, count in Counter(parcel.node for parcel in held.values()).items():
                self.peaks[node] = max(self.peaks[node], count)

    def hop(self, parcel, cycle, port, is_last):
        """Whether the parcel is still under way."""
        if parcel.last_cycle == cycle or self.deaths.get((parcel.node, port), math.inf) <= cycle:
            parcel.lost = True
            return False
        self.hops.append((cycle, parcel.node, port, parcel.name))
        parcel.node = self.network.step(parcel.node, port)
        parcel.hops += 1
        parcel.last_cycle = cycle
        self.delivered[cycle - 1] += is_last and parcel.node == parcel.goal
        return not is_last

    def add_packet(self, source, destination, parcels):
        lost = sum(parcel.lost or parcel.node != parcel.goal for parcel in parcels)
        last_cycle = -1 if lost else max(parcel.last_cycle for parcel in parcels)
        self.packets.append((source, destination, sum(p.hops for p in parcels), last_cycle))
        self.lost += lost

    def assert_matches(self, trace):
        hops = sorted(self.hops)
        uses = Counter(hop[:3] for hop in hops)
        loads = np.zeros((self.network.nodes, self.network.ports), int)
        moved = np.zeros_like(self.delivered)
        for cycle, node, port, _ in hops:
            loads[node, port] += 1
            moved[cycle - 1] += 1
        assert traces.link_rows(trace, "hops") == hops
        assert traces.link_rows(trace, "conflicts") == [hop for hop in hops if uses[hop[:3]] > 1]
        columns = ("source", "destination", "hops", "delivered")
        assert traces.rows(trace, "packets", *columns) == self.packets
        np.testing.assert_array_equal(trace["links/load"], loads)
        np.testing.assert_array_equal(trace["cycles/moved"], moved)
        np.testing.assert_array_equal(trace["cycles/delivered"], self.delivered)
        np.testing.assert_array_equal(trace["nodes/peak_buffer"], self.peaks)
        summary = trace["attrs"]
        assert summary["hops"] == len(hops)
        assert summary["conflicts"] == sum(count > 1 for count in uses.values())
        assert summary["lost"] == self.lost
        assert summary["delivered"] == summary.get("blocks", len(self.packets)) - self.lost
        if "blocks" in summary:
            assert summary["messages_intact"] == sum(row[3] >= 0 for row in self.packets)
        else:
            assert summary["peak_buffer"] == self.peaks.max()


def words_of(table_rows, later_by=0):
    words = defaultdict(list)
    for route, cycle, port in sorted(table_rows, key=lambda row: row[1]):
        words[route].append((cycle + later_by, port))
    return words


def permute(trace, table_rows):
    network, words = Network(trace["attrs"]["network"]), words_of(table_rows)
    return follow(trace, lambda parcel: words[network.route(parcel.node, parcel.goal)])


def follow(trace, word_of):
    """`word_of` gives a new parcel its list of (cycle, port) within one permutation."""
    summary = trace["attrs"]
    network = Network(summary["network"])
    period, rounds = summary["cycles"], summary["repeat"]
    run = Run(network, trace, period * rounds)
    pairs = traces.rows(trace, "packets", "source", "destination")
    for turn, names in enumerate(np.array_split(range(len(pairs)), rounds)):
        parcels = [Parcel(name, *pairs[name]) for name in names.tolist()]
        journeys = [(p, [(c + turn * period, port) for c, port in word_of(p)]) for p in parcels]
        run.carry(journeys, range(turn * period + 1, (turn + 1) * period + 1), True)
        for parcel in parcels:
            run.add_packet(*pairs[parcel.name], [parcel])
    return run


def all_to_all(trace, network=None):
    """One all-to-all, or the two of a fan-out."""
    summary = trace["attrs"]
    network = network or Network(summary["network"])
    nodes, fans_out = network.nodes, summary["command"] == "fanout"
    length = summary["cycles"] // (2 if fans_out else 1)
    table_rows = traces.rows(trace, "schedule", "route", "cycle", "port")
    run = Run(network, trace, summary["cycles"])

    words, messages, journeys = words_of(table_rows), {}, []
    for source, destination in traces.rows(trace, "packets", "source", "destination"):
        blocks = messages[source, destination] = []
        for relay in set(range(nodes)) - {source}:
            number = network.route(source, relay)
            blocks.append(
                Parcel(source * nodes + number, source, destination if fans_out else relay)
            )
            journeys.append((blocks[-1], words[number]))
    run.carry(journeys, range(1, length + 1), False)

    relay_buffers = defaultdict(dict)
    for block, _ in journeys:
        if fans_out and not block.lost:
            onward = network.route(block.node, block.goal)
            assert onward not in relay_buffers[block.node]
            relay_buffers[block.node][onward] = block
    words = words_of(table_rows, length)
    journeys = [(b, words[route]) for filed in relay_buffers.values() for route, b in filed.items()]
    run.carry(journeys, range(length + 1, summary["cycles"] + 1), False)
    for pair, blocks in messages.items():
        run.add_packet(*pair, blocks)
    return run
