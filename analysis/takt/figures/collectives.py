"""Figures of broadcasts and barriers."""

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from .layout import Grid
from .style import BLUE, GREEN, ORANGE, count_axis, legend_above, panels
from .subject import Subject

MOST_BARRIERS, MOST_EPISODES = 32, 8


def draw_spread(subject: Subject, figure: Figure) -> None:
    trace = subject.trace
    by_step, plane = panels(figure, 1, 2)
    grid = Grid(subject.network, 128)
    steps = trace.count("steps")
    counts, latest = np.zeros(steps + 1), np.full(grid.size, np.nan)
    for rows, cycle in trace.blocks("nodes/informed"):
        reached = cycle >= 0
        counts += np.bincount(trace.dataset("nodes/step")[rows][reached], minlength=steps + 1)
        np.fmax.at(latest, grid.cells(rows)[reached], cycle[reached].astype(float))
    by_step.step(np.arange(steps + 1), np.cumsum(counts), where="post", color=GREEN)
    by_step.set_ylim(0, 1.04 * trace.count("nodes"))
    count_axis(by_step.xaxis, "step", 6)
    count_axis(by_step.yaxis, "nodes informed")
    image = grid.show(plane, latest, Normalize(0, trace.count("cycles")))
    plane.set(xlabel=grid.labels[0], ylabel=grid.labels[1])
    among = f", last of {grid.nodes_per_cell:,} nodes" if grid.nodes_per_cell > 1 else ""
    count_axis(figure.colorbar(image, pad=0.03).ax.yaxis, f"informed in cycle{among}")


def draw_episodes(subject: Subject, figure: Figure) -> None:
    episodes = subject.trace.table("episodes")
    timeline, spread = panels(figure, 1, 2, width_ratios=(2, 1))
    passed = episodes[episodes["last_release"] > episodes["last_arrival"]]
    shown = passed[(passed["barrier"] < MOST_BARRIERS) & (passed["episode"] < MOST_EPISODES)]
    fired = shown["wavefront"] + sum(side - 1 for side in subject.network.sides)
    for begin, end, colour, label in (
        (shown["last_arrival"], fired, ORANGE, "last arrival to last corner"),
        (fired, shown["last_release"], BLUE, "release"),
    ):
        timeline.barh(shown["barrier"], end - begin, 0.6, begin, color=colour, label=label)
    timeline.set_xlim(left=0)
    part = f" (at most {MOST_BARRIERS} barriers and {MOST_EPISODES} episodes)"
    count_axis(timeline.xaxis, "cycle" + (part if len(shown) < len(passed) else ""))
    count_axis(timeline.yaxis, "barrier")
    legend_above(timeline)
    delays = (passed["last_release"] - passed["last_arrival"]).to_numpy()
    low, high = (int(delays.min()), int(delays.max())) if delays.size else (0, 0)
    width = (high - low) // 30 + 1
    spread.hist(delays, (np.arange(low, high + width + 1, width) - 0.5).tolist(), color=GREEN)
    count_axis(spread.xaxis, "delay in cycles", 4)
    count_axis(spread.yaxis, "episodes")
