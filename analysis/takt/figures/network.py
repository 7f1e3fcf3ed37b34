"""Loads and faults, drawn on the network itself."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from ..arrays import Array, ceil_div
from ..errors import InputError
from ..geometry import Geometry
from .layout import Grid, colour_range
from .plot import needs
from .style import GREY, HEAT, PALE, RED, WIDTH, colour_bar, count_axis, panels
from .subject import Subject
from .wiring import Wiring

DISC = "#eef1f4"
MOST_CHANNELS = 24
MOST_MARKED = 300  # dead links on a map


def channels(geometry: Geometry) -> dict[str, list[int]]:
    """The ports that are shown together, by name: each alone, unless they are many or alike."""
    names, found = geometry.directions, dict[str, list[int]]()
    if all(name.startswith(("local", "global")) for name in names):
        for port, name in enumerate(names):
            found.setdefault(name.split()[0], []).append(port)
        return found
    size = ceil_div(len(names), MOST_CHANNELS)
    for first in range(0, len(names), size):
        ports = [*range(first, min(first + size, len(names)))]
        found[names[first] + (f" to {names[ports[-1]]}" if ports[1:] else "")] = ports
    return found


def _ports(geometry: Geometry, direction: str | int | None) -> list[int]:
    names = geometry.directions
    known: dict[str | int | None, list[int]] = {None: [*range(len(names))]}
    known.update(channels(geometry).items())
    known.update(
        (key, [port]) for port, name in enumerate(names) for key in (port, name, f"port {port}")
    )
    if direction not in known:
        raise InputError(f"there is no direction {direction!r}; choose from {', '.join(names)}")
    return known[direction]


def frame(axes: Axes, wiring: Wiring) -> float:
    """Sets the axes up for a wiring, and gives the room of one node in points."""
    if wiring.grid:
        wiring.grid.frame(axes)
    else:
        axes.set_axis_off()
    for x, y, name in wiring.captions:
        axes.text(x, y, name, ha="center", va="center", fontsize="x-small", color=GREY)
        axes.update_datalim([(x, y)])
    for x, y, radius in wiring.discs:
        axes.add_patch(Circle((x, y), radius, color=DISC, zorder=0))
    axes.set_aspect("auto" if wiring.is_stretched else "equal")
    axes.margins(0.02 if wiring.grid else 0.06)
    room = 72 / axes.figure.dpi * np.array(axes.bbox.size)
    spread = float(min(room / (np.ptp(wiring.points, axis=0) + 1)))
    return min(spread, float(room.min()) / math.sqrt(len(wiring.points)))


def _cross(axes: Axes, points: Array, size: float, label: str, marker: str = "x") -> None:
    if len(points):
        axes.plot(*points.T, marker, color=RED, markersize=size, mew=size / 4, label=label)


def _draw_wiring(subject: Subject, axes: Axes, wiring: Wiring, ports: list[int]) -> None:
    strokes, loads = wiring.strokes(), subject.loads
    load = subject.trace.column(loads.column).ravel()[wiring.links]
    shown = np.isin(wiring.port, ports)
    room = frame(axes, wiring)
    width = float(np.clip(room / (6 if wiring.has_spokes else 14), 0.8, 4))
    axes.add_collection(LineCollection(list(strokes), colors=PALE, lw=width / 4, zorder=1))
    order = np.argsort(load, kind="stable")
    order = order[(shown & (load > 0))[order]]
    norm = Normalize(0, max(loads.highest, 1))
    lines = LineCollection(list(strokes[order]), array=load[order], cmap=HEAT, norm=norm)
    lines.set_linewidth((width * (0.35 + 0.65 * load[order] / max(loads.highest, 1))).tolist())
    axes.add_collection(lines)
    axes.plot(*wiring.points.T, "o", ms=1.3 * width, color="white", mec=GREY, mew=0.4)
    lone = np.isin(wiring.links, subject.faults.lone_links()) & shown
    _cross(axes, strokes[lone, -1], max(1.5 * width, 3), "dead link")
    _cross(axes, wiring.points[subject.faults.dead_nodes], max(1.6 * width, 3), "dead node", "s")
    colour_bar(axes, lines, f"{loads.unit} per link")


def _mark_dead(subject: Subject, axes: Axes, grid: Grid, ports: list[int]) -> None:
    node, port = np.divmod(subject.faults.links, subject.network.ports)
    if node.size <= MOST_MARKED:
        _cross(axes, grid.centre(node[np.isin(port, ports)]), 3.5, "dead link")


@needs("links/load")
def network(subject: Subject, axes: Axes, *, direction: str | int | None = None) -> None:
    """Each link's load and the faults; in a large network, a map of the highest loads."""
    ports = _ports(subject.geometry, direction)
    if subject.wiring:
        _draw_wiring(subject, axes, subject.wiring, ports)
    else:
        grid = Grid(subject.geometry, 1 << 14)
        highest = grid.loads(subject.loads, [ports])[0][0]
        cells = np.where(highest < 0, np.nan, highest)
        label = f"{subject.loads.unit}, highest of {grid.nodes_per_cell * len(ports):,} links"
        colour_bar(axes, grid.show(axes, cells, colour_range(cells)), label)
        _mark_dead(subject, axes, grid, ports)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1.03), ncols=2, borderaxespad=0)


def draw_links(subject: Subject, figure: Figure) -> None:
    """A map for each direction, on one scale."""
    named = channels(subject.geometry)
    rows = max(round(math.sqrt(len(named) / 1.6)), 1) if len(named) > 4 else 1
    columns = ceil_div(len(named), rows)
    grid = Grid(subject.geometry, 4096 if len(named) <= 8 else 1024)
    aspect = min(max(grid.height / grid.width, 0.4), 1.3)
    figure.set_figheight(0.85 + rows * (min((WIDTH - 1.6) / columns * aspect, 3) + 0.2))
    _, total, links = grid.loads(subject.loads, [*named.values()])
    means = total / np.where(links > 0, links, np.nan)
    norm, axes = colour_range(means), panels(figure, rows, columns)
    for panel in axes[len(named) :]:
        panel.set_axis_off()
    for number, (name, ports) in enumerate(named.items()):
        panel = axes[number]
        image = grid.show(panel, means[number], norm, small=True)
        _mark_dead(subject, panel, grid, ports)
        panel.set(xlabel="", ylabel="")
        panel.set_title(name, pad=2)
        lowest, leftmost = number // columns == rows - 1, number % columns == 0
        panel.tick_params(labelbottom=lowest, labelleft=leftmost, labelsize=7)
    marked = 0 < subject.faults.links.size <= MOST_MARKED
    figure.supxlabel(grid.titles()[0] + ("  (crosses mark dead links)" if marked else ""))
    figure.supylabel(grid.titles()[1])
    most = int(links.max())
    label = f"{subject.loads.unit} per link" + (f", mean of up to {most:,}" if most > 1 else "")
    bar = figure.colorbar(image, ax=axes, pad=0.02, aspect=12 * rows + 6)
    bar.set_label(label)
    if most == 1 or np.nanmax(means) - np.nanmin(means) >= 3:
        count_axis(bar.ax.yaxis, label)
