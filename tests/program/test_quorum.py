"""`takt quorum`, against the definition and the published minima."""

import h5py
import pytest

# OEIS A283297: the fewest elements at the sizes where that number changes, or is hard to reach.
MINIMA = {1: 1, 2: 2, 3: 2, 4: 3, 13: 4, 19: 5, 20: 6, 29: 7, 31: 6, 37: 7, 38: 8, 39: 7, 51: 8}
MINIMA |= {52: 9, 57: 8, 65: 9, 66: 10, 73: 9, 74: 10, 78: 10, 79: 10, 91: 10}


def differences(elements, nodes):
    return {(a - b) % nodes for a in elements for b in elements}


def build(takt, nodes, *words, **options):
    result = takt("quorum", "--nodes", nodes, *words, **options)
    elements = result["elements"]
    assert elements == sorted(set(elements))
    assert (elements[0], len(elements)) == (0, result["size"])
    assert len(differences(elements, nodes)) == nodes
    return result


def plain_greedy(nodes):
    def first_gap(elements):
        return min(set(range(nodes + 1)) - differences(elements, nodes))

    elements = [2**k - 1 for k in range(nodes.bit_length()) if 2**k <= nodes // 2]
    while first_gap(elements) < nodes:
        elements.append(max(range(nodes), key=lambda x: first_gap([*elements, x])))
    return sorted(elements)


def test_the_known_minima_are_found_and_proven(takt):
    for nodes, size in MINIMA.items():
        result = build(takt, nodes)
        assert (result["size"], result["proven_minimal"]) == (size, True), nodes


@pytest.mark.parametrize(("nodes", "size"), [(13, 4), (31, 8), (64, None), (111, 15)])
def test_greedy_is_the_papers_method(takt, nodes, size):
    result = build(takt, nodes, "--method", "greedy")
    assert result["elements"] == plain_greedy(nodes)
    assert size in (None, result["size"])


@pytest.mark.sanitized
@pytest.mark.parametrize("q", [9, 17, 32, 125])
def test_singer_sets_meet_the_bound(takt, q):
    result = build(takt, q * q + q + 1)
    assert (result["method"], result["size"], result["lower_bound"]) == ("singer", q + 1, q + 1)


def test_large_sizes(takt):
    ruler = build(takt, 65536)
    assert (ruler["size"], ruler["lower_bound"], ruler["proven_minimal"]) == (314, 257, False)
    assert build(takt, 65536, "--method", "greedy")["size"] > 314


def test_a_search_that_is_cut_short_proves_nothing(takt):
    assert not build(takt, 66, "--effort", 1e-5)["proven_minimal"]


@pytest.mark.sanitized
def test_ranks_find_the_same_set(takt):
    assert build(takt, 63, ranks=3)["elements"] == build(takt, 63)["elements"]


@pytest.mark.sanitized
def test_a_users_set_is_checked(takt):
    built = build(takt, 40, "--method", "greedy", "--output", "set.csv")
    assert takt("quorum", "--nodes", 40, "--check", "file:set.csv")["elements"] == built["elements"]
    assert takt("quorum", "--nodes", 13, "--check", "{9, 0, 1, 3}")["proven_minimal"]
    short = takt("quorum", "--nodes", 13, "--check", "0,1,3,8", status=1)
    assert (short["valid"], short["first_missing"]) == (False, [4])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--nodes 0", "from 1"),
        ("--nodes 9 --method quick", "'quick'"),
        ("--nodes 9 --check 0,1,9", "no node 9"),
        ("--nodes 9 --check 0,1,x", "'0,1,x'"),
        ("--nodes 9 --check 0,1 --method greedy", "exclude each other"),
    ],
)
def test_bad_input(takt, words, message):
    assert message in takt.refuses("quorum", *words.split())


@pytest.mark.sanitized
def test_routers_carry_a_request_to_each_other_member(takt):
    words = ("route", "--network", "torus:6x6", "--traffic", "quorum")
    alone = takt(*words, "--trace", "t.h5", "--detail", "packets")
    with h5py.File(takt.folder / "t.h5") as trace:
        pairs = zip(trace["packets/source"][()], trace["packets/destination"][()], strict=True)
    offsets = build(takt, 36)["elements"][1:]
    assert sorted(pairs) == sorted((x, (x + d) % 36) for x in range(36) for d in offsets)
    assert takt(*words, ranks=2)["digest"] == alone["digest"]
    assert takt(*words, "--load", 0.1, "--cycles", 500)["accepted"] == pytest.approx(0.1, rel=0.1)
