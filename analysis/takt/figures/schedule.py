"""The schedule as a chart of its slots: cycles across, ports up."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, Normalize
from matplotlib.image import AxesImage

from ..arrays import Array, ceil_div, pieces
from ..network import NEVER, Network, bounded
from ..replay.dispatch import Words
from ..trace import Trace
from .layout import colour_range
from .plot import plot
from .style import BLUE, GREEN, HEAT, ORANGE, colour_bar, count_axis, legend_above, name_ports
from .subject import Subject

MOST_COLUMNS, MOST_ROWS = 600, 128


def _applies(subject: Subject) -> bool:
    if subject.has("schedule/word"):
        return bool(subject.trace.summary.get("hops"))
    present = subject.has("schedule/cycle", "schedule/port")
    return present and bool(subject.trace.column("schedule/cycle").any())


def _circuit_hops(trace: Trace, network: Network) -> tuple[Array, Array, Array]:
    """The slots that circuits take, and how many take each."""
    words = Words(trace, network, trace.count("cycles"))
    counts: Counter[int] = Counter()
    for rows in pieces(trace.shape("schedule")[0]):
        _, cycle, port = words.hops(np.arange(rows.start, rows.stop))
        found = np.unique(cycle.astype(np.int64) * network.ports + port, return_counts=True)
        counts.update(dict(zip(*(column.tolist() for column in found), strict=True)))
    cycle, port = np.divmod(np.array([*counts], np.int64), network.ports)
    return cycle, port, np.array([*counts.values()])


class Slots:
    """The schedule's hops, and the cell of the chart that each falls in."""

    def __init__(self, subject: Subject) -> None:
        trace = subject.trace
        self.ports, self._directions = trace.count("ports"), subject.geometry.directions
        self.circuits = None
        if subject.has("schedule/word"):
            cycle, port, self.circuits = _circuit_hops(trace, subject.network)
        else:
            cycle = bounded(trace, "schedule/cycle", 0, NEVER)
            port = bounded(trace, "schedule/port", -1, self.ports - 1)
        self.used = cycle > 0
        self.cycle, self.port = cycle[self.used], port[self.used]
        self.cycles = int(cycle.max(initial=1))
        self.mirrored = bool(trace.summary.get("mirror"))
        if self.mirrored:
            self.cycle = np.concatenate([self.cycle, self.cycles + 1 - self.cycle])
            self.port = np.tile(self.port, 2)
        self.wide, self.tall = ceil_div(self.cycles, MOST_COLUMNS), ceil_div(self.ports, MOST_ROWS)
        self.shape = ceil_div(self.ports, self.tall), ceil_div(self.cycles, self.wide)
        self.cell = self.port // self.tall * self.shape[1] + (self.cycle - 1) // self.wide

    def total(self, weights: Array | None = None) -> Array:
        return np.bincount(self.cell, weights, self.shape[0] * self.shape[1]).reshape(self.shape)

    def show(self, axes: Axes, cells: Array, colours: Colormap, norm: Normalize) -> AxesImage:
        right, top = self.shape[1] * self.wide + 0.5, self.shape[0] * self.tall - 0.5
        image = axes.imshow(
            np.ma.masked_where(self.total() == 0, cells),
            cmap=colours,
            norm=norm,
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            extent=(0.5, right, -0.5, top),
        )
        axes.set(xlim=(0.5, self.cycles + 0.5), ylim=(-0.5, self.ports - 0.5), facecolor="#f0f0f0")
        if self.ports <= 48:
            axes.hlines(np.arange(self.ports) + 0.5, 0.5, right, "white", linewidth=0.8)
        if self.cycles <= 80:
            axes.vlines(np.arange(self.cycles) + 0.5, -0.5, top, "white", linewidth=0.8)
        count_axis(axes.xaxis, "cycle", 10)
        name_ports(axes.yaxis, self._directions)
        return image


def _draw_trees(subject: Subject, axes: Axes, slots: Slots) -> None:
    suffix = subject.trace.column("schedule/suffix")[slots.used] != 0
    kinds = {"prefix tree": BLUE, "suffix tree": ORANGE, "both": GREEN}
    if slots.mirrored:
        suffix = np.repeat([False, True], suffix.size)
        kinds = {"schedule": BLUE, "mirror image": ORANGE, "both": GREEN}
    kind = (slots.total(~suffix) > 0) + 2 * (slots.total(suffix) > 0)
    slots.show(axes, kind, ListedColormap([*kinds.values()]), Normalize(0.5, 3.5))
    present = [item for code, item in enumerate(kinds.items(), 1) if (kind == code).any()]
    for label, colour in [*present, ("idle", "#f0f0f0")]:
        axes.plot([], [], "s", color=colour, markersize=7, label=label)
    legend_above(axes)


@plot(_applies, "a static schedule")
def schedule(subject: Subject, axes: Axes) -> None:
    """The slots that the schedule uses, by cycle and direction."""
    slots = Slots(subject)
    if (stretch := subject.trace.summary.get("stretch", 1)) != 1:
        axes.set_title(f"Each cycle is taken {stretch} times", loc="left")
    elif "healthy_cycles" in subject.trace.summary:
        axes.set_title("Before the repair", loc="left")
    elif subject.trace.attributes("schedule").get("form") == "paired-trees":
        axes.set_title("Between the first and the last cycle", loc="left")
    if subject.has("schedule/suffix"):
        _draw_trees(subject, axes, slots)
        return
    cells, label = slots.total(slots.circuits), "routes" if slots.circuits is None else "circuits"
    if subject.trace.attributes("schedule").get("form") == "timetable":
        offset = bounded(subject.trace, "schedule/route", 0, subject.network.nodes - 1)[slots.used]
        cells, label = slots.total(np.bincount(offset)[offset]) / cells.clip(1), "hops of the route"
        axes.set_title("One all-to-all; grey slots are idle", loc="right")
    if slots.wide * slots.tall > 1:
        label += f"\n(cells of {slots.wide * slots.tall:,} slots)"
    norm = colour_range(cells[slots.total() > 0])
    colour_bar(axes, slots.show(axes, cells, HEAT, norm), label)
    if slots.cycles <= 24 and slots.ports <= 12 and label == "hops of the route":
        for cycle, port, name in zip(slots.cycle, slots.port, offset, strict=True):
            light = norm(cells[port, cycle - 1]) < 0.55
            axes.text(cycle, port, name, ha="center", va="center", color="k" if light else "w")
        axes.set_title("One all-to-all; numbers are routes, grey slots are idle", loc="right")
