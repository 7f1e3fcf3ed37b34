"""`replay`: GOAL files and halos against closed forms, MPI's rules, and other rank counts."""

import random

import numpy as np
import pytest
import traces

# A flit of 32 bytes takes 1 ns, and a hop 100.
LINKS = ("--link-bandwidth", 32, "--hop-latency", 100, "--header-bytes", 0)
FINE = (*LINKS, "--flit-bytes", 32)
ENDS = 3
VARYING = ("ranks", "seconds", "setup_seconds", "hops_per_second", "peak_rss_bytes")


def write(takt, *blocks):
    text = "".join(
        f"rank {rank} {{\n{block.replace(';', chr(10))}\n}}\n" for rank, block in enumerate(blocks)
    )
    (takt.folder / "w.goal").write_text(f"num_ranks {len(blocks)}\n{text}")
    return ("replay", "--workload", "w.goal")


def operations(takt, *words):
    takt(*words, "--network", "mesh:4", *FINE, "--trace", "t.h5", "--overwrite")
    trace = traces.read(takt.folder / "t.h5")
    return {key[11:]: value for key, value in trace.items() if key.startswith("operations/")}


def steady(summary):
    return {key: value for key, value in summary.items() if key not in VARYING}


def random_blocks(ranks, seed):
    """Dependencies follow one order of all messages, so every rank can finish."""
    rng = random.Random(seed)
    blocks = [[] for _ in range(ranks)]
    counts = [0] * ranks

    def add(rank, text):
        blocks[rank].append(f"o{counts[rank]}: {text} cpu {rng.randrange(2)}")
        for earlier in rng.sample(range(counts[rank]), min(counts[rank], rng.randrange(3))):
            blocks[rank].append(f"o{counts[rank]} {rng.choice(['', 'i'])}requires o{earlier}")
        counts[rank] += 1

    for tag in range(30 * ranks):
        source, target = rng.sample(range(ranks), 2)
        size = rng.choice([0, 8, 3000, 20000, 150000])
        add(source, f"send {size}b to {target} tag {tag} nic {rng.randrange(2)}")
        add(target, f"recv {size}b from {rng.choice([source, -1])} tag {tag}")
        add(rng.randrange(ranks), f"calc {rng.randrange(2000)}")
    return [";".join(block) for block in blocks]


@pytest.mark.sanitized
def test_a_round_trip_takes_the_closed_form(takt):
    words = write(
        takt,
        "work: calc 100;out: send 6400b to 1 tag 7;recv 8b from -1 tag -1;out requires work",
        "ack requires in;in: recv 6400b from 0 tag 7;ack: send 8b to 0 tag 9",
    )
    (takt.folder / "map.csv").write_text("rank,terminal\n0,3\n1,0\n")
    summary = takt(*words, "--network", "mesh:4", "--map", "map.csv", *FINE, "--overhead", 50)
    there, back = (2 * 50 + 3 * 100 + flits + ENDS for flits in (200, 1))
    assert (summary["status"], summary["messages"]) == ("ok", 2)
    assert summary["completion_ns"] == 100 + there + back
    assert summary["rank_computing_ns"] == [100, 0]
    assert summary["rank_sending_ns"] == [100 + 200, 100 + 1]
    assert summary["rank_waiting_ns"][0] == there + back - 300


def test_cpus_serve_in_the_files_order(takt):
    block = "a: calc 10;b: calc 20;c: calc 5 cpu 1;d: calc 1 cpu 2;e: calc 1 cpu 3"
    found = operations(takt, *write(takt, f"{block};d requires b;e irequires b"))
    assert list(found["start_ns"]) == [0, 10, 0, 30, 10]


@pytest.mark.parametrize(("eager", "end"), [(64000, 2000), (63999, 9000 + 100 + 1 + ENDS)])
def test_only_a_long_send_waits_for_its_receive(takt, eager, end):
    words = write(takt, "send 64000b to 1", "w: calc 9000;r: recv 64000b from 0;r requires w")
    assert operations(takt, *words, "--eager-bytes", eager)["end_ns"][0] == end


@pytest.mark.sanitized
def test_messages_match_in_order_even_if_they_overtake(takt):
    words = write(
        takt,
        "send 3200b to 1 tag 1;send 8b to 1 tag 2 nic 1;send 8b to 1 tag 1 nic 1",
        "recv 8b from -1 tag 2;recv 3200b from 0 tag -1;recv 8b from -1 tag 1",
    )
    assert list(operations(takt, *words, "--vcs", 4)["message"]) == [0, 1, 2, 1, 0, 2]


@pytest.mark.sanitized
def test_a_stall_names_what_waits(takt):
    words = write(
        takt, "send 8b to 1 tag 4", "r: recv 8b from 0 tag 5;c: calc 1;c requires r",
        "a: calc 1;a requires a", "send 70000b to 0",
    )  # fmt: skip
    summary = takt(*words, "--network", "mesh:4", ranks=2, status=1)
    assert (summary["status"], summary["completion_ns"]) == ("stalled", None)
    assert (summary["unfinished"], summary["unreceived"]) == (4, 2)
    assert [tuple(row.values()) for row in summary["waiting"]] == [
        (1, 6, "recv 8b from 0 tag 5", "a matching message"),
        (2, 11, "calc 1", "a cycle of dependencies"),
        (3, 15, "send 70000b to 0 tag 0", "a matching receive"),
    ]


@pytest.mark.sanitized
def test_results_and_traces_survive_other_rank_counts_and_pauses(takt):
    (takt.folder / "map.csv").write_text(
        "terminal\n" + "".join(f"{7 * i % 16}\n" for i in range(9))
    )
    words = (*write(takt, *random_blocks(9, 1)), "--network", "torus:4x2:terminals=2")
    words += ("--map", "map.csv", "--routing", "adaptive", "--overhead", 30, "--flit-bytes", 512)
    whole = takt(*words, "--trace", "a.h5")
    resumed = (*words, "--trace", "b.h5", "--checkpoint", "saved")
    takt.run(*resumed, "--pause-at", whole["cycles"] // 2, ranks=2, status=75)
    assert steady(takt(*resumed, ranks=3)) == steady(whole)
    first, second = (traces.read(takt.folder / name) for name in ("a.h5", "b.h5"))
    for key in first:
        if key.startswith(("application/", "operations/", "critical_path/")):
            assert np.array_equal(first[key], second[key]), key
    starts, ends = first["critical_path/start_ns"], first["critical_path/end_ns"]
    assert [*starts, whole["completion_ns"]] == [0, *ends]


@pytest.mark.sanitized
def test_ranks_with_many_peers_end_alike_on_other_rank_counts_and_after_a_pause(takt):
    words = (*write(takt, *random_blocks(24, 2)), "--network", "torus:6x4", "--overhead", 30)
    words += ("--injection-ports", 1, "--flit-bytes", 2048)
    whole = takt(*words)
    takt.run(*words, "--checkpoint", "saved", "--pause-at", whole["cycles"] // 3, status=75)
    assert steady(takt(*words, "--checkpoint", "saved", ranks=2)) == steady(whole)


def test_a_pipeline_passes_each_segment_on_before_it_takes_the_next(takt):
    relay = "r{0}: recv 32b from {1};s{0}: send 32b to {2};s{0} requires r{0}"
    relays = [";".join(relay.format(i, rank - 1, rank + 1) for i in range(9)) for rank in (1, 2)]
    words = write(takt, "send 32b to 1;" * 9, *relays, "recv 32b from 2;" * 9)
    summary = takt(*words, "--network", "mesh:4", *FINE, "--overhead", 50)
    assert summary["completion_ns"] == 3 * (2 * 50 + 100 + 1 + ENDS) + 8 * 2 * 50


def test_a_receive_is_served_between_two_calcs(takt):
    words = write(takt, "a: calc 500;b: calc 500;b requires a;recv 8b from 1", "send 8b to 0")
    assert list(operations(takt, *words, "--overhead", 50)["end_ns"][:3]) == [500, 1050, 550]


def test_a_receivers_overhead_overlaps_the_next_message(takt):
    words = write(takt, "recv 3200b from -1;" * 3, *["send 3200b to 0"] * 3)
    for overhead in (40, 400):
        ends = operations(takt, *words, "--overhead", overhead)["end_ns"]
        assert list(np.diff(ends[:3])) == [max(100, overhead)] * 2


@pytest.mark.parametrize(
    "spec", ["torus:4x3x2", "mesh:3x3", "dragonfly:1", "fattree:2:radix=3", "star:4", "otis:2"]
)
def test_a_halo_runs_on_any_network_and_large_flits_keep_its_time(takt, spec):
    words = ("replay", "--workload", "halo", "--network", spec, "--iterations", 2)
    chosen, fine = takt(*words), takt(*words, "--flit-bytes", 32)
    assert chosen["flit_bytes"] > 256
    assert chosen["completion_ns"] == pytest.approx(fine["completion_ns"], rel=0.05)


def test_large_flits_keep_the_time_of_a_token_beside_a_long_message(takt):
    laps = [f"r{i}: recv 1b from PREVIOUS;s{i}: send 1b to NEXT" for i in range(40)]
    relay = ";".join(laps + [f"s{i} requires r{i};r{i + 1} requires s{i}" for i in range(39)])
    relay += ";s39 requires r39"
    blocks = [relay.replace("PREVIOUS", str((r - 1) % 16)).replace("NEXT", str((r + 1) % 16))
              for r in range(16)]  # fmt: skip
    blocks[0] += ";big: send 4000000b to 1 tag 1;go: send 1b to 1;go requires big"
    blocks[1] += ";recv 4000000b from 0 tag 1"
    words = (*write(takt, *blocks), "--network", "torus:16")
    fine = takt(*words, "--flit-bytes", 32)
    assert takt(*words)["completion_ns"] == pytest.approx(fine["completion_ns"], rel=0.05)


def test_a_halo_takes_the_closed_form(takt):
    words = ("--network", "torus:5x5", "--compute", 700, "--message-bytes", 3200, "--iterations", 3)
    summary = takt("replay", "--workload", "halo", *words, *FINE, "--injection-ports", "all")
    assert summary["messages"] == 3 * 25 * 4
    assert summary["completion_ns"] == 3 * (700 + 100 + 100 + ENDS)


def test_no_room_is_reserved_for_more_packets_than_a_workload_has(takt):
    halo = "replay --network torus:16x16x16 --workload halo --message-bytes 8 --iterations 3"
    assert takt(*halo.split(), "--buffer", 60000)["delivered"] == 3 * 6 * 16**3


def test_an_exported_collective_replays(takt):
    network = ("--network", "torus:4x4", *LINKS)
    built = takt("allreduce", *network, "--algorithm", "ring", "--message-bytes", "16M",
                 "--output", "ring.goal")  # fmt: skip
    summary = takt("replay", *network, "--workload", "ring.goal", "--injection-ports", "all")
    assert summary["completion_ns"] == pytest.approx(built["completion_ns"], rel=0.05)


@pytest.mark.sanitized
def test_comments_and_layout_change_nothing(takt):
    plain = takt(*write(takt, "a: send 8b to 1", "recv 8b from 0"), "--network", "mesh:2")
    (takt.folder / "w.goal").write_bytes(
        b"\xef\xbb\xbf/* } rank 5 {\r\n*/ num_ranks 2 // two\r\n\r\nrank 1{recv 8 from 0/*}*/}\r\n"
        b"rank 0\r\n{ // }\r\n\ta_rather_long_label : send 8b /* 9b */ to 1 nic 0 tag 0\r\n}"
    )
    found = takt("replay", "--workload", "w.goal", "--network", "mesh:2", ranks=2)
    assert steady(found) == steady(plain)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("calc 1;send 8b to 1", "line 4: a rank must be from 0 to 0"),
        ("send 8kb to 0", "line 3: expected a size such as 64b, but found '8kb to 0'"),
        ("calc 1.5", "line 3: expected a time in whole ns"),
        ("a: calc 1;a: calc 2", "line 4: this rank has the label 'a' twice"),
        ("a requires b;a: calc 1", "line 3: rank 0 has no operation with the label 'b'"),
        ("/* calc 1", "line 3: this comment is never closed"),
        ("};rank 0 {", "line 4: rank 0 has a second block"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(takt, block, message):
    assert message in takt.refuses(*write(takt, block), "--network", "mesh:2")


def test_the_workload_is_an_input(takt):
    words = (*write(takt, "calc 5000", "calc 1"), "--network", "mesh:2")
    assert "would replace" in takt.refuses(*words, "--trace", "w.goal", "--overwrite")
    takt.run(*words, "--checkpoint", "saved", "--pause-at", 1, status=75)
    write(takt, "calc 5001", "calc 1")
    assert "hash" in takt.run(*words, "--checkpoint", "saved", status=2).stderr


def test_a_dry_run_knows_that_a_gather_waits_for_its_root(takt):
    root = ";".join(f"recv 65536b from {source} tag 0" for source in range(1, 16))
    words = (*write(takt, root, *["send 65536b to 0 tag 0"] * 15), "--network", "torus:4x4")
    assert takt(*words, "--dry-run")["cycles"] == pytest.approx(takt(*words)["cycles"], rel=0.1)
