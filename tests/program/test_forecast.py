"""A dry run foretells a rank's peak memory, and builds nothing that takes long."""

import resource

import pytest


@pytest.mark.parametrize(
    ("run", "ranks", "estimated"),
    [
        ("permute --network hypercube:20", 1, False),
        ("permute --network butterfly:15 --method one-sided", 1, True),
        ("circuit --network hypercube:20:doubled", 2, True),
        ("broadcast --network torus:900x1000", 1, False),
        ("barrier --network mesh:300x300 --barriers 64", 1, False),
        ("route --network torus:72x72 --fail-cables 1%", 1, True),
        ("route --network honeycomb:20 --fail-cables 0.2%", 1, True),
    ],
)
def test_memory_is_within_a_quarter_of_the_peak(takt, run, ranks, estimated):
    dry = takt(*run.split(), "--dry-run", "--ranks", ranks)
    real = takt(*run.split(), ranks=ranks, status=(0, 1))
    assert dry["estimated"] == estimated
    assert dry["memory_bytes_per_rank"] == pytest.approx(real["peak_rss_bytes"], rel=0.25)
    assert 0.5 < dry["hops"] / real["hops"] < 2


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


@pytest.mark.parametrize(
    ("run", "least_gib"),
    [
        ("permute --network star:11", 1.5),
        ("circuit --network hypercube:28:doubled", 10),
        ("fanout --network ccc:22", 2),
        ("broadcast --network pancake:11", 0.15),
        ("route --network star:11", 2),
    ],
)
def test_what_every_rank_builds_is_counted_but_not_built(takt, run, least_gib):
    dry = takt(*run.split(), "--dry-run", "--ranks", 1024, preexec_fn=cap_memory)
    assert dry["estimated"]
    assert dry["memory_bytes_per_rank"] > least_gib * 2**30
