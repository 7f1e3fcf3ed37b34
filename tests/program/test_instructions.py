"""Whole runs give the same results whichever vector instructions they may use."""

import pytest


@pytest.mark.parametrize(
    "words",
    [
        "fanout --network hypercube:13",
        "fanout --network hypercube:5:radix=5",
        "fanout --network torus:13x25x9 --fail-cables 20 --repair no",
        "fanout --network multiring:3000 --fail-link 5:1@40 --fail-node 77@900",
        "alltoall --network torus:8x8x16:twisted --fail-cables 5",
        "capacity --network multiring:301:steps=1,-1,7,-7 --simulate --cycles 300",
        "capacity --network multiring:2500:steps=1,-1,3 --distances inverse-square --simulate"
        " --cycles 60 --fail-link 9:1@20",
        "capacity --network multiring:70:steps=1,-1,8 --switched --simulate --cycles 99",
    ],
)
def test_every_instruction_set_gives_the_same_result(takt, words):
    def result(instructions):
        summary = takt(*words.split(), status=(0, 1), env={"TAKT_INSTRUCTIONS": instructions})
        return {key: summary[key] for key in summary if "second" not in key and "rss" not in key}

    assert result("portable") == result("avx2") == result("")
