"""One packet's path: on the network if that is small, and over time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from ..arrays import Array
from ..network import Network
from ..path import headline
from ..replay.journey import Journey
from .layout import positions
from .style import BLUE, GREEN, GREY, ORANGE, PALE, RED, count_axis, panels
from .subject import Subject

MOST_NODES = 256
MOST_NAMED = 64
BEND = 0.2  # links are arcs, so that they do not run through the nodes in between


def applies(subject: Subject) -> bool:
    if "network" not in subject.trace or not subject.network.is_known:
        return False
    wanted = subject.chosen is not None or subject.network.nodes <= MOST_NODES
    return wanted and subject.journey is not None


def _bend(network: Network, start: Array, end: Array) -> Array:
    """The curvature of links: none between neighbours, else inward on a circle."""
    along = end - start
    side = -np.sign(along.sum(axis=-1) + 0.5 * np.sign(along[..., 0]))
    if len(network.sides) <= 1:
        side = np.sign((start[..., 1] * end[..., 0] - start[..., 0] * end[..., 1]).round(6))
    return np.asarray(BEND * side * (np.linalg.norm(along, axis=-1) > 1.01))


def _draw_wiring(axes: Axes, network: Network, points: Array) -> None:
    node, port = np.divmod(np.arange(network.nodes * network.ports), network.ports)
    pairs = np.column_stack([node, network.step(node, port)])
    start, end = points[np.unique(np.sort(pairs[pairs[:, 1] >= 0]), axis=0).T]
    # The same quadratic curve as Matplotlib's arc3, on which the arrows are drawn.
    control = (start + end) / 2 + _bend(network, start, end)[:, None] * (end - start)[:, ::-1] * [
        1,
        -1,
    ]
    t = np.linspace(0, 1, 16)[:, None, None]
    curves = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
    width = 0.6 if len(start) < 300 else 0.4
    axes.add_collection(
        LineCollection(list(curves.swapaxes(0, 1)), colors=PALE, lw=width, zorder=0)
    )


def _draw_network(axes: Axes, network: Network, journey: Journey) -> None:
    points = positions(network)
    _draw_wiring(axes, network, points)
    diameter = float(np.clip(120 / (np.ptp(points, axis=0).max() + 1), 3, 17))
    if network.nodes > MOST_NAMED:
        diameter /= 2
    axes.plot(*points.T, "o", markersize=diameter, color="white", mec=GREY, mew=0.4, clip_on=False)
    roles = [("source", journey.source, ORANGE), ("destination", journey.destination, GREEN)]
    if journey.relay is not None:
        roles.insert(1, ("relay", journey.relay, "#56b4e9"))
    for label, node, colour in roles:
        size = max(diameter, 7)
        axes.plot(*points[node], "o", ms=size, color=colour, label=f"{label} {node}", clip_on=False)
    if network.nodes <= MOST_NAMED and diameter > 9:
        for node, (x, y) in enumerate(points):
            axes.text(x, y, str(node), ha="center", va="center_baseline", fontsize=diameter * 0.48)
    for hop in journey.hops:
        start, end = points[hop.node], points[hop.to]
        arrow = FancyArrowPatch(
            tuple(start),
            tuple(end),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={float(_bend(network, start, end))}",
            mutation_scale=9,
            shrinkA=diameter / 2,
            shrinkB=diameter / 2,
            color=BLUE,
            linewidth=1.4,
            zorder=3,
        )
        axes.add_patch(arrow)
    axes.set_aspect("equal")
    axes.margins(0.06)
    axes.set_axis_off()
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=3,
        markerscale=7 / max(diameter, 7),
        handletextpad=0,
        columnspacing=0.8,
    )


def _draw_timeline(axes: Axes, journey: Journey) -> None:
    nodes = [journey.source, *(hop.to for hop in journey.hops)]
    cycles = [hop.cycle for hop in journey.hops]
    for level, cycle in enumerate(cycles):
        since = cycles[level - 1] if level else cycle - 1
        axes.plot([since, cycle - 1], [level, level], color=GREY, linestyle=":", linewidth=1)
        axes.plot([cycle - 1, cycle], [level, level + 1], color=BLUE, marker="o", markersize=2.5)
    if journey.lost_in is not None:
        wait = [cycles[-1] if cycles else journey.lost_in - 1, journey.lost_in]
        axes.plot(wait, [len(cycles)] * 2, color=GREY, linestyle=":", linewidth=1)
        axes.plot(journey.lost_in, len(cycles), "x", color=RED, markersize=8, mew=1.5)
    every = len(nodes) // 20 + 1
    axes.set_yticks(range(0, len(nodes), every), list(map(str, nodes[::every])))
    axes.set_ylabel("nodes, in the order visited")
    count_axis(axes.xaxis, "end of cycle (dotted: waiting)", 5)


def draw(subject: Subject, figure: Figure) -> None:
    journey, network = subject.journey, subject.network
    assert journey
    figure.set_figheight(3.8)
    if network.nodes <= MOST_NODES:
        plane, timeline = panels(figure, 1, 2, width_ratios=[3, 2])
        _draw_network(plane, network, journey)
        plane.set_title(journey.name.capitalize())
    else:
        (timeline,) = panels(figure, 1, 1)
        timeline.set_title(headline(journey), loc="left")
    _draw_timeline(timeline, journey)
    timeline.set_title(journey.fate.capitalize(), loc="right")
