"""Figures over the cycles of a run: traffic and deliveries."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from ..arrays import Array, ceil_div
from ..network import NEVER, bounded
from .style import BLUE, GREEN, GREY, RED, count_axis, legend_above, log_y, panels
from .subject import Subject

MOST_STEPS = 600
MOST_BARS = 40


def _fill(axes: Axes, values: Array, first: int, colour: str) -> None:
    """Bars at first, first + 1, ..., merged into one outline if there are many."""
    edges = np.arange(values.size + 1) + first - 0.5
    if values.size <= MOST_BARS:
        axes.bar(edges[:-1] + 0.5, values, 0.85, color=colour, alpha=0.7)
    else:
        axes.stairs(values, edges, fill=True, fc=(*to_rgb(colour), 0.6), ec=colour, lw=0.6)


def _per_cycle(axes: Axes, values: Array, colour: str, label: str) -> None:
    """A step for each cycle or, in a long run, the mean and range of each stretch of cycles."""
    width = ceil_div(values.size, MOST_STEPS)
    edges = np.append(np.arange(0, values.size, width), values.size)
    mean = np.add.reduceat(values, edges[:-1], dtype=float) / np.diff(edges)
    if width == 1:
        _fill(axes, mean, 1, colour)
    else:
        low, high = (ufunc.reduceat(values, edges[:-1]) for ufunc in (np.minimum, np.maximum))
        axes.stairs(
            high, edges + 0.5, baseline=low, fill=True, color=colour, alpha=0.25, label="range"
        )
        axes.stairs(
            mean, edges + 0.5, baseline=None, color=colour, label=f"mean of {width:,} cycles"
        )
    margin = 0.015 * values.size  # the first and last cycles are often the busiest
    axes.set(xlim=(0.5 - margin, values.size + 0.5 + margin), ylim=(0, 1.06 * max(values.max(), 1)))
    count_axis(axes.xaxis, "cycle")
    count_axis(axes.yaxis, label)


def draw_traffic(subject: Subject, figure: Figure) -> None:
    trace = subject.trace
    (axes,) = panels(figure, 1, 1)
    _per_cycle(axes, trace.column("cycles/moved"), BLUE, "hops per cycle")
    links = max(trace.count("nodes") * trace.count("ports"), 1)
    share = axes.secondary_yaxis(
        "right",
        functions=(lambda y: np.multiply(y, 100 / links), lambda y: np.multiply(y, links / 100)),
    )
    share.set_ylabel("links in use (%)")
    if trace.command == "fanout":
        half = trace.count("cycles") / 2 + 0.5
        axes.axvline(
            half, color="k", linestyle="--", linewidth=0.8, label="second all-to-all begins"
        )
    if subject.has("faults/cycle") and (first := trace.column("faults/cycle").min()) > 0:
        axes.axvline(first - 0.5, color=RED, linestyle=":", label="first fault")
    if axes.get_legend_handles_labels()[0]:
        legend_above(axes)


def _draw_arrivals(subject: Subject, axes: Axes, cumulative: Axes) -> None:
    trace = subject.trace
    arrivals = trace.column("cycles/delivered").astype(np.int64)
    repeat = trace.count("repeat") if "repeat" in trace.summary else 1
    folded = repeat > 1 and arrivals.size % repeat == 0
    if folded:
        arrivals = arrivals.reshape(repeat, -1).sum(axis=0)
    _per_cycle(axes, arrivals, GREEN, f"{subject.noun} delivered")
    # Suffix trees bring nearly every packet home in the last cycle, which would hide the others.
    if arrivals.max() > max(100, 0.3 * arrivals.sum()):
        axes.set_ylim(0.7, 2 * arrivals.max())
        log_y(axes, axes.get_ylabel())
    if axes.get_legend_handles_labels()[0]:
        legend_above(axes, 1)
    delivered = trace.summary.get("delivered", arrivals.sum())
    lost = trace.summary.get("lost", 0)
    sent = delivered + lost + sum(trace.summary.get(key, 0) for key in ("unreachable", "stranded"))
    # Those that never had to move are there from the start.
    share = np.cumsum([delivered - arrivals.sum(), *arrivals]) * 100 / max(sent, 1)
    cycles = np.unique(np.linspace(0, arrivals.size, 4 * MOST_STEPS).astype(int))
    cumulative.step(cycles, share[cycles], where="post", color=GREEN, clip_on=False)
    cumulative.set(xlim=(0, 1.015 * arrivals.size), ylim=(-2, 102), ylabel="delivered so far (%)")
    cumulative.axhline(100, color=GREY, linewidth=0.5, linestyle=":")
    if lost:
        cumulative.set_title(f"{lost:,} lost", loc="right", color=RED)
    for each in (axes, cumulative):
        count_axis(each.xaxis, "cycle of its permutation" if folded else "cycle", 5)


def draw_delivery(subject: Subject, figure: Figure) -> None:
    with_lengths = subject.has("packets/hops") and not subject.has_blocks
    figure.set_figheight(2.6)
    axes = panels(figure, 1, 3 if with_lengths else 2)
    _draw_arrivals(subject, axes[0], axes[1])
    if with_lengths:
        counts = histogram(subject, "packets/hops")
        _fill(axes[2], counts, 0, BLUE)
        count_axis(axes[2].xaxis, "hops taken", 5)
        count_axis(axes[2].yaxis, "packets")


def histogram(subject: Subject, column: str) -> Array:
    """How often each value from 0 up occurs in a column."""
    counts = np.zeros(1, np.int64)
    for rows, _ in subject.trace.blocks(column):
        part = np.bincount(
            bounded(subject.trace, column, 0, NEVER, rows).ravel(), None, counts.size
        )
        part[: counts.size] += counts
        counts = part
    return counts
