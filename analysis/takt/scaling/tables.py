"""What a set of runs measured, as tables."""

import json
from typing import Any

import numpy as np
import pandas as pd

# Runs that differ only in these options are samples of one measurement.
SAMPLING = ("seed", "fault-seed")


def _problem(run: "pd.Series[Any]", ignored: tuple[str, ...]) -> dict[str, Any]:
    options = run["options"] if isinstance(run.get("options"), dict) else {}
    return {key: value for key, value in options.items() if key not in ignored}


def _variants(runs: pd.DataFrame) -> list[str]:
    """For each run, the options in which it differs from others of its command and family."""
    problems = [_problem(run, (*SAMPLING, "network")) for _, run in runs.iterrows()]
    kinds = list(zip(runs["command"], runs["family"], strict=True))
    varied = {}
    for kind in set(kinds):
        peers = [problem for problem, its in zip(problems, kinds, strict=True) if its == kind]
        keys = sorted({key for peer in peers for key in peer})
        varied[kind] = [key for key in keys if len({json.dumps(p.get(key)) for p in peers}) > 1]
    return [
        ", ".join(
            key if problem[key] is True else f"{key}={problem[key]}"
            for key in varied[kind]
            if key in problem and problem[key] is not False
        )
        for problem, kind in zip(problems, kinds, strict=True)
    ]


def _shape(network: str) -> str:
    """The spelling without its size, so that networks which differ only in size share a line."""
    family, size, *options = [*network.split(":"), ""]
    axes = [f"{size.count('x') + 1}D"] if "x" in size else []
    return " ".join([family, *axes, *options]).strip()


def label_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Adds `series`, which is alike at all sizes, and `workload`, alike at all rank counts."""
    variants = [f" ({variant})" if variant else "" for variant in _variants(runs)]
    network = runs["network"].astype(str)
    return runs.assign(
        series=network.map(_shape) + variants,
        workload=runs["command"] + " " + network + variants,
        lower_bound=runs.get("lower_bound", np.nan),
    )


def cycles(runs: pd.DataFrame) -> pd.DataFrame:
    table = runs.groupby(["command", "series", "nodes", "network"], as_index=False).agg(
        runs=("cycles", "size"), cycles=("cycles", "max"), lower_bound=("lower_bound", "max")
    )
    sorting = np.ceil(np.log2(table["nodes"])) ** 2
    return table.assign(
        sorting_network=sorting.where(table["command"] == "permute").astype("Int64")
    )


def _timings(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.groupby(["workload", "ranks", "hosts"], as_index=False).agg(
        runs=("seconds", "size"),
        hops=("hops", "median"),
        seconds=("seconds", "median"),
        fastest_seconds=("seconds", "min"),
        slowest_seconds=("seconds", "max"),
        peak_rss_bytes=("peak_rss_bytes", "max"),
    )


def _with_efficiency(table: pd.DataFrame, rate: "pd.Series[float]") -> pd.DataFrame:
    """The rate of work, in all and per rank, relative to that at the fewest ranks."""
    per_rank = rate / table["ranks"]
    return table.assign(
        speedup=rate / rate.groupby(table["workload"]).transform("first"),
        efficiency=per_rank / per_rank.groupby(table["workload"]).transform("first"),
    )


def strong(runs: pd.DataFrame) -> pd.DataFrame:
    """The same network on more and more ranks."""
    table = _timings(runs)
    return _with_efficiency(table, 1 / table["seconds"])


def weak(runs: pd.DataFrame) -> pd.DataFrame:
    """Networks that grow with the ranks. Only what ran at several rank counts is listed."""
    share = (runs["nodes"] / runs["ranks"]).map("{:,.10g} nodes per rank".format)
    table = _timings(runs.assign(workload=runs["command"] + " " + runs["series"] + ", " + share))
    return at_several_ranks(_with_efficiency(table, table["hops"] / table["seconds"]))


def at_several_ranks(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.groupby("workload")["ranks"].transform("nunique") > 1]


def largest(runs: pd.DataFrame, most: int) -> list[str]:
    """The workloads most worth drawing: the largest of each series first, then the next largest."""
    sizes = runs.drop_duplicates("workload").sort_values(["hops", "workload"], ascending=False)
    turn = sizes.groupby(["command", "series"]).cumcount().to_numpy()
    return sorted(sizes["workload"].iloc[np.argsort(turn, kind="stable")[:most]])
