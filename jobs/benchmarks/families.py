"""The other families: their speed per hop against the hypercube, and that of `info`."""

from benchmarks import Bench

REFERENCE = "hypercube:16"
REPEAT = 100
# About 50,000 nodes each.
CAYLEY_GRAPHS = [
    "multiring:50000:doubled",
    "multiring:50000:opposite",
    "multiring:50021:steps=1,-12,345,-2222,6789,31111",
    "folded:16",
    "crossring:16",
    "crossring:16:weak",
    "ccc:12",
    "ccc:8:radix=3:steps=2,-2",
    "butterfly:12",
    "star:8",
    "pancake:8",
    "cayley:{folder}/group.txt",
]
# The Mathieu group of order 7,920, times a cycle of 6.
GENERATORS = "(1,2,3,4,5,6,7,8,9,10,11)\n(3,7,11,8)(4,10,5,6)\n(12,13,14,15,16,17)\n"
# A million nodes or more.
DESCRIBED = [
    "mesh:1024x1024",
    "honeycomb:410",
    "hcn:10",
    "hfn:10",
    "hfcube:10",
    "crossed:20",
    "otis:32",
    "folded:20",
    "crossring:20",
    "ccc:16",
    "butterfly:16",
    "star:10",
    "pancake:10",
    "multiring:1M:steps=1,-1,1000,-1000",
]


def compare(bench: Bench, words: list[str], networks: list[str], floor: float) -> None:
    reference = bench.best(*words, "--network", REFERENCE)["hops_per_second"]
    for network in networks:
        summary = bench.best(*words, "--network", network.format(folder=bench.folder))
        rate = summary["hops_per_second"]
        bench.row(
            f"{words[0]}, {network.replace('{folder}/', '')}",
            rate / reference,
            f"of {REFERENCE}",
            at_least=floor,
            note=f"{rate / 1e6:,.0f} million hops/s, set-up {summary['setup_seconds']:.2f} s",
        )


def run(bench: Bench) -> None:
    (bench.folder / "group.txt").write_text(GENERATORS)
    compare(bench, ["permute", "--repeat", str(REPEAT)], [*CAYLEY_GRAPHS, "otis:15"], 1 / 3)
    compare(bench, ["fanout"], CAYLEY_GRAPHS, 1 / 10)
    for network in DESCRIBED:
        info = bench.best("info", "--network", network, by="wall_seconds")
        seconds = info["wall_seconds"] / (info["nodes"] / 1e6)
        bench.row(f"info, {network}", seconds, "s per million nodes", at_most=1)
