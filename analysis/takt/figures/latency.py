"""Figures of buffered routing: latency and throughput over the load, and single latencies."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ..arrays import Array
from ..check.routers import measured_latencies
from .style import BLUE, GREY, PALETTE, RED, count_axis, legend_above, log_y, panels, shortened
from .subject import Subject

TOP = 5  # times the lowest latency: beyond it a curve only says "saturated"
MARKERS = "osD^v"


class Curve(NamedTuple):
    label: str
    points: Sequence[Mapping[str, Any]]  # by rising load
    knee: float | None = None

    def values(self, key: str) -> Array:
        """Not a number where a run has no such figure."""
        found = (point.get(key) for point in self.points)
        return np.array([value if isinstance(value, int | float) else np.nan for value in found])


def is_curve(points: object) -> bool:
    return isinstance(points, list) and bool(points) and all(isinstance(p, dict) for p in points)


def draw_curves(curves: Sequence[Curve], figure: Figure) -> None:
    figure.set_figheight(2.9 + 0.17 * len(curves))
    mean, tail, accepted = panels(figure, 1, 3)
    keys = {mean: "latency_mean", tail: "latency_p99", accepted: "accepted"}
    for number, curve in enumerate(curves):
        colour = PALETTE[number % len(PALETTE)]
        marker = MARKERS[number // len(PALETTE) % len(MARKERS)]
        load = curve.values("load")
        failed = np.array([point.get("status") != "ok" for point in curve.points])
        knee = f" (knee {curve.knee:g})" if curve.knee else ""
        for axes, key in keys.items():
            values, margins = curve.values(key), np.nan_to_num(curve.values(f"{key}_ci"))
            label = shortened(curve.label, 100) + knee if axes is mean else None
            axes.plot(load, values, color=colour, marker=marker, markersize=3, label=label)
            axes.vlines(load, values - margins, values + margins, colour, linewidth=0.6)
            axes.plot(load[failed], values[failed], marker, color=colour, mfc="white")
            if curve.knee:
                axes.axvline(curve.knee, color=colour, linestyle=":", linewidth=0.8)
    for axes in (mean, tail):
        lowest = max(np.fmin.reduce(curve.values(keys[axes]), initial=1e9) for curve in curves)
        axes.set_ylim(0, TOP * lowest)
    for axes, name in zip(keys, ("mean latency", "99th percentile", "accepted load"), strict=True):
        axes.set(xlabel="offered load", ylabel=name + ("" if axes is accepted else " (cycles)"))
        axes.set_xlim(left=0)
    accepted.set_ylim(bottom=0)
    figure.legend(loc="outside lower center")


def has_curve(subject: Subject) -> bool:
    return is_curve(subject.trace.summary.get("curve"))


def draw_curve(subject: Subject, figure: Figure) -> None:
    summary = subject.trace.summary
    label = f"{summary.get('routing')} routing, {summary.get('traffic')} traffic"
    draw_curves([Curve(label, summary["curve"], summary.get("knee"))], figure)


def has_latencies(subject: Subject) -> bool:
    return subject.has("packets/created") and measured_latencies(subject.trace).size > 0


def draw_latencies(subject: Subject, figure: Figure) -> None:
    latencies = measured_latencies(subject.trace)
    (axes,) = panels(figure, 1, 1)
    low, high = int(latencies.min()), int(latencies.max())
    width = (high - low) // 100 + 1
    counts = np.bincount((latencies - low) // width)
    axes.stairs(counts, low - 0.5 + width * np.arange(counts.size + 1), fill=True, color=BLUE)
    axes.axvline(float(latencies.mean()), color=GREY, linestyle="--", label="mean")
    axes.axvline(np.percentile(latencies, 99), color=RED, linestyle=":", label="99th percentile")
    axes.set_ylim(0.7, 2 * counts.max())
    log_y(axes, "packets")
    count_axis(axes.xaxis, "cycles from creation to the tail's arrival")
    legend_above(axes)
