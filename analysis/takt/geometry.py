"""A network as people speak of it: coordinates for its nodes, and directions for its ports."""

import math
import re
from collections import Counter
from functools import cached_property

import numpy as np

from .arrays import Array, ceil_div
from .network import Network

AXIS_NAMES = "xyzwvu"
MOST_LISTED_AXES = 8  # past that, coordinates would outweigh the table that they describe
LEVELLED = ("ccc", "butterfly")  # a node is a word of digits, on a level
FIXED_DIRECTIONS = {
    "honeycomb": ("+y", "-y", "across"),
    "otis": ("+i", "-i", "+j", "-j", "swap i", "swap j"),
}


def _spelt_sides(network: Network) -> list[int]:
    """For a torus whose hops do not commute as its coordinates do, such as a twisted one."""
    found = re.match(r"(?:torus|mesh):(\d+(?:x\d+)*)", network.spec)
    sides = [int(side) for side in found[1].split("x") if side != "1"] if found else []
    return sides if math.prod(sides) == network.nodes else []


class Geometry:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._sides = network.sides or _spelt_sides(network)
        self.is_lattice = network.family in ("torus", "mesh") and bool(self._sides)
        self.axes = self._axes()  # their lengths by name, fastest first

    def _axes(self) -> dict[str, int]:
        network, sides = self.network, self._sides
        if network.group_size:
            group = "level" if network.family == "fattree" else "group"
            return {"index": network.group_size, group: ceil_div(network.nodes, network.group_size)}
        if network.family == "honeycomb":
            size = math.isqrt(network.nodes // 6)
            return {"x": 2 * size, "y": 4 * size - 1}
        if network.family in LEVELLED and (found := re.match(r"\w+:(\d+)", network.spec)):
            levels = int(found[1])
            words = network.nodes // levels
            low = round(words ** (ceil_div(levels, 2) / levels))
            return {"low_digits": low, "high_digits": words // low, "level": levels}
        if network.family == "otis":
            return dict.fromkeys("ijIJ", math.isqrt(math.isqrt(network.nodes)))
        if self.is_lattice and len(sides) <= len(AXIS_NAMES):
            return dict(zip(AXIS_NAMES, sides, strict=False))
        if self.is_lattice or network.family == "hypercube":
            stem = "x" if self.is_lattice else "bit" if set(sides) == {2} else "digit"
            return {f"{stem}{axis}": side for axis, side in enumerate(sides)}
        return {}

    def coordinates(self, node: Array) -> list[Array]:
        """One array for each of `axes`."""
        if self.network.family != "honeycomb":
            return digits(node, [*self.axes.values()])
        size = self.axes["x"] // 2
        from_rim = np.minimum(np.arange(2 * size), np.arange(2 * size)[::-1])
        lengths = 2 * (size + from_rim) + 1
        starts = np.cumsum(lengths) - lengths
        x = np.searchsorted(starts, node, side="right") - 1
        return [x, node - starts[x] + size - 1 - from_rim[x]]

    def names(self, node: Array) -> list[str]:
        """Such as `21 (5, 2, 0)`. A hypercube's numbers are their own coordinates."""
        if len(self.axes) < 2 or self.network.family == "hypercube":
            return [str(number) for number in node.tolist()]
        rows = np.column_stack([node, *self.coordinates(node)]).tolist()
        if self.network.group_size:
            return [f"{number} ({[*self.axes][1]} {group})" for number, _, group in rows]
        return [f"{number} ({', '.join(map(str, place))})" for number, *place in rows]

    @cached_property
    def directions(self) -> list[str]:
        """Each port's name, such as `+z`. A spare port has a prime."""
        names: list[str] = []
        seen: Counter[str] = Counter()
        for port in range(self.network.ports):
            name = self._direction(port) or f"port {port}"
            if self.is_lattice and name[0] == "+" and names and names[-1].rstrip("'") == name:
                name = "-" + name[1:]  # on a side of 2, up and down reach the same node
            names.append(name + "'" * seen[name])
            seen[name] += 1
        return names

    def _direction(self, port: int) -> str | None:
        network = self.network
        if fixed := FIXED_DIRECTIONS.get(network.family):
            return fixed[port % len(fixed)]
        if not (network.is_known and (self.axes or network.sides)):
            return None
        if network.group_size:
            return self._group_direction(port)
        start = np.array([network.first_with(port)])
        end = network.step(start, np.array([port]))
        if end[0] < 0 or end[0] == start[0]:
            return None
        if not self.axes:
            step = int(end[0] - start[0])
            signed = step - network.nodes if 2 * step > network.nodes else step
            return f"step {signed:+}" if len(network.sides) == 1 else None
        if network.family in LEVELLED:
            return self._level_direction(int(end[0]))
        moves = np.ravel(self.coordinates(end)) - np.ravel(self.coordinates(start))
        axis = int(np.flatnonzero(moves)[0])  # a twist also moves along later axes
        name, side = [*self.axes.items()][axis]
        if self.is_lattice:
            return ("+" if moves[axis] == 1 else "-") + name
        return f"bit {axis}" if side == 2 else f"digit {axis} +{moves[axis]}"

    def _level_direction(self, end: int) -> str:
        """Of the port that leads there from node 0, which changes at most one digit."""
        levels = self.axes["level"]
        words = self.network.nodes // levels
        climb, amount = divmod(end, words)
        radix = round(words ** (1 / levels))
        while amount >= radix:
            amount //= radix
        level = f"level {climb - levels * (2 * climb > levels):+}" * bool(climb)
        return f"{level} {f'digit +{amount}' * bool(amount)}".strip()

    def _group_direction(self, port: int) -> str | None:
        """None if that depends on the switch, as it does in a tree."""
        size, node = self.network.group_size, np.arange(self.network.nodes)
        to = self.network.step(node, np.full(node.size, port))
        leaves = (to // size != node // size)[to >= 0]
        if "level" in self.axes or leaves.any() != leaves.all():
            return None
        return f"{'global' if leaves.all() else 'local'} {port}"

    def link_ends(self, nodes: range) -> dict[str, Array]:
        """For each port of these nodes: where it leads, or -1, and the coordinates of both ends."""
        ports = self.network.ports
        own = np.arange(nodes.start, nodes.stop, dtype=np.int32)
        to = self.network.peers(own).ravel().astype(np.int32)
        columns = {"to": to}
        if 0 < len(self.axes) <= MOST_LISTED_AXES:
            for name, values in zip(self.axes, self.coordinates(own), strict=True):
                columns[name] = values.repeat(ports).astype(np.int32)
            for name, values in zip(self.axes, self.coordinates(to.clip(0)), strict=True):
                columns[f"to_{name}"] = np.where(to < 0, -1, values).astype(np.int32)
        return columns


def digits(number: Array, sides: list[int]) -> list[Array]:
    """The digits of numbers in a mixed radix, lowest first."""
    found = []
    for side in sides:
        number, digit = np.divmod(number, side)
        found.append(digit)
    return found
