"""What is too big is refused before any long work."""

import resource

import pytest

HUGE = "--network hypercube:30"


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(
    ("run", "status", "cause"),
    [
        ("permute --network multiring:1000000007", 3, "of memory"),
        ("fanout --network ccc:25", 3, "this run needs"),
        ("verify --network hypercube:26 --method one-sided", 3, "leave out --method"),
        (f"permute {HUGE} --fail-port 0", 3, "dead links"),
        ("route --network mesh:32Kx32K --fail-cables 100%", 3, "dead links"),
        ("route --network mesh:32Kx32K --fail-cables 1%", 3, "needs at least"),
        ("permute --network multiring:1G:radix=1G", 2, "16384 ports"),
        (f"permute {HUGE} --traffic file:/dev/zero", 2, "a zero byte"),
        ("permute --config /dev/zero", 2, "past the limit"),
    ],
)
def test_a_refusal_under_caps(takt, run, status, cause):
    assert cause in takt.refuses(*run.split(), status=status, preexec_fn=cap_memory_and_time)
