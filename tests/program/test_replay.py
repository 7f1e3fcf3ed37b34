"""Whole traces against the reference simulator, on seeded random cases."""

import random

import family_graphs
import numpy as np
import pytest
import reference
import traces

pytestmark = pytest.mark.sanitized

HOP_TRACE = ("--trace", "run.h5", "--detail", "hops")


def random_network(draw, most_nodes):
    while True:
        sides = "x".join(str(draw.randint(2, 9)) for _ in range(draw.randint(1, 4)))
        spelling = draw.choice(
            [
                f"hypercube:{draw.randint(1, 9)}:radix={draw.choice([2, 2, 3, 4, 5])}",
                f"multiring:{draw.randint(2, most_nodes)}:radix={draw.randint(2, 5)}",
                f"torus:{sides}",
                f"torus:{sides}:oneway",
            ]
        )
        if reference.Network(spelling).nodes <= most_nodes:
            return spelling


def random_case(seed, folder, most_nodes, last_fault_cycle):
    """The network and fault options, the traffic options, and a rank count."""
    draw = random.Random(seed)
    spelling = random_network(draw, most_nodes)
    network = reference.Network(spelling)
    options = ["--network", spelling, "--seed", seed]
    if seed % 2:
        options += ["--fail-cables", f"4%@{draw.randint(1, last_fault_cycle)}"]
        options += ["--fail-node", f"{draw.randrange(network.nodes)}@{draw.randint(1, 40)}"]
        options += ["--fail-link", f"{draw.randrange(network.nodes)}:0@1"]
    traffic = draw.choice(["random", "random", "shift:1", "identity", "file:pairs.csv"])
    senders = draw.randint(1, network.nodes)
    pairs = zip(*(draw.sample(range(network.nodes), senders) for _ in range(2)), strict=True)
    (folder / "pairs.csv").write_text(
        "source,destination\n" + "".join(f"{a},{b}\n" for a, b in pairs)
    )
    return options, ["--traffic", traffic], draw.choice([1, 1, 1, 2, 3, 5])


def schedule_rows(path):
    return np.loadtxt(path, int, delimiter=",", skiprows=1, ndmin=2).tolist()


@pytest.mark.parametrize("seed", range(16))
def test_permute(takt, seed):
    options, traffic, ranks = random_case(seed, takt.folder, 700, 6)
    method = ["--method", ["best", "two-sided", "one-sided"][seed % 3]]
    takt("schedule", *options[:2], *method, "--output", "table.csv")
    words = ["permute", *options, *traffic, *method, "--repeat", 1 + seed % 3, *HOP_TRACE]
    summary = takt(*words, ranks=ranks, status=(0, seed % 2))
    trace = traces.read(takt.folder / "run.h5")
    reference.permute(trace, schedule_rows(takt.folder / "table.csv")).assert_matches(trace)
    assert summary["conflicts"] == 0
    for pairs in np.split(trace["packets/destination"], summary["repeat"]):
        assert len(set(pairs)) == len(pairs)


@pytest.mark.parametrize("seed", range(20))
def test_regenerated_lanes_equal_stored_relay_buffers(takt, seed):
    options, traffic, ranks = random_case(seed, takt.folder, 80, 60)
    command = ["alltoall"] if seed % 5 == 4 else ["fanout", *traffic]
    ports = ["--single-port"] if seed % 3 == 2 else []
    takt(*command, *options, *ports, *HOP_TRACE, ranks=ranks, status=(0, seed % 2))
    trace = traces.read(takt.folder / "run.h5")
    reference.all_to_all(trace).assert_matches(trace)


@pytest.mark.parametrize(("ranks", "traffic"), [(1, "random"), (3, "shift:5")])
def test_relays_miss_the_right_blocks_where_most_links_die(takt, ranks, traffic):
    # The losses are then found from the blocks, and not from the dead links.
    words = ["fanout", "--network", "torus:2x31", "--traffic", traffic]
    faults = ["--fail-cables", "95%@150", "--fail-link", "7:2@20"]
    takt(*words, *faults, *HOP_TRACE, ranks=ranks, status=1)
    trace = traces.read(takt.folder / "run.h5")
    reference.all_to_all(trace).assert_matches(trace)


@pytest.mark.parametrize(
    ("spelling", "wiring", "ranks"),
    [("star:5", family_graphs.star(5), 3), ("ccc:3:radix=3", family_graphs.ccc(3, 3), 1)],
)
def test_relays_miss_the_right_blocks_where_hops_do_not_commute(takt, spelling, wiring, ranks):
    faults = ["--fail-cables", "6%@40", "--fail-link", "7:2@1"]
    takt("fanout", "--network", spelling, *faults, *HOP_TRACE, ranks=ranks, status=1)
    trace = traces.read(takt.folder / "run.h5")
    reference.all_to_all(trace, reference.CayleyGraph(wiring)).assert_matches(trace)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_bad_schedule_fails_in_every_way_that_the_reference_does(takt, ranks):
    # Bit by bit, all at once: bit reversal then piles 16 packets onto single links.
    table = {r: [(r, bit + 1, bit) for bit in range(9) if r >> bit & 1] for r in range(1, 512)}
    table[0b100000001] = []
    table[0b010000010] = [(0b010000010, 2, 1), (0b010000010, 2, 7)]
    table[0b001000100] = [(0b001000100, 3, 2)]
    rows = [row for word in table.values() for row in word]
    np.savetxt(takt.folder / "bad.csv", rows, "%d", ",", header="route,cycle,port", comments="")
    words = ["--network", "hypercube:9", "--traffic", "bit-reverse", "--schedule", "bad.csv"]
    summary = takt("permute", *words, *HOP_TRACE, ranks=ranks, status=1)
    trace = traces.read(takt.folder / "run.h5")
    reference.permute(trace, rows).assert_matches(trace)

    errors = {error.pop("kind"): error for error in summary["errors"]}
    first_conflict = traces.link_rows(trace, "conflicts")[0]
    assert tuple(errors["conflict"].values()) == (summary["conflicts"], *first_conflict)
    assert errors["missing-route"] == {
        "count": 32,
        "cycle": 1,
        "node": 1,
        "port": None,
        "packet": 1,
    }
    assert errors["double-hop"] == {"count": 32, "cycle": 2, "node": 0, "port": 7, "packet": 2}
    assert errors["wrong-destination"] == {
        "count": 32,
        "cycle": 3,
        "node": 4,
        "port": 2,
        "packet": 4,
    }


def test_buffers_count_past_a_byte(takt):
    # The first 299 nodes all send through node 299, where their packets wait together.
    ring = range(1, 300)
    rows = [(2 * gap, cycle, port) for gap in ring for cycle, port in [(1, gap - 1), (3, gap - 1)]]
    np.savetxt(takt.folder / "pile.csv", rows, "%d", ",", header="route,cycle,port", comments="")
    pairs = [(299 - gap, 299 + gap) for gap in ring]
    np.savetxt(
        takt.folder / "pairs.csv", pairs, "%d", ",", header="source,destination", comments=""
    )
    words = ["--network", "multiring:600:radix=600", "--traffic", "file:pairs.csv", "--repeat", 2]
    summary = takt("permute", *words, "--schedule", "pile.csv", *HOP_TRACE)
    trace = traces.read(takt.folder / "run.h5")
    reference.permute(trace, rows).assert_matches(trace)
    assert summary["peak_buffer"] == 299


def test_a_trace_of_hops_leaves_the_verdict_on_known_faults(takt):
    halo = "replay --network torus:3x3 --workload halo --iterations 1 --fail-link 1:0"
    assert takt(*halo.split(), "--trace", "run.h5", "--detail", "hops")["known_faults_avoided"]
