"""Traces of collectives and barriers."""

import pytest
import takt

BROADCAST = "broadcast --network honeycomb:4 --method paper --source 9 --detail hops"
ALLREDUCE = "allreduce --network mesh:4x3 --algorithm swing --fail-node 3 --detail hops"
BARRIER = "barrier --network mesh:6x5 --barriers 5 --groups 2 --episodes 3 --detail hops"


@pytest.mark.parametrize(("words", "figure"), [(BROADCAST, "spread"), (BARRIER, "episodes")])
def test_own_figure(simulate, analyze, tmp_path, words, figure):
    trace, picture = simulate(words), tmp_path / "figure.svg"
    assert figure in analyze("plot", trace, "--list").out
    assert analyze("plot", trace, figure, "--output", picture).status == 0
    assert "<svg" in picture.read_text()


@pytest.mark.parametrize(
    ("words", "column", "change"),
    [
        (BROADCAST, "packets/delivered", -1),
        (BARRIER, "releases/cycle", -1),
        (BARRIER, "arrivals/cycle", 50),
        (ALLREDUCE, "schedule/cycle", -1),
        (ALLREDUCE, "hops/cycle", -1),
        ("allgather --network star:4 --detail hops", "hops/cycle", -1),
    ],
)
def test_check_notices_a_wrong_cycle(simulate, analyze, doctor, words, column, change):
    assert analyze("check", simulate(words)).status == 0
    with doctor(simulate(words)) as file:
        file[column][-1] += change
    outcome = analyze("check", file.copy_path)
    assert outcome.status == 2
    assert "WRONG" in outcome.out


def test_dead_nodes_are_as_unreachable_on_routers_as_without(simulate, analyze):
    words = "allreduce --network torus:4x4 --fail-nodes 2 --message-bytes 4K --on routers"
    trace = simulate(f"{words} --detail hops")
    with takt.open(trace) as opened:
        share = opened.count("unreachable") / opened.count("packets")
    assert share == pytest.approx(1 - (14 * 13) / (16 * 15), abs=0.005)
    assert analyze("check", trace).status == 0
