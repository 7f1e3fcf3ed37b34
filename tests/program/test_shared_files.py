"""What one rank of a host reads or plans serves the others. The inputs are large enough to be
kept in shared memory."""

import pytest

SAME = "digest", "hops", "cycles", "nodes", "read", "warning", "method", "algorithm", "lower_bound"


def assert_same_on_three_ranks(takt, command):
    alone, together = (takt(*command.split(), ranks=ranks) for ranks in (1, 3))
    assert alone["hops"] > 0
    for key in (*SAME, "completion_ns"):
        assert together.get(key) == alone.get(key)


@pytest.mark.sanitized
def test_a_graph_with_link_classes_and_uneven_terminals(takt):
    routers = 17000
    lines = [
        f"router {r} node {r} router {(r + 1) % routers} {1 + r % 3} router {(r + 130) % routers}"
        for r in range(routers)
    ]
    (takt.folder / "ring.anynet").write_text("\n".join([*lines, f"router 0 node {routers}"]))
    (takt.folder / "pairs.csv").write_text("source,destination\n0,9000\n16000,5\n17000,12000\n")
    assert_same_on_three_ranks(
        takt, "route --network anynet:ring.anynet --routing tree --traffic file:pairs.csv"
    )


@pytest.mark.parametrize(
    ("network", "method", "file"),
    [
        ("hypercube:13", "best", "table.csv"),
        ("star:7", "one-sided", "trees.h5"),
        ("hypercube:13", "tailored", "paths.csv"),
    ],
)
def test_schedule_files(takt, network, method, file):
    takt("schedule", "--network", network, "--method", method, "--output", file)
    assert_same_on_three_ranks(takt, f"permute --network {network} --schedule {file}")


@pytest.mark.sanitized
def test_a_collective_with_relays(takt):
    assert_same_on_three_ranks(
        takt, "allreduce --network mesh:8x16 --algorithm halving-doubling --message-bytes 4096"
    )


@pytest.mark.parametrize(
    ("header", "command"),
    [
        ("source,destination,flits", "route --network torus:80x80 --traffic file:"),
        (
            "source,destination,rate",
            "route --network torus:80x80 --load 0.01 --warmup 9 --cycles 32 --traffic file:",
        ),
        ("guest,host", "route --network torus:80x80 --guest mesh:80x80 --map "),
        ("node,barrier,cycle", "barrier --network mesh:80x80 --participants file:"),
    ],
)
def test_workload_files(takt, header, command):
    names = header.split(",")
    ends = "{0},0" if "barrier" in names else "{0},{1}"
    row = ends + ",{2}" * (len(names) - 2)
    rows = [row.format(node, node ^ 5, 1 + node % 3) for node in range(6400)]
    (takt.folder / "rows.csv").write_text("\n".join([header, *rows]))
    assert_same_on_three_ranks(takt, command + "rows.csv")


@pytest.mark.parametrize(
    "command",
    [
        "permute --network otis:12 --method hypercycles --repeat 2",
        "circuit --network hypercube:12:doubled --fail-cables 1%",
        "capacity --network multiring:8K:steps=1,-1 --simulate --cycles 20",
    ],
)
def test_plans(takt, command):
    assert_same_on_three_ranks(takt, command)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "command",
    [
        "permute --network graph:bad.csv",
        "permute --network hypercube:3 --schedule bad.csv",
        "route --network hypercube:3 --traffic file:bad.csv",
    ],
)
def test_a_bad_file_ends_all_ranks(takt, command):
    (takt.folder / "bad.csv").write_text("0,1,1\n1,x,1\n")
    assert "bad.csv" in takt.refuses(*command.split(), ranks=2)
