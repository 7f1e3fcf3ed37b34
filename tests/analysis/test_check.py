"""`check` accepts what the simulator writes. This is the simulator's hop-by-hop test too."""

import json
import random

import pytest
import takt
from takt.check import check, run, window
from takt.replay import workloads

NETWORKS = [
    "hypercube:7",
    "hypercube:3:radix=3",
    "multiring:64",
    "multiring:37",
    "multiring:50:radix=4",
    "torus:4x4x4",
    "torus:5x2x3",
    "torus:4x3:oneway",
    "ccc:3:radix=3",
    "multiring:45:steps=1,-7,20",
]
FAULTS = "--fail-link 1:0@2 --fail-node 5@3 --fail-cables 4%@4 --fail-link 7:1@1"


def confirmed(path):
    """The summary of a trace of which everything was checked and found right."""
    with takt.open(path) as trace:
        verdict = check(trace)
        assert verdict.problems == {}
        assert verdict.not_checked == []
        assert verdict.hop_rows == trace.summary["hops"]
        return trace.summary


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("command", ["permute --repeat 3", "alltoall", "fanout"])
def test_runs_with_and_without_faults(simulate, command, network):
    words = f"{command} --network {network} --detail hops"
    assert confirmed(simulate(words))["lost"] == 0
    assert confirmed(simulate(f"{words} {FAULTS}"))["lost"] > 0


@pytest.mark.parametrize(
    "words",
    [
        "permute --network hypercube:6 --method one-sided",
        "permute --network torus:6x5 --method two-sided --traffic shift:7",
        "permute --network hypercube:1",
        "permute --network hypercube:4 --traffic identity",
        "permute --network multiring:5000 --repeat 20",
        "fanout --network torus:3x4 --single-port --fail-link 2:1@30",
        "fanout --network hypercube:4 --traffic identity",
        "alltoall --network multiring:21 --single-port",
    ],
)
def test_other_methods_and_traffic(simulate, words):
    assert confirmed(simulate(f"{words} --detail hops"))["conflicts"] == 0


@pytest.mark.parametrize("command", ["permute --repeat 2", "fanout"])
def test_several_ranks(simulate, command):
    words = f"{command} --network torus:5x2x3 --detail hops {FAULTS}"
    assert confirmed(simulate(words, ranks=3))["ranks"] == 3


@pytest.mark.parametrize("command", ["permute --repeat 2", "fanout"])
def test_partial_permutation(simulate, tmp_path, command):
    traffic = tmp_path / "traffic.csv"
    traffic.write_text("source,destination\n9,2\n3,3\n14,1\n1,14\n")
    words = f"{command} --network hypercube:4 --traffic file:{traffic} --detail hops"
    assert confirmed(simulate(words))["packets"] in (4, 8)


@pytest.mark.parametrize("seed", range(4))
def test_bad_user_schedules(simulate, tmp_path, seed):
    """Bit fixing collides; stray rows add wrong ends and two hops in a cycle."""
    chance = random.Random(seed)
    rows = {(route, bit + 1, bit) for route in range(64) for bit in range(6) if route >> bit & 1}
    for _ in range(5 * seed):
        rows.add((chance.randrange(1, 64), chance.randrange(1, 9), chance.randrange(6)))
    schedule = tmp_path / "schedule.csv"
    lines = [",".join(map(str, row)) for row in chance.sample(sorted(rows), len(rows))]
    schedule.write_text("\n".join(["route,cycle,port", *lines]))
    words = f"permute --network hypercube:6 --schedule {schedule} --repeat 4 --detail hops"
    summary = confirmed(simulate(words + " --fail-link 3:2@9" * (seed % 2)))
    assert summary["conflicts"] > 0
    assert (summary["lost"] > 0) == (seed > 0)


@pytest.mark.parametrize("command", ["permute --repeat 3", "fanout"])
def test_chunk_sizes_do_not_matter(simulate, monkeypatch, command):
    cut = workloads.pieces
    monkeypatch.setattr(workloads, "pieces", lambda total: cut(total, 23))
    monkeypatch.setattr(window, "pieces", lambda total: cut(total, 7))
    monkeypatch.setattr(window, "CHUNK", 5)
    monkeypatch.setattr(run, "CHUNK", 5)
    monkeypatch.setattr(run, "WINDOW_HOPS", 40)
    assert confirmed(simulate(f"{command} --network multiring:37 --detail hops {FAULTS}"))["lost"]


@pytest.mark.parametrize(
    "watch",
    [
        "--watch-packets 3,40-90,70-95",
        "--watch-cycles 2-3,11,14-15",
        "--watch-packets 40-100 --watch-cycles 2-14",
    ],
)
@pytest.mark.parametrize("command", ["permute --repeat 3", "fanout"])
def test_watched_traces_say_what_is_left_out(simulate, command, watch):
    path = simulate(f"{command} --network multiring:37 --detail hops {watch} {FAULTS}")
    with takt.open(path) as trace:
        whole, partial = check(trace), check(trace, max_hops=0)
        assert whole.consistent and partial.consistent
        assert 0 < whole.hop_rows == partial.hop_rows == len(trace.hops) < trace.summary["hops"]
    assert len(whole.not_checked) == 1 and "outside --watch-" in whole.not_checked[0]
    assert "--max-hops" in partial.not_checked[0]


@pytest.mark.parametrize(
    ("words", "replayed"),
    [("permute", True), ("alltoall", True), ("fanout", False), ("permute --detail summary", False)],
)
def test_traces_without_hop_rows(simulate, analyze, words, replayed):
    status, out, _ = analyze("check", simulate(f"{words} --network torus:4x4x4"))
    assert status == 0
    assert "as far as checked" in out
    assert ("a replay of all" in out) == replayed


def test_a_consistent_run_with_losses_gives_status_1(simulate, analyze):
    path = simulate(f"fanout --network multiring:37 --detail hops {FAULTS}")
    status, out, _ = analyze("check", path, "--json")
    assert status == 1
    assert json.loads(out)["consistent"] is True
    assert json.loads(out)["lost"] == takt.open(path).summary["lost"]
