"""`takt capacity --simulate`: the formula, the rules of the rings, ranks and checkpoints."""

import h5py
import numpy as np
import pytest

COSTS = {"ranks", "seconds", "setup_seconds", "hops_per_second", "peak_rss_bytes"}
SMALL = "--network multiring:37:steps=1,-1,5,-11 --assignment optimal --cycles 150"
FAULTS = "--fail-link 3:1@40 --fail-node 20@90"


def simulate(takt, line, **options):
    return takt("capacity", "--simulate", *line.split(), **options)


def outcome(result):
    return {key: value for key, value in result.items() if key not in COSTS}


def tables(path):
    with h5py.File(path) as file:
        groups = (group for group in file if group != "ranks")
        return {
            f"{group}/{name}": file[group][name][()] for group in groups for name in file[group]
        }


@pytest.mark.parametrize(
    "line",
    [
        "multiring:16:steps=1 --distances inverse-square",
        "multiring:16:steps=1,3:opposite --assignment optimal",
        "multiring:64:steps=1,2,3,7:opposite",
        "multiring:64:steps=1,2,3,7:opposite --assignment optimal --distances hyperbolic",
        "multiring:1000:steps=1,3,7:opposite --assignment optimal --distances triangular",
        "multiring:27:radix=3 --switched",
        "multiring:40:steps=1,-6,11 --switched --assignment optimal",
    ],
)
def test_settled_rings_agree_with_the_formula(takt, line):
    result = simulate(takt, f"--network {line}")
    low, high = result["simulated_interval"]
    assert result["settled"]
    assert result["simulated_capacity"] == pytest.approx(result["capacity"], rel=0.02)
    assert 0.99 * high < low < result["simulated_capacity"] < high
    assert result["simulated_ring_use"] == pytest.approx(result["ring_use"], abs=0.03)


@pytest.mark.parametrize(
    ("line", "figure"),
    [
        ("multiring:64:steps=1,-1", 35.58),
        ("multiring:64:steps=1,-1 --seed 3 --placement-seed 7", 43.87),
        ("multiring:64:steps=1,2,3,7:opposite --assignment optimal", 147.44),
        ("multiring:16:steps=1,-1 --switched", 16.44),
    ],
)
def test_kinds_deliver_what_their_places_allow(takt, line, figure):
    kinds = "--kind uniform@10% --kind exponential:0.1@90%"
    result = simulate(takt, f"--network {line} {kinds} --precision 0.02")
    low, high = result["simulated_interval"]
    assert low < result["capacity"] == pytest.approx(figure, abs=0.01)
    assert result["capacity"] < high
    assert result["simulated_ring_use"] == pytest.approx(result["ring_use"], abs=0.03)


def test_deep_queues_are_not_measured_while_they_drain(takt):
    line = "--network multiring:64:steps=1,2,3,7:opposite --queue-depth 2000"
    early, late = simulate(takt, f"{line} --cycles 1000"), simulate(takt, line)
    assert early["simulated_capacity"] > 1.1 * early["capacity"]
    assert (early["settled"], late["settled"]) == (False, True)
    assert early["simulated_interval"] is None
    assert late["simulated_capacity"] == pytest.approx(late["capacity"], rel=0.01)


def test_a_late_fault_is_waited_for(takt):
    result = simulate(takt, "--network multiring:8:steps=1,-1 --fail-port 1@90000", status=1)
    assert result["warmup_cycles"] > 90000
    assert result["simulated_ring_use"][1] == 0


@pytest.mark.parametrize("switched", ["", "--switched"])
def test_every_packet_rides_from_its_source_to_its_end(takt, switched):
    result = simulate(takt, f"{SMALL} {FAULTS} {switched} --trace t.h5 --detail hops", status=1)
    trace, steps = tables(takt.folder / "t.h5"), np.array(result["steps"])
    cycle, node, port, packet = (trace[f"hops/{c}"] for c in ("cycle", "node", "port", "packet"))
    assert len(set(zip(cycle, node, port, strict=True))) == cycle.size == result["hops"]
    assert np.array_equal(np.bincount(node * 4 + port, None, 148), trace["links/load"].ravel())
    assert np.array_equal(np.bincount(cycle)[1:], trace["cycles/moved"])
    assert cycle[(node == 3) & (port == 1)].max() < 40
    columns = [trace[f"packets/{c}"] for c in ("id", "source", "destination", "hops", "delivered")]
    assert np.count_nonzero(columns[4] > 0) == result["delivered"]
    assert np.count_nonzero(columns[4] < 0) == result["lost"] > 0
    for number, source, destination, hops, delivered in zip(*columns, strict=True):
        rows = np.flatnonzero(packet == number)
        path = (source + np.cumsum([0, *steps[port[rows]]])) % 37
        assert (rows.size, list(path[:-1])) == (hops, list(node[rows]))
        assert delivered < 0 or (path[-1], cycle[rows[-1]]) == (destination, delivered)
        assert switched or (len(set(port[rows])) <= 1 and (np.diff(cycle[rows]) == 1).all())


@pytest.mark.sanitized
@pytest.mark.parametrize("extra", ["--kind uniform@50% --kind hyperbolic@50%", "--switched"])
def test_ranks_and_checkpoints_change_nothing(takt, extra):
    line = f"{SMALL} {FAULTS} {extra} --detail hops"
    alone = simulate(takt, f"{line} --trace alone.h5", status=1)
    line += " --trace resumed.h5 --checkpoint saved"
    simulate(takt, f"{line} --pause-at 60", ranks=3, status=75)
    assert outcome(simulate(takt, line, ranks=2, status=1)) == outcome(alone)
    np.testing.assert_equal(*(tables(takt.folder / name) for name in ("resumed.h5", "alone.h5")))


@pytest.mark.sanitized
def test_settling_ignores_ranks_pauses_and_tracing(takt):
    line = "--network multiring:5:steps=1,-1 --precision 0.02"
    alone = simulate(takt, line)
    assert outcome(simulate(takt, f"{line} --trace t.h5 --detail packets")) == outcome(alone)
    line += " --checkpoint saved"
    simulate(takt, f"{line} --pause-at {alone['cycles'] - 100}", status=75)
    assert outcome(simulate(takt, line, ranks=4)) == outcome(alone)


def test_queues_hold_node_numbers_past_two_bytes(takt):
    """With a trace, queues keep their packets in wider cells."""
    line = "--network multiring:65537:steps=1:opposite --distances exponential:0.5"
    line += " --queue-depth 2 --cycles 12"
    assert outcome(simulate(takt, line)) == outcome(
        simulate(takt, f"{line} --trace t.h5 --detail packets")
    )


def test_a_lone_ring_fills_queues_of_any_depth_and_delivers_the_same(takt):
    """From a depth of 255 on, a queue's length no longer fits a byte."""
    line = "--network multiring:7:steps=1 --cycles 1500"
    runs = {depth: simulate(takt, f"{line} --queue-depth {depth}") for depth in (1, 254, 255)}
    assert len({run["digest"] for run in runs.values()}) == 1
    for depth, run in runs.items():
        assert run["packets"] - run["delivered"] == 7 * (depth + 2)


def test_a_dry_run_counts_the_bytes(takt):
    plan = simulate(takt, f"{SMALL} --dry-run --ranks 2")
    assert plan["rank_bytes_sent"] == [150 * 4 * (1 + 1 + 5 + 11)] * 2


def test_short_trips_in_a_large_ring_are_the_same_in_smaller_shares(takt, tmp_path):
    """One rank serves these nodes in several turns, and each of three in one."""
    line = "--network multiring:9001:steps=1,3:opposite --distances exponential:0.5 --cycles 30"
    one, three = (
        simulate(takt, f"{line} --trace {ranks}.h5 --detail packets", ranks=ranks)
        for ranks in (1, 3)
    )
    assert outcome(one) == outcome(three)
    assert one["delivered"] > one["slot_moves"] / 16
    alone, shared = tables(tmp_path / "1.h5"), tables(tmp_path / "3.h5")
    assert all((alone[name] == shared[name]).all() for name in alone)
