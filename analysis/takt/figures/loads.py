"""Figures of where the work falls: links and buffers."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ..arrays import Array, ceil_div
from ..network import Faults
from .layout import Grid, colour_range
from .style import BLUE, GREY, WIDTH, count_axis, legend_above, log_y, panels
from .subject import Subject
from .timeline import histogram

MOST_PANELS = 24
MOST_MARKED = 300  # dead links


def _mean_loads(subject: Subject, grid: Grid, firsts: Array) -> Array:
    """Panels x cells: the mean load of the links of each group of ports. NaN where none is."""
    sums, nodes = np.zeros((firsts.size, grid.size)), np.zeros(grid.size)
    for rows, load in subject.trace.blocks("links/load"):
        cells = grid.cells(rows)
        nodes += np.bincount(cells, minlength=grid.size)
        for total, part in zip(sums, np.add.reduceat(load, firsts, 1, float).T, strict=True):
            total += np.bincount(cells, part, grid.size)
    ports = np.diff(firsts, append=subject.network.ports)
    return np.asarray(sums / np.outer(ports, np.where(nodes > 0, nodes, np.nan)))


def _mark_dead(subject: Subject, grid: Grid, axes: list[Axes], group: int) -> bool:
    links = Faults(subject.trace, subject.network).links
    if not 0 < links.size <= MOST_MARKED:
        return False
    node, port = np.divmod(links, subject.network.ports)
    for number, panel in enumerate(axes):
        x, y = grid.place(node[port // group == number])
        panel.plot(x, y, "X", color="white", mec="red", mew=0.5, markersize=4.5)
    return True


def draw_links(subject: Subject, figure: Figure) -> None:
    ports = subject.network.ports
    group = ceil_div(ports, MOST_PANELS)
    firsts = np.arange(0, ports, group)
    rows = max(round(math.sqrt(firsts.size / 1.6)), 1) if firsts.size > 4 else 1
    columns = ceil_div(firsts.size, rows)
    grid = Grid(subject.network, 64 if firsts.size <= 8 else 32)
    figure.set_figheight(0.75 + rows * (min((WIDTH - 1.6) / columns * grid.aspect, 3) + 0.2))
    means = _mean_loads(subject, grid, firsts)
    norm = colour_range(means)
    axes = panels(figure, rows, columns)
    for number, panel in enumerate(axes):
        if number >= firsts.size:
            panel.set_axis_off()
            continue
        image = grid.show(panel, means[number], norm, 3)
        first, last = firsts[number], min(firsts[number] + group, ports) - 1
        panel.set_title(f"port {first}" if first == last else f"ports {first} to {last}", pad=2)
        lowest, leftmost = number // columns == rows - 1, number % columns == 0
        panel.tick_params(
            bottom=lowest, labelbottom=lowest, left=leftmost, labelleft=leftmost, labelsize=7
        )
    marked = _mark_dead(subject, grid, axes[: firsts.size], group)
    figure.supxlabel(grid.labels[0] + ("  (crosses mark dead links)" if marked else ""))
    figure.supylabel(grid.labels[1])
    links = grid.nodes_per_cell * group
    label = f"{subject.noun} per link" + (f", mean of {links:,}" if links > 1 else "")
    bar = figure.colorbar(image, ax=axes, pad=0.02, aspect=12 * rows + 6)
    bar.set_label(label)
    if links == 1 or np.nanmax(means) - np.nanmin(means) >= 3:
        count_axis(bar.ax.yaxis, label)


def _draw_counts(axes: Axes, counts: Array, across: str, up: str) -> None:
    """A histogram. A log scale lets the one overloaded link in a million show."""
    first = int(np.flatnonzero(counts)[0])
    width = ceil_div(counts.size - first, 60)
    starts = np.arange(first, counts.size, width)
    centres = starts + (width - 1) / 2
    axes.bar(centres, np.add.reduceat(counts, starts), 0.85 * width, color=BLUE)
    margin = 0.7 * width if starts.size > 2 else 1.9 * width
    axes.set_xlim(max(centres[0] - margin, -0.7 * width), centres[-1] + margin)
    tallest = np.add.reduceat(counts, starts).max()
    if tallest > 100:
        axes.set_ylim(0.7, 1.5 * tallest)
        log_y(axes, up)
    else:
        count_axis(axes.yaxis, up)
    count_axis(axes.xaxis, across, 6)


def draw_ports(subject: Subject, figure: Figure) -> None:
    figure.set_figheight(2.7)
    by_port, spread = panels(figure, 1, 2)
    parts = [
        (load.min(axis=0), load.sum(axis=0, dtype=float), load.max(axis=0))
        for _, load in subject.trace.blocks("links/load")
    ]
    lows, sums, highs = np.array(parts).transpose(1, 0, 2)
    low, mean, high = lows.min(axis=0), sums.sum(axis=0) / subject.network.nodes, highs.max(axis=0)
    port = np.arange(mean.size)
    if port.size <= 48:
        by_port.bar(port, mean, 0.8, color=BLUE, alpha=0.6, label="mean")
        by_port.vlines(port, low, high, GREY, linewidth=0.8)
        by_port.plot([*port, *port], [*low, *high], "_", color="k", label="least and most")
    else:
        by_port.fill_between(
            port, low, high, step="mid", color=BLUE, alpha=0.25, lw=0, label="range"
        )
        by_port.step(port, mean, where="mid", color=BLUE, label="mean")
    by_port.set_ylim(0, 1.06 * max(high.max(), 1))
    count_axis(by_port.xaxis, "port")
    count_axis(by_port.yaxis, f"{subject.noun} per link")
    legend_above(by_port)
    _draw_counts(spread, histogram(subject, "links/load"), f"{subject.noun} carried", "links")


def draw_buffers(subject: Subject, figure: Figure) -> None:
    spread, plane = panels(figure, 1, 2)
    counts = histogram(subject, "nodes/peak_buffer")
    noun = "flits" if subject.trace.command == "route" else subject.noun
    _draw_counts(spread, counts, f"most {noun} held", "nodes")
    grid = Grid(subject.network, 64)
    deepest = np.full(grid.size, np.nan)
    for rows, peak in subject.trace.blocks("nodes/peak_buffer"):
        np.fmax.at(deepest, grid.cells(rows), peak.astype(float))
    image = grid.show(plane, deepest, Normalize(0, max(counts.size - 1, 1)))
    plane.set(xlabel=grid.labels[0], ylabel=grid.labels[1])
    among = f" in any of {grid.nodes_per_cell:,} nodes" if grid.nodes_per_cell > 1 else ""
    count_axis(figure.colorbar(image, pad=0.03).ax.yaxis, f"most held{among}")
