"""Where the simulator's own time went."""

import numpy as np
from matplotlib.figure import Figure

from .style import BLUE, GREEN, ORANGE, count_axis, legend_above, panels
from .subject import Subject

PARTS = (
    ("ranks/compute_seconds", "computing", BLUE),
    ("ranks/waiting_seconds", "waiting", ORANGE),
    ("ranks/io_seconds", "writing", GREEN),
)


def applies(subject: Subject) -> bool:
    return subject.has(*(column for column, _, _ in PARTS))


def draw(subject: Subject, figure: Figure) -> None:
    figure.set_figheight(2.6)
    (axes,) = panels(figure, 1, 1)
    seconds = np.array([subject.trace.column(column) for column, _, _ in PARTS])
    scale, unit = (1, "seconds") if seconds.sum(axis=0).max() >= 1 else (1000, "milliseconds")
    ranks = seconds.shape[1]
    bottom = np.zeros(ranks)
    for part, (_, label, colour) in zip(seconds * scale, PARTS, strict=True):
        if ranks <= 64:
            axes.bar(range(ranks), part, 0.8, bottom=bottom, color=colour, label=label)
        else:
            edges = np.arange(ranks + 1) - 0.5
            axes.stairs(bottom + part, edges, baseline=bottom, fill=True, color=colour, label=label)
        bottom = bottom + part
    margin = 0.6 + max(6 - ranks, 0) / 2
    axes.set(xlim=(-margin, ranks - 1 + margin), ylim=(0, 1.05 * bottom.max() or 1), ylabel=unit)
    count_axis(axes.xaxis, "rank")
    if ranks <= 16:
        axes.set_xticks(range(ranks))
    legend_above(axes)
