"""What a run found, in a sentence and a few figures. A new command is one row of SENTENCES."""

import re
from collections.abc import Mapping
from string import Formatter
from typing import Any

from ..text import shown
from ..trace import Trace

Summary = Mapping[str, Any]

DELIVERY = "{share} {noun} arrived in {cycles} cycles"
BOUND = (
    "; without the faults it takes {healthy_cycles}.",
    "; the lower bound is {lower_bound}.",
    ".",
)

# A sentence is a series of choices. Of each, the first wording is used whose keys the run has.
SENTENCES: dict[str, tuple[tuple[str, ...], ...]] = {
    "permute": ((DELIVERY + " for each of {repeats} permutations", DELIVERY), BOUND),
    "circuit": ((DELIVERY,), (", on circuits that shared {shared_links} links.", ".")),
    "route": (
        (
            "The knee is at a load of {knee}, and the latency at zero load is "
            "{zero_load_latency} cycles",
            "The network {verdict} at a load of {load}: it accepted {accepted}",
            "The network {deadlocked} with {delivered} of {packets} packets delivered",
            DELIVERY,
        ),
        ("{swept}.", ", at a mean latency of {latency_mean} cycles.", "."),
    ),
    "replay": (
        (
            "The application took {completion_time} for {messages} messages. On average a rank "
            "computed for {computing_time}, sent for {sending_time} and waited for "
            "{waiting_time}.",
            "The application stalled: {unfinished} of {operations} operations never ended.",
        ),
    ),
    "broadcast": (
        ("The message reached {reached} other nodes in {steps} steps and {cycles} cycles",),
        ("; the bound on steps is {least_steps}.", "."),
    ),
    "barrier": (
        ("{completed_episodes} barrier episodes completed",),
        (", on average {delay_mean} cycles after the last arrival.", "."),
    ),
    "capacity": (
        ("The rings delivered {simulated_capacity} packets a cycle",),
        (" ({unsettled})", ""),
        ("; the formula gives {capacity}.", "."),
    ),
}
OTHERS = ((DELIVERY, "The run took {cycles} cycles", "The run ended"), BOUND)
VERDICTS = {"ok": "was stable", "saturated": "saturated", "unsettled": "did not settle"}

FIGURES = {
    "nodes": "nodes",
    "switches": "switches",
    "cycles": "cycles",
    "completion_ns": "completion",
    "accepted": "accepted load",
    "latency_mean": "mean latency",
    "latency_p99": "99th percentile",
    "delay_max": "longest delay",
    "hops": "hops",
    "peak_buffer": "peak buffer",
}
# Shown only if they are not zero.
TROUBLES = ("dead_links", "lost", "unreachable", "stranded", "conflicts", "early_episodes")


def _known(summary: Summary) -> Summary:
    """A trace stores a null as that word."""
    return {key: value for key, value in summary.items() if value != "null"}


def _words(summary: Summary) -> dict[str, str]:
    """The summary's values, and the phrases that the sentences add to them."""
    words = {key: shown(key, value) for key, value in summary.items()}
    words["noun"] = noun = "blocks" if "blocks" in summary else "packets"
    if noun in summary and "delivered" in summary:
        whole = summary["delivered"] == summary[noun]
        words["share"] = f"All {words[noun]}" if whole else f"{words['delivered']} of {words[noun]}"
        words["reached"] = words["share"].lower()
    words |= {f"{key[:-3]}_time": _figure(summary, key) for key in summary if key.endswith("_ns")}
    status = str(summary.get("status"))
    optional = {
        "repeats": words.get("repeat") if summary.get("repeat") != 1 else None,
        "verdict": VERDICTS.get(status),
        "deadlocked": "deadlocked" if status == "deadlock" else None,
        "swept": "" if "knee" in words else None,
        "unsettled": "not settled" if summary.get("settled") == 0 else None,
    }
    return words | {key: word for key, word in optional.items() if word is not None}


def sentence(summary: Summary) -> str:
    words = _words(_known(summary))

    def first(choices: tuple[str, ...]) -> str | None:
        for wording in choices:
            if all(key in words for _, key, _, _ in Formatter().parse(wording) if key):
                return wording.format_map(words)
        return None

    parts = [*map(first, SENTENCES.get(str(summary.get("command")), OTHERS))]
    text = "".join(filter(None, map(first, OTHERS) if None in parts else parts))
    return re.sub(r"(?<![\d.,])(1 (?:cycle|step|link|barrier episode))s", r"\1", text)


def _figure(summary: Summary, key: str) -> str:
    value, margin = summary[key], summary.get(f"{key}_ci")
    if key.endswith("_ns") and isinstance(value, int | float):
        scale, unit = (1e6, "ms") if value >= 1e6 else (1e3, "µs") if value >= 1e3 else (1, "ns")
        return f"{shown(key, value / scale)} {unit}"
    return shown(key, value) + (f" ± {margin:.2g}" if isinstance(margin, float) else "")


def figures(summary: Summary) -> list[tuple[str, str, bool]]:
    """Name, value, and whether it tells of trouble."""
    summary = _known(summary)
    known = [key for key in FIGURES if key in summary]
    if "switches" in known and summary["switches"] == summary.get("nodes"):
        known.remove("switches")
    at = " at the knee" if summary.get("knee") else ""
    return [
        *(
            (FIGURES[k] + at * k.startswith(("accepted", "latency")), _figure(summary, k), False)
            for k in known
        ),
        *((k.replace("_", " "), _figure(summary, k), True) for k in TROUBLES if summary.get(k)),
    ]


def setting(trace: Trace) -> str:
    """The command, the network, and the choices that matter most."""
    given = (key for key in ("traffic", "routing", "method", "algorithm") if key in trace.summary)
    return " · ".join([trace.title, *(f"{key}: {trace.summary[key]}" for key in given)])
