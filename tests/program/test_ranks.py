"""Nothing but /ranks depends on how the nodes are shared out, or on how they talk."""

import pytest
import traces

RUNS = {
    "permute": "permute --network torus:9x8x7 --repeat 3 --fail-cables 2%@5",
    "fanout": "fanout --network multiring:75:radix=3 --fail-cables 2%@9 --fail-node 7@40",
    "alltoall": "alltoall --network hypercube:3:radix=3 --single-port --fail-port 1@30",
    "more ranks than nodes": "fanout --network hypercube:2 --fail-link 1:0@1",
}


@pytest.mark.parametrize("name", RUNS)
def test_traces_are_identical(takt, name):
    for ranks in (1, 2, 3, 4, 7):
        words = [*RUNS[name].split(), "--trace", f"{ranks}.h5", "--detail", "hops"]
        takt(*words, ranks=ranks, status=1)
        traces.assert_same_data(takt.folder / "1.h5", takt.folder / f"{ranks}.h5")
    assert len(traces.read(takt.folder / "7.h5")["ranks/nodes"]) == 7


@pytest.mark.parametrize("network", ["torus:5x5x10:twisted", "torus:10x5x10:twisted:opposite"])
def test_a_twisted_fanout_is_the_same_on_ranks_that_split_its_rings(takt, network):
    words = ["fanout", "--network", network, "--partition", "nodes"]
    assert takt(*words)["digest"] == takt(*words, ranks=3)["digest"]


APART = {"TAKT_SHARED_MEMORY": "0"}


@pytest.mark.parametrize("detail", ["packets", "hops"])
def test_layouts_give_the_same_trace_and_resume_one_another(takt, detail):
    words = ["fanout", "--network", "torus:10x9", "--detail", detail, "--trace"]
    takt(*words, "alone.h5")
    words += ["together.h5", "--checkpoint", "saved"]
    takt(*words, "--pause-at", 70, ranks=3, env=APART, status=75)
    takt(*words, "--pause-at", 150, "--partition", "nodes", ranks=3, env=APART, status=75)
    takt(*words, ranks=5)
    traces.assert_same_data(takt.folder / "alone.h5", takt.folder / "together.h5")
    ranks = traces.read(takt.folder / "together.h5")
    assert ranks["ranks/nodes"].tolist() == [45, 45, 30, 30, 30]


def test_one_message_carries_many_cycles(takt):
    words = ["fanout", "--network", "hypercube:14", "--trace"]
    alone = takt(*words[:-1])
    for partition, most in [("auto", 0), ("nodes", alone["cycles"] / 32)]:
        run = takt(*words, partition, "--partition", partition, ranks=2, env=APART)
        assert run["digest"] == alone["digest"]
        assert traces.read(takt.folder / partition)["ranks/messages"].max() <= most
    assert "choose from auto, nodes" in takt.refuses(*words[:-1], "--partition", "waves")


def outcome(run):
    return [run[key] for key in ("digest", "hops", "delivered", "lost", "errors", "last_arrival")]


# With 17 ranks, the first group scouts for the others.
@pytest.mark.parametrize(("ranks", "env"), [(5, APART), (17, {})])
def test_many_groups_take_whole_waves_from_unequal_slices(takt, ranks, env):
    words = ["fanout", "--network", "hypercube:12"]
    assert outcome(takt(*words, ranks=ranks, env=env)) == outcome(takt(*words))


@pytest.mark.parametrize(
    "network",
    [
        "hypercube:12",
        "multiring:4608",
        "hypercube:3:radix=13",
        "torus:11x11x22:twisted",
        "hypercube:3:radix=12",
        "torus:5x13x29",
    ],
)
def test_parts_lose_the_same_blocks_as_whole_waves(takt, network):
    # A trace makes waves move whole, in the order of the nodes, and names every loss.
    words = ["fanout", "--network", network, "--fail-cables", "2%@3"]
    assert outcome(takt(*words, status=1)) == outcome(takt(*words, "--trace", "t.h5", status=1))


@pytest.mark.parametrize(
    ("network", "cables", "ranks"),
    [
        ("hypercube:14", "2%@3", 3),
        ("hypercube:14", "4@3", 5),
        ("multiring:13000", "2%@3", 2),
        ("hypercube:3:radix=19", "2%@3", 9),
    ],
)
def test_a_pool_of_ranks_finds_the_losses_that_one_does(takt, network, cables, ranks):
    words = ["fanout", "--network", network, "--fail-cables", cables]
    assert outcome(takt(*words, ranks=ranks, status=1)) == outcome(takt(*words, status=1))


@pytest.mark.sanitized
def test_losses_are_right_across_windows(takt):
    # More lanes than one window of relay losses holds. A block that came back to life, or
    # died twice, would upset the sum.
    words = [
        "fanout",
        "--network",
        "multiring:4000",
        "--fail-cables",
        "3@1000",
        "--fail-node",
        "9@1",
    ]
    alone, together = (takt(*words, ranks=ranks, status=1) for ranks in (1, 2))
    assert alone["delivered"] + alone["lost"] == alone["blocks"]
    assert alone["digest"] == together["digest"]


@pytest.mark.parametrize(
    ("command", "ranks"),
    [
        ("fanout --network hypercube:9:radix=3 --traffic file:pairs.csv", 2),
        ("fanout --network multiring:9000", 3),
        ("fanout --network multiring:19200 --traffic file:pairs.csv", 2),
        ("alltoall --network multiring:36900:radix=34", 3),
        ("fanout --network hypercube:14 --fail-cables 1%@9 --fail-node 7@9000", 1),
    ],
)
def test_waves_in_parts_give_the_results_of_whole_ones(takt, command, ranks):
    (takt.folder / "pairs.csv").write_text("source,destination\n0,9000\n9000,19000\n17,17\n")
    status = int("--fail" in command)
    in_parts = takt(*command.split(), ranks=ranks, status=status)
    whole = takt(*command.split(), "--partition", "nodes", ranks=2, status=status)
    for key in ("digest", "hops", "delivered", "lost", "errors", "messages_intact"):
        assert in_parts[key] == whole[key]


@pytest.mark.parametrize(
    ("command", "network", "ranks"),
    [
        ("fanout", "hypercube:12", 2),
        ("fanout", "multiring:3000", 5),
        ("fanout --partition nodes", "torus:17x16x15", 4),
        ("alltoall --single-port", "hypercube:7:radix=3", 7),
        ("permute", "multiring:50000", 3),
        ("permute --repeat 3", "torus:30x30x30", 8),
    ],
)
def test_a_dry_run_foretells_the_counters(takt, command, network, ranks):
    words = [*command.split(), "--network", network, "--trace", "run.h5", "--detail", "packets"]
    forecast = takt(*words, "--dry-run", "--ranks", ranks)
    assert not list(takt.folder.iterdir())
    summary = takt(*words, ranks=ranks)
    trace = traces.read(takt.folder / "run.h5")
    assert forecast["cycles"] == summary["cycles"]
    assert forecast["hops"] == pytest.approx(summary["hops"], rel=0.01)
    messages = pytest.approx(
        trace["ranks/messages"].tolist(), rel=0 if "permute" in command else 0.3
    )
    assert forecast["rank_messages"] == messages
    sent = trace["ranks/bytes_sent"].tolist()
    assert forecast["rank_bytes_sent"] == pytest.approx(sent, rel=0.1)
    size = (takt.folder / "run.h5").stat().st_size
    assert forecast["trace_bytes"] == pytest.approx(size, rel=0.1, abs=1e5)


def test_a_dry_run_plans_for_thousands_of_ranks(takt):
    words = ["fanout", "--network", "hypercube:16", "--dry-run", "--ranks", 4096, "--hosts"]
    nodes = takt(*words, 128, "--partition", "nodes")
    # 12 of the 16 ports leave a rank's 16 nodes, and each works in all 65,536 cycles.
    assert nodes["bytes_sent_per_rank"] == pytest.approx(12 * 65536 * 16 * 4, rel=0.01)
    assert nodes["messages_per_rank"] < 12 * 65536 / 32
    assert takt(*words, 4096)["rank_messages"] == [0] * 4096
    assert "only 4096 ranks" in takt.refuses(*words, 4097)


def test_a_long_path_with_colons(takt):
    trace = takt.folder / ("x" * 250) / "torus:3x3" / "12:30.h5"
    trace.parent.mkdir(parents=True)
    takt("permute", "--network", "torus:3x3", "--trace", trace, ranks=2)
    assert traces.read(trace)["packets/source"].tolist() == list(range(9))


SHARED_PLANS = [
    "permute --network hypercube:14 --traffic file:pairs.csv --fail-cables 2% --fail-node 9",
    "permute --network star:8 --message-bytes 64",
    "permute --network mesh:64x64 --traffic halo --method tailored",
    "circuit --network hypercube:14:doubled --traffic file:pairs.csv",
]


@pytest.mark.parametrize("command", SHARED_PLANS)
def test_a_plan_that_one_rank_builds_serves_its_host(takt, command):
    rows = "".join(f"{node},{node * 77 % 16384}\n" for node in range(16384))
    (takt.folder / "pairs.csv").write_text("source,destination\n" + rows)
    alone, together = (takt(*command.split(), ranks=ranks) for ranks in (1, 3))
    for key in "digest", "hops", "cycles", "peak_buffer", "read", "completion_ns", "detours":
        assert together.get(key) == alone.get(key)
