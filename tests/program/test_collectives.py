"""The collectives against closed forms, and against a replay of their schedules on sets."""

import csv
import math
import re
from collections import Counter, defaultdict

import pytest
import traces

RIVALS = ["ring", "bucket", "halving-doubling", "swing"]
PLAIN_LINKS = ("--header-bytes", 0, "--link-bandwidth", 50)


def read_rows(path):
    with path.open() as file:
        return [{key: int(value) for key, value in row.items()} for row in csv.DictReader(file)]


def replay(rows, members, parts, reduces):
    """Whose contributions each node has in each piece, and how often."""
    held = defaultdict(Counter)
    for chunk in members:
        for part in range(parts):
            for node in members if reduces else [chunk]:
                held[node, chunk, part] = Counter([node])
    for cycle in sorted({row["cycle"] for row in rows}):
        arrivals = []
        for row in (row for row in rows if row["cycle"] == cycle):
            piece, journey = (row["chunk"], row["part"]), row["leg"] // 4
            source = (row["node"], journey) if row["leg"] & 1 else (row["node"], *piece)
            target = (row["to"], journey) if row["leg"] & 2 else (row["to"], *piece)
            arrivals.append((target, held[source].copy(), row["reduce"]))
        for target, value, adds in arrivals:
            held[target] = held[target] + value if adds else value
    return held


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "words",
    [
        "allgather --network star:4",
        "allreduce --network hypercube:3 --message-bytes 48",
        "reduce-scatter --network torus:3x4:oneway",
        "allreduce --network mesh:3x4 --fail-node 5 --fail-link 0:0",
        "allreduce --network torus:2x2x4:twisted --message-bytes 1K",
        *(f"allreduce --network torus:5x4 --message-bytes 1M --algorithm {a}" for a in RIVALS),
        "allreduce --network multiring:11 --fail-link 3:0 --algorithm swing",
    ],
)
def test_every_node_ends_with_the_right_data(takt, words):
    command, _, network, *_ = words = words.split()
    summary = takt(*words, "--output", "schedule.csv")
    assert (summary["lost"], summary["wrong_results"]) == (0, 0)
    assert summary["delivered"] + summary.get("unreachable", 0) == summary["packets"]
    rows = read_rows(takt.folder / "schedule.csv")
    takt("info", "--network", network, "--edges", "links.csv")
    links = {
        (x["source"], x["port"], x["destination"]) for x in read_rows(takt.folder / "links.csv")
    }
    assert {(row["node"], row["port"], row["to"]) for row in rows} <= links
    assert len(rows) == summary["hops"]
    if "--message-bytes" not in words:
        assert len({(row["cycle"], row["node"], row["port"]) for row in rows}) == len(rows)
    members = [node for node in range(summary["nodes"]) if node != 5 or "--fail-node" not in words]
    held = replay(rows, members, summary["parts"], command != "allgather")
    for chunk in members:
        wanted = Counter([chunk] if command == "allgather" else members)
        for node in [chunk] if command == "reduce-scatter" else members:
            assert all(held[node, chunk, part] == wanted for part in range(summary["parts"]))


@pytest.mark.parametrize(
    ("network", "inlets"),
    [("torus:4x4x64", 6), ("torus:6x12x12:twisted", 6), ("pancake:6", 5), ("mesh:4x40", 2)],
)
def test_the_weakest_node_receives_on_all_links_until_the_end(takt, network, inlets):
    summary = takt("allgather", "--network", network)
    assert summary["cycles"] == summary["lower_bound"] == math.ceil((summary["nodes"] - 1) / inlets)


@pytest.mark.parametrize("size", [1 << 10, 1 << 17, 1 << 30])
@pytest.mark.parametrize(
    ("network", "diameter", "bandwidths", "total"),
    [("torus:4x4x8:twisted", 6, 50, 300), ("torus:5x8x6", 9, "0=50,1=50,2=20", 240)],
)
def test_best_is_near_the_time_of_balanced_rounds(takt, network, diameter, bandwidths, total, size):
    words = ("--message-bytes", size, "--header-bytes", 0, "--link-bandwidth", bandwidths)
    summary = takt("allreduce", "--network", network, *words, "--hop-latency", 100)
    rounds = (1 - 1 / summary["nodes"]) * size / total + diameter * 100
    assert summary["bound_ns"] <= summary["completion_ns"] * (1 + 1e-9) <= 2.2 * rounds


@pytest.mark.parametrize(
    ("network", "algorithm", "hops", "ports"),
    [
        ("torus:8x8", "ring", 63, 2),
        ("torus:8x8", "bucket", 14, 4),
        ("hypercube:6", "halving-doubling", 6, 6),
    ],
)
def test_rivals_take_their_textbook_times(takt, network, algorithm, hops, ports):
    words = ("--algorithm", algorithm, "--message-bytes", 768 << 10, "--hop-latency", 1000)
    summary = takt("allgather", "--network", network, *words, *PLAIN_LINKS)
    time = 63 / 64 * (768 << 10) / (ports * 50) + hops * 1000
    assert summary["completion_ns"] == pytest.approx(time)
    assert summary["bus_bandwidth"] == pytest.approx(63 / 64 * (768 << 10) / time)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("allreduce --network torus:5x7 --message-bytes 1M --hop-latency 0", 0),
        ("allreduce --network star:4 --fail-link 3:1@2 --detail hops", 1),
        ("allreduce --network mesh:8x3 --algorithm swing --fail-link 3:1@9 --detail hops", 1),
    ],
)
def test_ranks_and_pauses_change_nothing(takt, words, status):
    whole = takt(*words.split(), "--trace", "whole.h5", status=status)
    assert (whole["lost"] > 0) == (whole["wrong_results"] > 0) == bool(status)
    words = (*words.split(), "--trace", "resumed.h5", "--checkpoint", "saved")
    takt(*words, "--pause-at", 5, ranks=3, status=75)
    resumed = takt(*words, ranks=2, status=status)
    assert all(resumed[key] == whole[key] for key in ("digest", "wrong_results", "lost"))
    traces.assert_same_data(takt.folder / "whole.h5", takt.folder / "resumed.h5")


def test_hops_name_the_owner_and_either_order_gives_one_result(takt):
    words = ("allgather", "--network", "torus:3x5")
    traced = takt(*words, "--trace", "run.h5", "--detail", "hops", "--output", "schedule.csv")
    rows = read_rows(takt.folder / "schedule.csv")
    listed = sorted((row["cycle"], row["node"], row["port"], row["chunk"]) for row in rows)
    assert traces.link_rows(traces.read(takt.folder / "run.h5"), "hops") == listed
    assert takt(*words)["digest"] == traced["digest"]


@pytest.mark.parametrize("algorithm", ["breadth-first", "swing"])
def test_goal_runs_to_its_end(takt, algorithm):
    words = ("--algorithm", algorithm, "--message-bytes", 24 * 4 * 2**20, "--output", "run.goal")
    takt("allreduce", "--network", "torus:6x4", *words)
    needs, volume = {}, 0
    blocks = re.findall(r"rank (\d+) \{(.*?)\}", (takt.folder / "run.goal").read_text(), re.S)
    for rank, block in blocks:
        for size, peer, tag in re.findall(r"recv (\d+)b from (\d+) tag (\d+)", block):
            assert f"s{tag}: send {size}b to {rank} tag {tag}\n" in blocks[int(peer)][1]
            needs[rank, f"r{tag}"] = {(peer, f"s{tag}")}
            volume += int(size)
        for send, receive in re.findall(r"(\w+) requires (\w+)", block):
            needs.setdefault((rank, send), set()).add((rank, receive))
    assert volume == pytest.approx(2 * 23 * 24 * 4 * 2**20, rel=1e-5)
    levels = 0
    while ready := [key for key, waits in needs.items() if not waits & needs.keys()]:
        levels += 1
        for key in ready:
            del needs[key]
    assert not needs
    assert levels >= 2 * (2 * 5) - 1


def test_refusals(takt):
    assert "did you mean 'swing'" in takt.refuses(
        "allgather", "--network", "torus:4x4", "--algorithm", "swign"
    )
    assert "16384" in takt.refuses("allgather", "--network", "mesh:200x200")
    assert "--on routers" in takt.refuses("allgather", "--network", "torus:4x4", "--vcs", 4)
    for network in ("fattree:2:radix=4", "torus:4x4:terminals=2"):
        assert "one terminal" in takt.refuses("allreduce", "--network", network, "--on", "routers")


@pytest.mark.parametrize("algorithm", ["best", "bucket"])
def test_routers_take_about_as_long_as_the_link_model(takt, algorithm):
    words = ("allreduce", "--network", "torus:4x4", "--message-bytes", "1M")
    words += ("--algorithm", algorithm)
    planned = takt(*words)
    words += ("--on", "routers", "--injection-ports", "all")
    routed = takt(*words)
    assert routed["status"] == "ok"
    assert routed["completion_ns"] == pytest.approx(planned["completion_ns"], rel=0.1)
    takt(*words, "--checkpoint", "saved", "--pause-at", 999, ranks=2, status=75)
    assert takt(*words, "--checkpoint", "saved")["digest"] == routed["digest"]


@pytest.mark.parametrize(("network", "trees"), [("torus:5x6x7", 6), ("mesh:9x4", 2), ("star:4", 3)])
def test_a_long_broadcast_keeps_disjoint_trees_busy(takt, network, trees):
    words = ("--network", network, "--source", 7, "--message-bytes", "64M", "--link-bandwidth", 50)
    summary = takt("broadcast", *words, "--trace", "run.h5")
    assert (summary["method"], summary["trees"], summary["wrong_results"]) == (
        "pipelined",
        trees,
        0,
    )
    assert 1 <= summary["completion_ns"] / (2**26 / trees / 50) < 1.15
    hops = traces.rows(traces.read(takt.folder / "run.h5"), "schedule", "node", "port", "piece")
    assert len({(node, port, part % trees) for node, port, part in hops}) == len(
        {(node, port) for node, port, _ in hops}
    )


def test_a_large_faulty_torus_is_stretched(takt):
    words = ("allgather", "--network", "torus:26x26x26", "--fail-cables", "1%", "--fail-nodes", 2)
    summary = takt(*words)
    assert (summary["stand_ins"], summary["lost"], summary["wrong_results"]) == (2, 0, 0)
    assert 1 < summary["cycles"] / (summary["stretch"] * summary["lower_bound"]) < 1.01
    assert 2 <= summary["stretch"] <= 3
    assert summary["hops"] > summary["delivered"] == summary["packets"]
    assert "detours" in takt.refuses(*words, "--trace", "run.h5")


@pytest.mark.parametrize(("size", "slowdown"), [("1K", 3), ("1G", 2)])
def test_a_detour_has_three_hops_and_shares_its_links_with_one_other(takt, size, slowdown):
    words = ("allreduce", "--network", "torus:26x26x26", "--message-bytes", size, "--dry-run")
    faulty, healthy = takt(*words, "--fail-cables", 1), takt(*words)
    assert faulty["completion_ns"] == pytest.approx(slowdown * healthy["completion_ns"], rel=0.02)


def test_alltoall_runs_on_a_faulty_mesh(takt):
    words = ("alltoall", "--network", "mesh:6x6", "--fail-node", 0, "--message-bytes", 3500)
    summary = takt(*words)
    assert (summary["delivered"], summary["unreachable"]) == (35 * 34, 2 * 35)
    assert (summary["conflicts"], summary["payload_bytes"]) == (0, 100)
    assert 17 * 18 / 6 <= summary["cycles"] < 1.25 * 17 * 18 / 6
    assert takt(*words, ranks=3)["digest"] == summary["digest"]
