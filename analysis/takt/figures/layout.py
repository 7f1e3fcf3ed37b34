"""Lays nodes out on a plane by topology, and shrinks large networks to a picture's size."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage

from ..arrays import Array, ceil_div
from ..network import Network
from .style import HEAT, count_axis


class Grid:
    """Node x + width * y lies in column x and row y. The first axes of a torus or digits of a
    hypercube run across and the others up; a ring is wound into rows."""

    def __init__(self, network: Network, most_cells: int) -> None:
        self._network = network
        root = math.sqrt(network.nodes)
        widths = np.cumprod(network.sides[:-1], dtype=np.int64)
        self._across = 0
        self.width = 2 ** math.ceil(math.log2(root))
        if widths.size:
            self._across = int(np.argmin(abs(np.log(widths / root) - 1e-9))) + 1
            self.width = int(widths[self._across - 1])
        self.height = ceil_div(network.nodes, self.width)
        self._cell = ceil_div(self.width, most_cells), ceil_div(self.height, most_cells)
        self.shape = ceil_div(self.height, self._cell[1]), ceil_div(self.width, self._cell[0])
        self.size = math.prod(self.shape)
        self.nodes_per_cell = math.prod(self._cell)
        self.aspect = min(max(self.height / self.width, 0.4), 1.3)

    def cells(self, rows: slice) -> Array:
        """The flat index of the cell of each node in a range."""
        y, x = np.divmod(np.arange(rows.start, rows.stop), self.width)
        return np.asarray(y // self._cell[1] * self.shape[1] + x // self._cell[0])

    @property
    def labels(self) -> tuple[str, str]:
        if not self._across:
            return f"node mod {self.width}", f"node div {self.width}"
        one, many = ("digit", "digits") if self._network.family == "hypercube" else ("axis", "axes")
        across, up = (
            f"{one} {first}" if first == last else f"{many} {first} to {last}"
            for first, last in ((0, self._across - 1), (self._across, len(self._network.sides) - 1))
        )
        return across, up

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
        axes.set_box_aspect(self.aspect)
        axes.spines[:].set_visible(False)
        count_axis(axes.xaxis, "", ticks)
        count_axis(axes.yaxis, "", ticks)
        return image


def positions(network: Network) -> Array:
    """A point (x, y) for each node of a small network: on the grid, or a ring on a circle."""
    node = np.arange(network.nodes)
    if len(network.sides) > 1:
        y, x = np.divmod(node, Grid(network, network.nodes).width)
        return np.column_stack([x, y]).astype(float)
    angle = 2 * np.pi * node / network.nodes
    radius = max(network.nodes / 2 / np.pi, 1)
    return np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])


def from_zero(values: Array) -> Normalize:
    return Normalize(0, float(np.nanmax(values, initial=0)) or 1)
