"""A small network as points and strokes. A link has the half of its cable that it leaves by."""

from collections import Counter

import numpy as np

from ..arrays import Array
from ..geometry import Geometry
from .layout import Grid

MOST_LINKS, MOST_DRAGONFLY_LINKS = 4096, 1024  # more global links would hide the groups
MOST_NODES, MOST_FLAT_NODES = 300, 1024  # more where strokes never cross
# In degrees, for the axes of a lattice. Those that leave a slice are drawn askew.
ANGLES = (0, 90, 45, 135, 22.5, 112.5, 67.5, 157.5)
BEND = 0.2  # links are arcs, so that they do not run through the nodes in between


def fits(geometry: Geometry) -> bool:
    network = geometry.network
    is_flat = geometry.is_lattice and 1 < len(geometry.axes) <= len(ANGLES)
    nodes = MOST_FLAT_NODES if is_flat or network.family == "honeycomb" else MOST_NODES
    links = MOST_DRAGONFLY_LINKS if "group" in geometry.axes else MOST_LINKS
    return network.is_known and network.nodes <= nodes and network.nodes * network.ports <= links


def _circle(steps: Array, count: float) -> Array:
    """Clockwise from the top, with a step of about 1."""
    angle = 2 * np.pi * steps / count
    return np.asarray(np.column_stack([np.sin(angle), np.cos(angle)]) * max(count / 2 / np.pi, 1))


def _relaxed(nodes: int, start: Array, end: Array) -> Array:
    """Points that lie about as far apart as the nodes do in hops, by stress majorisation."""
    hops = np.full((nodes, nodes), float(nodes))
    hops[start, end] = hops[end, start] = 1
    np.fill_diagonal(hops, 0)
    for via in range(nodes):
        np.minimum(hops, hops[:, via, None] + hops[via], out=hops)
    np.fill_diagonal(hops, np.inf)
    weight = hops**-2
    # A start of no symmetry keeps like nodes from falling on one point.
    points = _circle(np.arange(nodes), nodes) + np.random.default_rng(0).random((nodes, 2))
    place = points[:, 0] + 1j * points[:, 1]
    for _ in range(80):
        apart = place[:, None] - place
        wanted = weight @ place + (apart / (abs(apart).clip(1e-9) * hops)).sum(axis=1)
        place = (place + 3 * wanted / weight.sum(axis=1)) / 4
    return np.column_stack([place.real, place.imag])


class Wiring:
    def __init__(self, geometry: Geometry) -> None:
        self._geometry, network = geometry, geometry.network
        every = np.arange(network.nodes)
        peers = network.peers(every)
        self.node, self.port = np.nonzero(peers >= 0)
        self.to = peers[self.node, self.port]
        self.links = network.link(self.node, self.port)
        self.grid: Grid | None = None
        self.captions: list[tuple[float, float, str]] = []
        self.discs: list[tuple[float, float, float]] = []  # behind groups: x, y and radius
        self._is_round = False
        if network.group_size:
            self.points = self._groups(every)
        elif network.family == "honeycomb":
            # The brick drawing, with each column bent into a zigzag.
            x, y = geometry.coordinates(every)
            rightward = (x + y + geometry.axes["x"] // 2) % 2
            self.points = np.column_stack([1.5 * x + 0.5 * rightward, 0.866 * y])
        elif len(geometry.axes) > 1 and "level" not in geometry.axes:
            self.grid = Grid(geometry)
            self.points = self.grid.centre(every)
        elif len(network.sides) == 1:
            self.points, self._is_round = _circle(every, network.nodes), True
        else:
            self.points = _relaxed(network.nodes, self.node, self.to)
        self.has_spokes = bool(
            self.grid and geometry.is_lattice and len(geometry.axes) <= len(ANGLES)
        )
        self.is_stretched = network.family == "fattree"

    def _groups(self, every: Array) -> Array:
        """A tree's levels are rows, and other groups are small circles on a large one."""
        (_, size), (word, count) = self._geometry.axes.items()
        index, group = self._geometry.coordinates(every)
        if word == "level":
            self.captions = [(-0.5 - size / 12, y, f"level {y}") for y in range(count)]
            return np.column_stack([index, group]).astype(float)
        own = _circle(index, size)
        radius = float(own[0, 1])
        middles = 3.4 * radius * _circle(np.arange(count), count)
        outside = middles * (1 + 2.3 * radius / middles[0, 1])
        self.discs = [(x, y, 1.3 * radius) for x, y in middles.tolist()]
        name = "group {}" if count <= 16 else "{}"
        self.captions = [(x, y, name.format(n)) for n, (x, y) in enumerate(outside.tolist())]
        return np.asarray(middles[group] + own)

    def bend(self, node: Array, to: Array) -> Array:
        """The curvature of links, as in Matplotlib's arc3. It is the same arc in both ways."""
        start, end = self.points[node], self.points[to]
        along = end - start
        if self._is_round:
            inward = np.sign((start[..., 1] * end[..., 0] - start[..., 0] * end[..., 1]).round(6))
            return np.asarray(BEND * inward * (np.linalg.norm(along, axis=-1) > 1.01))
        far = np.linalg.norm(along, axis=-1) > 1.01
        side = -np.sign(along.sum(axis=-1) + 0.5 * np.sign(along[..., 0]))
        return np.asarray(BEND * side * far * bool(self.grid))

    def strokes(self) -> Array:
        """Links x points x 2, from each link's node on. A one-way link goes all the way."""
        seen: Counter[tuple[int, int]] = Counter()
        copy = np.zeros(self.node.size)
        pairs = [*zip(self.node.tolist(), self.to.tolist(), strict=True)]
        for number, pair in enumerate(pairs):
            copy[number] = seen[pair]
            seen[pair] += 1
        reach = np.array([0.5 if (to, node) in seen else 0.95 for node, to in pairs])
        return self._spokes(reach) if self.has_spokes else self._arcs(reach, copy)

    def _spokes(self, reach: Array) -> Array:
        """Each points along its port's direction, so wrap-around links stick out at the rim."""
        ways, shifts = [], []
        for name in self._geometry.directions:
            axis = name[1:].rstrip("'")
            number = [*self._geometry.axes].index(axis) if axis in self._geometry.axes else -1
            way = np.exp(1j * np.radians(ANGLES[number]))
            ways.append(way * (1 if name[0] == "+" else -1) * (1 if number in (0, 1) else 0.75))
            shifts.append(0.14j * way * name.count("'"))
        along = np.outer(np.array(ways)[self.port] * (reach - 0.02), (0, 1))
        along += np.array(shifts)[self.port, None]
        return np.asarray(self.points[self.node, None] + np.stack([along.real, along.imag], -1))

    def _arcs(self, reach: Array, copy: Array) -> Array:
        start, end = self.points[self.node, None], self.points[self.to, None]
        bend = self.bend(self.node, self.to)
        bend = bend + 0.2 * copy * np.sign(np.where(bend == 0, self.to - self.node, bend))
        control = (start + end) / 2 + bend[:, None, None] * (end - start)[..., ::-1] * [1, -1]
        t = np.outer(reach, np.linspace(0, 1, 9 if bend.any() else 2))[..., None]
        return np.asarray((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end)
