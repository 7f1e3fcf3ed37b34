"""The figures of a study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..figures.legend import Look, legend_below, looks_for
from ..figures.style import GREY, doubling_x, log_y, panels, shortened


def _each(
    table: pd.DataFrame, key: str, looks: dict[str, Look]
) -> Iterator[tuple[pd.DataFrame, Look]]:
    for name, rows in table.groupby(key):
        yield rows, looks[str(name)]


def draw_cycles(table: pd.DataFrame, figure: Figure) -> None:
    looks, commands = looks_for(table["series"]), table["command"].unique()
    guides: dict[str, Look] = {"lower bound": {"linestyle": ":"}}
    figure.set_figheight(3.3)
    for axes, command in zip(panels(figure, 1, len(commands)), commands, strict=True):
        part = table[table["command"] == command]
        for number, (rows, look) in enumerate(_each(part, "series", looks)):
            # Hypercubes and multirings share their figures, so the first line is the widest.
            weight = 2.6 if number == 0 and part["series"].nunique() > 1 else 1.1
            axes.plot(rows["nodes"], rows["cycles"], **look, lw=weight, ms=2 + 2 * weight)
            axes.plot(rows["nodes"], rows["lower_bound"], ":_", color=look["color"], linewidth=1)
        if command == "permute":
            nodes = np.geomspace(part["nodes"].min() / 1.1, part["nodes"].max() * 1.1)
            guides["sorting network on a hypercube, (log₂ N)²"] = {"linestyle": "--"}
            axes.plot(nodes, np.log2(nodes) ** 2, "--", color=GREY, linewidth=1)
        axes.set_title(shortened(command, 30))
        doubling_x(axes, "nodes N")
        log_y(axes, "cycles")
    legend_below(figure, looks, guides)


def _rank_axes(time: Axes, efficiency: Axes, memory: Axes) -> None:
    for axes in (time, efficiency, memory):
        doubling_x(axes, "ranks")
    log_y(time, "seconds")
    log_y(memory, "MiB on the largest rank")
    efficiency.axhline(100, color=GREY, linestyle=":", linewidth=1)
    efficiency.set(ylabel="efficiency (%)", ylim=(0, max(efficiency.get_ylim()[1], 108)))


def draw_ranks(table: pd.DataFrame, figure: Figure) -> None:
    """Strong or weak scaling. Where placements differ, the line follows the fastest."""
    looks = looks_for(table["workload"])
    figure.set_figheight(2.6)
    time, efficiency, memory = panels(figure, 1, 3)
    for rows, look in _each(table, "workload", looks):
        best = rows.sort_values(["ranks", "seconds"]).drop_duplicates("ranks")
        time.vlines(
            rows["ranks"], rows["fastest_seconds"], rows["slowest_seconds"], look["color"], lw=0.7
        )
        time.plot(best["ranks"], best["seconds"], **look)
        time.plot(
            best["ranks"], best["seconds"] * best["efficiency"], ":", color=look["color"], lw=1
        )
        efficiency.plot(best["ranks"], 100 * best["efficiency"], **look)
        memory.plot(best["ranks"], best["peak_rss_bytes"] / 2**20, **look)
    _rank_axes(time, efficiency, memory)
    legend_below(figure, looks, {"ideal": {"linestyle": ":"}})


def draw_forecast(table: pd.DataFrame, figure: Figure) -> None:
    looks = looks_for(table["workload"])
    figure.set_figheight(2.8)
    time, efficiency, memory = panels(figure, 1, 3)
    for rows, look in _each(table, "workload", looks):
        ranks, dashed = rows["ranks"], {"color": look["color"], "linestyle": "--"}
        work = rows["forecast_seconds"].iloc[0] * ranks.iloc[0]
        time.plot(ranks, rows["forecast_seconds"], **dashed)
        time.plot(ranks, rows["measured_seconds"], **look, linestyle="")
        efficiency.plot(ranks, 100 * work / ranks / rows["forecast_seconds"], **dashed)
        efficiency.plot(ranks, 100 * work / ranks / rows["measured_seconds"], **look, linestyle="")
        memory.plot(ranks, rows["memory_bytes"] / 2**20, **dashed)
    _rank_axes(time, efficiency, memory)
    memory.set_ylabel("MiB above an idle rank")
    guides: dict[str, Look] = {
        "forecast": {"linestyle": "--"},
        "measured": {"linestyle": "", "marker": "o"},
    }
    legend_below(
        figure, {name: {**look, "linestyle": "--"} for name, look in looks.items()}, guides
    )
