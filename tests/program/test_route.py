"""`takt route`: timing, statistics, deadlock, faults, ranks and checkpoints."""

import random

import numpy as np
import pytest
from router_reference import Routers
from traces import assert_same_data, link_rows, read

DELAYS = ("--route-delay", "--vc-delay", "--switch-delay", "--link-delay", "--credit-delay")


def route(takt, network, words="", **options):
    return takt("route", "--network", network, *words.split(), **options)


def write_packets(takt, packets):
    lines = ["source,destination,cycle,flits", *(",".join(map(str, row)) for row in packets)]
    (takt.folder / "packets.csv").write_text("\n".join(lines) + "\n")
    return "--traffic file:packets.csv"


def assert_closed(cycle, neighbours):
    ends = [neighbours[channel["node"], channel["port"]] for channel in cycle]
    assert ends == [channel["node"] for channel in cycle[1:] + cycle[:1]]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("vcs", "buffer", "delays"),
    [(2, 8, (1, 1, 2, 1, 0)), (3, 2, (0, 0, 1, 1, 0)), (1, 3, (2, 3, 1, 4, 2))],
)
def test_every_hop_matches_a_plain_model(takt, vcs, buffer, delays):
    draw = random.Random(vcs).randrange
    packets = [(draw(12), draw(12), draw(80), 1 + draw(3) ** 2) for _ in range(300)]
    words = f"{write_packets(takt, packets)} --vcs {vcs} --buffer {buffer} --detail hops"
    words += "".join(f" {option} {delay}" for option, delay in zip(DELAYS, delays, strict=True))
    run = route(takt, "mesh:4x3", f"{words} --trace t.h5")
    packets.sort(key=lambda packet: (packet[0], packet[2]))
    plain, trace = Routers("mesh:4x3", packets, vcs, buffer, delays), read(takt.folder / "t.h5")
    assert link_rows(trace, "hops") == sorted(plain.hops)
    arrivals = [plain.delivered[packet] for packet in range(len(packets))]
    assert trace["packets/delivered"].tolist() == arrivals
    assert trace["nodes/peak_buffer"].tolist() == [plain.peaks[node] for node in range(12)]
    assert run["cycles"] == run["last_arrival"] == max(arrivals)
    assert run["flit_hops"] == sum(packets[hop[3]][3] for hop in plain.hops)
    latencies = arrivals - trace["packets/created"]
    assert run["latency_mean"] == pytest.approx(latencies.mean())
    assert trace["packets/injected"].tolist() == [plain.injected[i] for i in range(len(packets))]
    assert run["network_latency_max"] == max(arrivals - trace["packets/injected"])
    assert run["latency_p99"] == np.percentile(latencies, 99, method="inverted_cdf")


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("terminals", "ports", "links"),
    [
        (3, 1, {0: (2, 1), 1: (7, 1), "terminal": (3, 1)}),
        (1, 4, {0: (1, 1), 1: (1, 2.5), "terminal": (1, 1)}),
        (2, 2, {0: (5, 2), 1: (2, 1), "terminal": (2, 4)}),
    ],
)
def test_terminals_ports_and_classes_match_the_plain_model(takt, terminals, ports, links):
    draw, nodes = random.Random(ports).randrange, 12 * terminals
    packets = [(draw(nodes), draw(nodes), draw(80), 1 + draw(3) ** 2) for _ in range(250)]
    delays = ",".join(f"{name}={delay}" for name, (delay, _) in links.items())
    rates = ",".join(f"{name}={20 / period}" for name, (_, period) in links.items())
    words = (
        f"{write_packets(takt, packets)} --buffer 4 --injection-ports {ports} --message-bytes 8 "
        f"--link-delay {delays} --link-bandwidth {rates} --detail hops --trace t.h5 --checkpoint c"
    )
    network = f"mesh:4x3:terminals={terminals}"
    route(takt, network, f"{words} --pause-at 60", status=75, ranks=3)
    run = route(takt, network, words)
    packets.sort(key=lambda packet: (packet[0], packet[2]))
    plain = Routers(network, packets, 2, 4, (1, 1, 2, 1, 0), terminals, ports, links)
    trace = read(takt.folder / "t.h5")
    assert (run["nodes"], run["switches"]) == (nodes, 12)
    assert link_rows(trace, "hops") == sorted(plain.hops)
    assert trace["packets/delivered"].tolist() == [plain.delivered[i] for i in range(len(packets))]


def test_idle_cycles_are_skipped_and_a_pause_falls_among_them(takt):
    words = write_packets(takt, [(0, 1, 0, 1), (0, 1, 10**9, 1)]) + " --checkpoint c"
    assert route(takt, "torus:8x8", f"{words} --pause-at 5000", status=75)["paused_at"] == 5000
    run = route(takt, "torus:8x8", words, ranks=2)
    assert (run["cycles"], run["latency_mean"]) == (10**9 + 12, 12)


def test_a_trace_has_rows_for_idle_cycles_in_which_a_cable_dies(takt):
    words = write_packets(takt, [(0, 1, 0, 2), (0, 1, 5000, 2), (8, 9, 5000, 2)])
    (takt.folder / "cut.csv").write_text("node,port,cycle\n0,0,3000\n")
    words += " --faults cut.csv --trace t.h5"
    env = {"TAKT_ROUTER_KERNEL": "sliced"}
    run = takt("route", "--network", "torus:8x8", *words.split(), env=env, status=1)
    delivered = read(takt.folder / "t.h5")["cycles/delivered"]
    assert (run["lost"], len(delivered), delivered.nonzero()[0].tolist()) == (1, 5013, [12, 5012])


def test_a_lone_packet_takes_seven_cycles_and_five_a_hop(takt):
    run = route(takt, "torus:8x8", write_packets(takt, [(0, 2 + 8 * 5, 9000, 6)]))
    assert (run["hops"], run["latency_mean"], run["cycles"]) == (5, 7 + 5 * 5 + 5, 9037)


@pytest.mark.parametrize(
    ("network", "words", "booksim"),
    [
        ("mesh:8x8", "--load 0.2", 37.0),
        ("mesh:8x8", "--load 0.3 --flits 4", 47.7),
        ("mesh:8x8", "--load 0.1 --flits 4 --traffic transpose", 39.7),
        ("hypercube:8", "--load 0.5 --flits 4 --cycles 1000", 36.1),
    ],
)
def test_latency_agrees_with_booksim(takt, network, words, booksim):
    run = route(takt, network, words)
    assert run["status"] == "ok" and run["delivered"] == run["packets"]
    assert run["latency_mean"] == pytest.approx(booksim, rel=0.03)
    assert 0 < run["latency_mean_ci"] < 0.05 * booksim
    assert run["accepted"] == pytest.approx(run["load"], rel=0.03)


def test_a_sweep_finds_the_knee(takt):
    run = route(takt, "mesh:8x8", "--sweep --flits 4 --traffic complement --cycles 3000")
    assert run["knee"] == run["load"] == pytest.approx(0.20, rel=0.1)
    assert run["zero_load_latency"] == pytest.approx(7 + 5 * 8 + 3, rel=0.02)
    loads = [point["load"] for point in run["curve"]]
    assert loads == sorted(set(loads)) and run["curve"][-1]["status"] == "saturated"
    assert run["curve"][loads.index(run["knee"])]["latency_mean"] == run["latency_mean"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("network", "words"),
    [
        ("torus:6x6", "--routing adaptive --flits 3"),
        ("torus:6x6", "--routing adaptive --flits 12"),
        ("torus:5x4:oneway", "--routing valiant --flits 5"),
        ("multiring:40", "--routing tree --flits 2"),
        ("ccc:3", "--traffic hotspot:5:50% --buffer 1"),
        ("honeycomb:4", "--flits 16 --buffer 2"),
        ("mesh:6x6", "--fail-cables 20% --flits 6"),
    ],
)
def test_overload_saturates_and_never_deadlocks(takt, network, words):
    run = route(takt, network, f"{words} --load 1 --warmup 200 --cycles 1000")
    assert run["status"] == "saturated" and run["lost"] == 0
    assert 0 < run["accepted"] < run["offered"]
    assert run["delivered"] + run["stranded"] + run["unreachable"] == run["packets"]


@pytest.mark.sanitized
def test_one_virtual_network_deadlocks_a_honeycomb(takt):
    assert route(takt, "honeycomb:4", "--check-deadlock")["deadlock_free"]
    check = route(takt, "honeycomb:4", "--check-deadlock --vcs 1", status=1, ranks=2)
    words = "--vcs 1 --allow-deadlock --load 0.5 --flits 16 --buffer 2 --detail hops"
    runs = [
        route(takt, "honeycomb:4", f"{words} --trace {ranks}.h5", status=1, ranks=ranks)
        for ranks in (1, 3)
    ]
    assert_same_data(takt.folder / "1.h5", takt.folder / "3.h5")
    trace = read(takt.folder / "1.h5")
    assert runs[0]["status"] == "deadlock" and not check["deadlock_free"]
    for cycle in (check["dependency_cycle"], runs[0]["deadlock_cycle"]):
        assert len(cycle) >= 6
        assert_closed(cycle, trace["network/neighbour"])
    assert (trace["packets/delivered"] == -3).sum() == runs[0]["stranded"]
    assert trace["packets/hops"].sum() == runs[0]["hops"]


def test_known_faults_are_avoided_and_unreachable_pairs_counted_apart(takt):
    pairs = [(source, destination, 0, 2) for source in range(16) for destination in range(16)]
    words = f"{write_packets(takt, pairs)} --fail-node 5 --fail-link 10:0"
    for routing in ("", "--routing tree", "--routing valiant"):
        run = route(takt, "mesh:4x4", f"{words} {routing}")
        assert (run["lost"], run["unreachable"], run["delivered"]) == (0, 30, 226)
        assert run["known_faults_avoided"]
    run = route(takt, "mesh:4x4", f"{words} --routing dimension", status=1)
    assert run["lost"] > 30 and not run["known_faults_avoided"]


@pytest.mark.sanitized
def test_a_cut_worm_is_dropped_whole_and_frees_its_channels(takt):
    packets = [(0, 5, 0, 100), (0, 5, 0, 3), (3, 5, 30, 4)]
    words = f"{write_packets(takt, packets)} --vcs 1 --fail-link 1:0@50"
    run = route(takt, "mesh:6", f"{words} --trace t.h5 --detail packets", status=1)
    trace = read(takt.folder / "t.h5")
    assert (run["status"], run["lost"], run["delivered"]) == ("ok", 2, 1)
    assert trace["packets/delivered"][:2].tolist() == [-1, -1]
    assert trace["packets/hops"].tolist() == [5, 1, 2]
    place = {"kind": "dead-link", "count": 2, "cycle": 50, "node": 1, "port": 0, "packet": 0}
    assert run["errors"] == [place]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("network", "words"),
    [
        ("torus:5x4", "--routing adaptive --load 0.6 --flits 9 --fail-cables 3@140"),
        ("graph:edges.txt", "--load 0.9 --flits 2 --vcs 3 --link-delay 3 --fail-link 1:0"),
    ],
)
def test_ranks_and_checkpoints_change_nothing(takt, network, words):
    edges = [(node, (node * node + step) % 11) for node in range(11) for step in (1, 4)]
    (takt.folder / "edges.txt").write_text("".join(f"{a} {b}\n" for a, b in edges if a != b))
    words += " --warmup 50 --cycles 400 --detail hops"
    route(takt, network, f"{words} --trace whole.h5", status=(0, 1))
    words += " --trace parts.h5 --checkpoint saved"
    route(takt, network, f"{words} --pause-at 145", status=75, ranks=3)
    route(takt, network, f"{words} --pause-at 300", status=75)
    route(takt, network, words, status=(0, 1), ranks=2)
    assert_same_data(takt.folder / "whole.h5", takt.folder / "parts.h5")


def test_a_dry_run_foretells_hops_and_mail(takt):
    words = "--load 0.1 --flits 4 --cycles 2000"
    forecast = route(takt, "torus:8x8", f"{words} --dry-run --ranks 2")
    run = route(takt, "torus:8x8", f"{words} --trace t.h5", ranks=2)
    sent = read(takt.folder / "t.h5")["ranks/bytes_sent"].max()
    assert forecast["hops"] == pytest.approx(run["hops"], rel=0.05)
    assert forecast["bytes_sent_per_rank"] == pytest.approx(sent, rel=0.1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--vcs 1", "--allow-deadlock"),
        ("--routing adaptiv", "did you mean 'adaptive'"),
        ("--routing honeycomb", "needs a honeycomb"),
        ("--traffic unifrom", "did you mean 'uniform'"),
        ("--traffic hotspot:16", "a node up to 15"),
        ("--load 1.5", "to 1"),
        ("--cycles 100", "add --load"),
        ("--sweep --load 0.1", "exclude each other"),
        ("--traffic file:packets.csv --load 0.1", "takes no load"),
        ("--traffic file:bad.csv", "line 2: flits is 0"),
    ],
)
def test_bad_input_is_refused(takt, words, cause):
    write_packets(takt, [(0, 1, 5, 2)])
    (takt.folder / "bad.csv").write_text("source,destination,flits\n1,2,0\n")
    assert cause in takt.refuses("route", "--network", "torus:4x4", *words.split())


def test_ranks_share_the_loads_of_a_sweep_and_find_the_same_curve(takt):
    (takt.folder / "pairs.csv").write_text("source,destination\n0,5\n5,0\n1,4\n2,3\n")
    words = "--sweep --flits 2 --cycles 2000 --traffic file:pairs.csv"
    one, three = (route(takt, "mesh:3x2", words, ranks=ranks) for ranks in (1, 3))
    assert len(one["curve"]) > 8
    for key in ("curve", "knee", "zero_load_latency", "digest", "read"):
        assert one[key] == three[key]
