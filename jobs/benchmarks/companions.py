"""Barriers, broadcasts and embeddings, each on a small and a large input."""

from benchmarks import Bench

BARRIERS = [
    ("mesh:28x28", "--barriers 8 --groups 4 --participants 11% --episodes 1000", None),
    ("mesh:1024x1024", "--barriers 64", 0.1),
    ("torus:100x100x100", "--barriers 64 --groups 4 --participants 10%", None),
]
BROADCASTS = [
    ("honeycomb:20", "doubling"),
    ("honeycomb:418", "doubling"),
    ("honeycomb:418", "paper"),
    ("hypercube:20", "doubling"),
    ("hfcube:10", "flood"),
]
EMBEDDINGS = [("hypercube:8", "hfcube:4"), ("hypercube:20", "hfcube:10"), ("hfcube:10", "hcn:10")]


def run(bench: Bench) -> None:
    for network, options, target in BARRIERS:
        result = bench.best("barrier", "--network", network, *options.split())
        rate = result["cell_updates"] / result["seconds"]
        note = f"{rate / 1e6:,.0f} million cell updates/s, {result['seconds']:.2f} s"
        work = f"barrier, {network} {options}"
        bench.row(work, rate / bench.memcpy_rate, "R", at_least=target, note=note)
    for network, method in BROADCASTS:
        words = ("broadcast", "--network", network, "--method", method)
        result = bench.best(*words, by="wall_seconds")
        note = f"{result['hops']:,} hops"
        bench.row(f"broadcast, {network}, {method}", result["wall_seconds"], "s", note=note)
    for guest, host in EMBEDDINGS:
        result = bench.best("embed", "--guest", guest, "--host", host, by="wall_seconds")
        note = f"{result['guest_edges']:,} edges"
        bench.row(f"embed, {guest} in {host}", result["wall_seconds"], "s", note=note)
