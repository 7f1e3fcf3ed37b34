"""Runs of unlike methods on one clock, and the points where one overtakes another."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..labels import shape, variants

MEASURES = ("completion_ns", "peak_buffer_bytes")
# What a curve holds fixed, for each quantity that it can run along.
FIXED = {
    "message_bytes": ["shape", "nodes", "network", "traffic"],
    "nodes": ["shape", "message_bytes", "traffic"],
}
CROSSOVER = ["measure", "along", "shape", "traffic", "nodes", "message_bytes"]
CROSSOVER += ["better_below", "better_above", "value", "leads"]
# Options that are an axis, are made equal, or change no result.
NO_METHOD = ("traffic", "message-bytes", "link-bandwidth", "hop-latency", "detail")


@dataclass
class Links:
    """What all runs are timed with. None stands for the value that they ran with."""

    link_bandwidth: float | None = None
    node_bandwidth: float | None = None
    hop_latency: float | None = None

    def __post_init__(self) -> None:
        for kind, value in (("link", self.link_bandwidth), ("node", self.node_bandwidth)):
            if value == 0:
                raise InputError(f"--{kind}-bandwidth is 0; give a number above 0")

    def as_run(self, runs: pd.DataFrame) -> "Links":
        link, latency = self.link_bandwidth, self.hop_latency
        if not link and not self.node_bandwidth:
            link = _shared(runs, "link-bandwidth")
        if latency is None:
            latency = _shared(runs, "hop-latency")
        return Links(link, self.node_bandwidth, latency)

    def __str__(self) -> str:
        per = "node" if self.node_bandwidth else "link"
        bandwidth = self.node_bandwidth or self.link_bandwidth
        return f"{bandwidth:g} GB/s per {per}, {self.hop_latency:g} ns per hop"


def _shared(runs: pd.DataFrame, option: str) -> float:
    values = sorted(runs[option.replace("-", "_")].unique())
    if len(values) > 1:
        raise InputError(
            f"the runs differ in --{option}, from {values[0]:g} to {values[-1]:g}; "
            f"give --{option} to time them all alike"
        )
    return float(values[0])


def points(runs: pd.DataFrame, links: Links) -> pd.DataFrame:
    """One row for each method, network, traffic and size: the median over seeds.

    A run's cycles do not depend on how long each lasts, so other links need no new run.
    """
    sharing = runs["ports"] if links.node_bandwidth else 1
    bandwidth = (links.node_bandwidth or links.link_bandwidth or np.nan) / sharing
    cycle_ns = (links.hop_latency or 0) + (runs["payload_bytes"] + runs["header_bytes"]) / bandwidth
    timed = runs.assign(
        shape=runs["network"].astype(str).map(shape),
        method=runs["command"] + variants(runs, NO_METHOD),
        traffic=runs.reindex(columns=["traffic"])["traffic"].fillna("all-to-all"),
        message_bytes=runs["message_bytes"].astype(np.int64),
        link_bandwidth=bandwidth,
        completion_ns=runs["last_arrival"] * cycle_ns,
    )
    keys = [*FIXED["message_bytes"], "message_bytes", "method"]
    medians = {name: (name, "median") for name in ("link_bandwidth", "last_arrival", *MEASURES)}
    return timed.groupby(keys, as_index=False).agg(runs=("method", "size"), **medians)


def fastest(table: pd.DataFrame) -> pd.DataFrame:
    """Of all networks with as many nodes and all methods, the first to finish."""
    keys = ["traffic", "nodes", "message_bytes"]
    best = table.sort_values([*keys, "completion_ns"], kind="stable").drop_duplicates(keys)
    return best[[*keys, "network", "method", *MEASURES]]


def _crossings(curves: pd.DataFrame, in_logs: bool) -> Iterator[tuple[float, dict[str, Any]]]:
    """Where two columns change order, with straight lines between the rows."""
    scale, unscale = (np.log, np.exp) if in_logs else (np.asarray, np.asarray)
    lines = {str(name): curves[name][curves[name] > 0] for name in curves}

    def value(name: str, place: float) -> float:
        x, y = scale(lines[name].index.to_numpy(float)), scale(lines[name].to_numpy(float))
        return float(unscale(np.interp(place, x, y, np.inf, np.inf))) if x.size else np.inf

    for one, other in combinations(lines, 2):
        both = pd.concat([lines[one], lines[other]], axis=1, join="inner").astype(float)
        x = scale(both.index.to_numpy(float))
        gap = scale(both[one].to_numpy()) - scale(both[other].to_numpy())
        apart = np.flatnonzero(gap)
        for turn in np.flatnonzero(np.diff(np.sign(gap[apart]))):
            at = apart[turn]
            place = x[at] + (x[at + 1] - x[at]) * gap[at] / (gap[at] - gap[at + 1])
            level = value(one, place)
            below, above = (one, other) if gap[at] < 0 else (other, one)
            leads = all(value(name, place) >= level for name in lines if name not in (one, other))
            found = {"better_below": below, "better_above": above, "value": level, "leads": leads}
            yield float(unscale(place)), found


def crossovers(table: pd.DataFrame) -> pd.DataFrame:
    """Time and space are linear in the message size, and nearer to a power of N."""
    rows = []
    for along, fixed in FIXED.items():
        for key, group in table.groupby(fixed):
            for measure in MEASURES:
                curves = group.pivot_table(measure, along, "method")
                where = dict(zip(fixed, key, strict=True), measure=measure, along=along)
                rows += [
                    {**where, along: round(place), **found}
                    for place, found in _crossings(curves, in_logs=along == "nodes")
                ]
    return pd.DataFrame(rows, columns=CROSSOVER).sort_values(CROSSOVER[:6], ignore_index=True)


def nearest(table: pd.DataFrame, column: str, wanted: float) -> pd.DataFrame:
    """For each shape of network, the rows whose `column` is closest to `wanted` by ratio."""
    distance = pd.Series(np.abs(np.log(table[column] / wanted)), table.index)
    order = table.loc[distance.sort_values(kind="stable").index]
    return table[table[column] == table["shape"].map(order.groupby("shape")[column].first())]
