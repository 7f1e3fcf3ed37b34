"""What a set of runs measured, as tables."""

from typing import Any

import numpy as np
import pandas as pd

from ..labels import shape, variants


def _as_asked(run: "pd.Series[Any]") -> Any:
    """A trace records hypercycles also where `--method best` chose them, which it does by size."""
    options, typed = run.get("options"), str(run.get("command_line"))
    if not isinstance(options, dict) or options.get("method") != "hypercycles":
        return options
    named = "--method hypercycles" in typed or ("--config" in typed and "--method" not in typed)
    return options if named else options | {"method": "best"}


def label_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Adds `series`, which is alike at all sizes, and `workload`, alike at all rank counts."""
    variant = variants(runs.assign(options=[_as_asked(run) for _, run in runs.iterrows()]))
    network = runs["network"].astype(str)
    return runs.assign(
        series=network.map(shape) + variant,
        workload=runs["command"] + " " + network + variant,
        lower_bound=pd.to_numeric(runs.get("lower_bound", np.nan), errors="coerce"),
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
