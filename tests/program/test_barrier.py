"""`takt barrier` against the pipeline's formula."""

import math
from collections import defaultdict

import numpy as np
import pytest
import traces

TRACE = ("--trace", "run.h5", "--detail", "packets")


def depths(network):
    sides = [int(side) for side in network.split(":")[1].split("x")]
    return sum(np.unravel_index(np.arange(math.prod(sides)), sides, order="F")).tolist()


def events(trace, table):
    found = defaultdict(dict)
    for cycle, node, barrier, episode in traces.rows(
        trace, table, "cycle", "node", "barrier", "episode"
    ):
        assert node not in found[barrier, episode]
        found[barrier, episode][node] = cycle
    return found


def assert_follows_formula(trace, work=100):
    summary = trace["attrs"]
    depth = depths(summary["network"])
    round_trip = 2 * depth[-1] + 1
    arrivals, releases = events(trace, "arrivals"), events(trace, "releases")
    delays = []
    for barrier in range(summary["barriers"]):
        over = 0
        for episode in range(summary["episodes"]):
            arrived, released = arrivals[barrier, episode], releases[barrier, episode]
            assert arrived.keys() == arrivals[barrier, 0].keys()
            assert released.keys() == releases[barrier, 0].keys()
            assert all(0 < arrived[x] - max(over - depth[x], 0) <= work for x in arrived)
            wavefront = max(over + 1, *(arrived[x] - depth[x] for x in arrived))
            wavefront += (barrier - wavefront) % summary["groups"]
            over = wavefront + round_trip
            assert released == {y: over - depth[y] for y in released}
            assert min(released.values()) > max(arrived.values())
            assert trace["episodes/wavefront"][episode * summary["barriers"] + barrier] == wavefront
            delays.append(max(released.values()) - max(arrived.values()))
    assert summary["delay_mean"] == pytest.approx(np.mean(delays))
    assert summary["cycles"] == trace["episodes/wavefront"].max() + round_trip
    assert summary["cycles"] == len(trace["cycles/moved"])
    assert summary["delivered"] == summary["packets"] == len(trace["releases/node"])
    assert summary["hops"] == len(delays) * (len(depth) - 1) == trace["links/load"].sum()
    return arrivals, releases


@pytest.mark.parametrize(
    ("network", "barriers", "groups", "participants", "waiting"),
    [
        ("mesh:2", 1, 1, 2, 2),
        ("torus:300", 40, 1, 7, 3),
        ("mesh:14x14", 8, 4, 22, 22),
        ("torus:140x5", 64, 1, 9, 20),
        ("mesh:3x5x4", 200, 1, 5, 60),
        ("torus:4x2x3x5", 150, 2, 30, 1),
        ("mesh:2x2x2x2x2x2x2", 70, 3, 128, 4),
        pytest.param("mesh:7x9", 3, 5, 63, 10, marks=pytest.mark.sanitized),
    ],
)
def test_every_release_is_on_time(takt, network, barriers, groups, participants, waiting):
    takt(
        *("barrier", "--network", network, "--barriers", barriers, "--groups", groups),
        *("--participants", participants, "--waiting", waiting, "--episodes", 3, *TRACE),
    )
    arrivals, releases = assert_follows_formula(traces.read(takt.folder / "run.h5"))
    assert {len(nodes) for nodes in arrivals.values()} == {participants}
    assert {len(nodes) for nodes in releases.values()} == {waiting}


def test_quick_episodes_do_not_fire_on_old_arrivals(takt):
    takt("barrier", "--network", "mesh:6x5", "--episodes", 20, "--work", 1, *TRACE)
    assert_follows_formula(traces.read(takt.folder / "run.h5"), work=1)


def test_other_barriers_change_nothing(takt):
    words = (
        "barrier",
        "--network",
        "mesh:5x5",
        "--groups",
        2,
        "--participants",
        5,
        "--episodes",
        4,
    )
    releases = []
    for barriers in (2, 90):
        takt(*words, "--barriers", barriers, "--trace", "run.h5", "--overwrite")
        episodes = traces.read(takt.folder / "run.h5")["episodes/last_release"]
        releases.append(episodes.reshape(4, barriers)[:, :2].tolist())
    assert releases[0] == releases[1]


@pytest.mark.sanitized
def test_sets_from_files(takt):
    (takt.folder / "in.csv").write_text("barrier,node,cycle\n0,5,9\n1,0,4\n,15,2\n1,3,30\n")
    (takt.folder / "out.csv").write_text("6\n12\n")
    words = ("--participants", "file:in.csv", "--waiting", "file:out.csv", "--episodes", 2)
    assert takt("barrier", "--network", "mesh:4x4", *words, *TRACE)["barriers"] == 2
    arrivals, releases = assert_follows_formula(traces.read(takt.folder / "run.h5"))
    assert (arrivals[0, 0], arrivals[1, 0]) == ({5: 9, 15: 2}, {0: 4, 15: 2, 3: 30})
    assert releases[0, 0] == {6: 17, 12: 17}


@pytest.mark.parametrize(
    ("network", "ranks", "faults"),
    [("torus:5x2x7", 4, ()), ("mesh:3x3", 4, ("--fail-link", "4:2@200", "--fail-link", "8:1@30"))],
)
def test_ranks_and_pauses_change_nothing(takt, network, ranks, faults):
    words = ("barrier", "--network", network, "--barriers", 140, "--groups", 2, "--episodes", 3)
    words += ("--participants", "30%", "--waiting", 4, "--detail", "hops", *faults)
    status = 1 if faults else 0
    takt(*words, "--trace", "one.h5", status=status)
    words += ("--trace", "many.h5", "--checkpoint", "saved")
    takt(*words, "--pause-at", 105, ranks=ranks, status=75)
    takt(*words, ranks=3, status=status)
    traces.assert_same_data(takt.folder / "one.h5", takt.folder / "many.h5")


def test_the_root_takes_over_the_rows_of_many_episodes(takt):
    words = ("barrier", "--network", "mesh:2x3", "--barriers", 5000, "--episodes", 12, "--work", 3)
    assert takt(*words, "--trace", "one.h5")["completed_episodes"] == 60000
    takt(*words, "--trace", "many.h5", ranks=3)
    traces.assert_same_data(takt.folder / "one.h5", takt.folder / "many.h5")


def test_a_dead_wire_stops_the_barrier_or_cuts_off_its_release(takt):
    words = ("barrier", "--network", "torus:4x4", "--episodes", 2)
    stuck = takt(*words, "--fail-link", "5:0", status=1)
    assert (stuck["delivered"], stuck["lost"], stuck["delay_mean"]) == (0, 32, None)
    cut = takt(*words, "--fail-link", "6:1", status=1)
    assert (cut["lost"], cut["early_episodes"], cut["errors"][0]["node"]) == (4, 1, 6)
    assert takt(*words, "--fail-link", "3:0")["lost"] == 0


def test_dry_run_bounds_the_cycles(takt):
    words = ("barrier", "--network", "mesh:16x16", "--barriers", 8, "--groups", 4)
    dry, real = takt(*words, "--dry-run", "--ranks", 2), takt(*words)
    assert real["cycles"] <= dry["cycles"] <= real["cycles"] + 10
    assert dry["hops"] == real["hops"]
    assert dry["rank_bytes_sent"][0] == 16 * dry["cycles"]


@pytest.mark.parametrize(
    ("words", "rows", "cause"),
    [
        (("--network", "hypercube:4"), "", "mesh or a torus"),
        (("--participants", "17"), "", "'17'"),
        (("--waiting", "0%"), "", "--waiting is '0%'"),
        (("--episodes", "1G"), "", "past the limit"),
        (("--participants", "file:in.csv"), "1,0\n16,0\n", "line 2: there is no node 16"),
        (("--participants", "file:in.csv"), "3,1\n4,1\n", "no node for barrier 0"),
        (("--participants", "file:in.csv"), "3,0\n4,0\n3,0\n", "lines 1 and 3"),
        (("--participants", "file:in.csv", "--barriers", 1), "3,0\n4,1\n", "no barrier 1"),
    ],
)
def test_bad_input(takt, words, rows, cause):
    (takt.folder / "in.csv").write_text(rows)
    network = () if "--network" in words else ("--network", "mesh:4x4")
    assert cause in takt.refuses("barrier", *network, *words)
