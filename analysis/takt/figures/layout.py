"""Lays nodes out on a plane by topology, and shrinks large networks to a picture's size."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage

from ..arrays import Array, ceil_div
from ..network import Network
from .style import HEAT, count_axis


def _honeycomb_columns(size: int) -> tuple[Array, Array]:
    """The first node and the lowest row of each column of the brick drawing."""
    from_rim = np.minimum(np.arange(2 * size), np.arange(2 * size)[::-1])
    lengths = 2 * (size + from_rim) + 1
    return np.cumsum(lengths) - lengths, size - 1 - from_rim


class Grid:
    """The first axes of a torus or digits of a hypercube run across and the others up. With
    three, the planes of the first two lie side by side. A ring is wound into rows."""

    def __init__(self, network: Network, most_cells: int) -> None:
        sides, root = network.sides, math.sqrt(network.nodes)
        one, many = ("digit", "digits") if network.family == "hypercube" else ("axis", "axes")
        self._columns: tuple[Array, Array] | None = None
        if network.family == "honeycomb":
            self._columns = _honeycomb_columns(size := math.isqrt(network.nodes // 6))
            self._plane = 2 * size, 4 * size - 1
            self.labels = "column", "row"
        elif len(sides) == 3:
            self._plane = sides[0], sides[1]
            self.labels = f"{one} 0, a tile for each step of {one} 2", f"{one} 1"
        elif len(sides) > 1:
            widths = np.cumprod(sides[:-1])
            last = int(np.argmin(abs(np.log(widths / root) - 1e-9)))
            self._plane = int(widths[last]), network.nodes // int(widths[last])
            across, up = (
                f"{one} {low}" if low == high else f"{many} {low} to {high}"
                for low, high in ((0, last), (last + 1, len(sides) - 1))
            )
            self.labels = across, up
        else:
            width = 2 ** math.ceil(math.log2(root))
            self._plane = width, ceil_div(network.nodes, width)
            self.labels = f"node mod {width}", f"node div {width}"
        planes = ceil_div(network.nodes, math.prod(self._plane))
        self._planes_across = min(math.ceil(root / self._plane[0]), planes)
        self.width = self._plane[0] * self._planes_across
        self.height = self._plane[1] * ceil_div(planes, self._planes_across)
        self._cell = ceil_div(self.width, most_cells), ceil_div(self.height, most_cells)
        self.shape = ceil_div(self.height, self._cell[1]), ceil_div(self.width, self._cell[0])
        self.size = math.prod(self.shape)
        self.nodes_per_cell = math.prod(self._cell)
        self.aspect = min(max(self.height / self.width, 0.4), 1.3)

    def place(self, node: Array) -> tuple[Array, Array]:
        """The column and the row of each node."""
        if self._columns:
            starts, lowest = self._columns
            x = np.searchsorted(starts, node, side="right") - 1
            return x, node - starts[x] + lowest[x]
        rest, x = np.divmod(node, self._plane[0])
        plane, y = np.divmod(rest, self._plane[1])
        up, across = np.divmod(plane, self._planes_across)
        return x + across * self._plane[0], y + up * self._plane[1]

    def cells(self, rows: slice) -> Array:
        """The flat index of the cell of each node in a range."""
        x, y = self.place(np.arange(rows.start, rows.stop))
        return np.asarray(y // self._cell[1] * self.shape[1] + x // self._cell[0])

    def show(self, axes: Axes, cells: Array, norm: Normalize, ticks: int = 5) -> AxesImage:
        right, top = self.shape[1] * self._cell[0], self.shape[0] * self._cell[1]
        image = axes.imshow(
            cells.reshape(self.shape),
            cmap=HEAT,
            norm=norm,
            origin="lower",
            aspect="auto",
            extent=(-0.5, right - 0.5, -0.5, top - 0.5),
        )
        axes.set(xlim=(-0.5, self.width - 0.5), ylim=(-0.5, self.height - 0.5))
        axes.spines[:].set_visible(False)
        for axis, rule, side, length in (
            (axes.xaxis, axes.axvline, self._plane[0], self.width),
            (axes.yaxis, axes.axhline, self._plane[1], self.height),
        ):
            count_axis(axis, "", ticks)
            if side < length:
                axis.set_ticks(sorted({0, side - 1}) if length <= 6 * side else [])
            for edge in range(side, length, side) if length <= 16 * side else []:
                rule(edge - 0.5, color="white", linewidth=0.6)
        return image


def positions(network: Network) -> Array:
    """A point (x, y) for each node of a small network: on the grid, or a ring on a circle."""
    node = np.arange(network.nodes)
    if len(network.sides) > 1 or network.family == "honeycomb":
        return np.column_stack(Grid(network, network.nodes).place(node)).astype(float)
    angle = 2 * np.pi * node / network.nodes
    radius = max(network.nodes / 2 / np.pi, 1)
    return np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])


def colour_range(values: Array) -> Normalize:
    """From the least value to the greatest or, if all are equal, from zero."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return Normalize(low, high) if low < high else Normalize(0, high or 1)
