"""The packet model: hops per second against memcpy, set-up, size, and two ranks against one."""

from benchmarks import Bench

REPEAT = 8
PHASES = ("setup_seconds", "seconds")
# By family: 2^20, 2^22 and 2^24 nodes.
NETWORKS = [
    ("hypercube:20", "hypercube:22", "hypercube:24"),
    ("multiring:1M", "multiring:4M", "multiring:16M"),
    ("torus:32x32x32x32", "torus:32x32x64x64", "torus:64x64x64x64"),
]


def run(bench: Bench) -> None:
    for million, middle, large in NETWORKS:
        base = bench.best("permute", "--network", million, "--repeat", REPEAT)
        rate = base["hops_per_second"]
        share, note = 100 * rate / bench.memcpy_rate, f"{rate / 1e6:.0f} million hops/s"
        bench.row(f"permute, {million}", share, "R/100", at_least=1, note=note)
        setup = base["setup_seconds"] / (base["seconds"] / REPEAT)
        bench.row(f"set-up, {million}", setup, "cycle loops", at_most=2)
        slowdown = rate / bench.best("permute", "--network", large)["hops_per_second"]
        bench.row(f"time per hop, {large} against 2^20 nodes", slowdown, "times", at_most=2)
        speedup = bench.speedup("permute", "--network", middle, "--repeat", 2, ranks=2)
        bench.row(f"permute, {middle}, two ranks against one", speedup, "times", at_least=1.6)
        million_words = ("permute", "--network", million, "--repeat", REPEAT)
        bench.gain(f"permute, {million}", *million_words, at_least=1)
        timed = bench.best(*million_words, "--message-bytes", 64)
        ratio = sum(timed[key] for key in PHASES) / sum(base[key] for key in PHASES)
        bench.row(f"permute, {million}, timed against untimed", ratio, "times")

    small = bench.best("permute", "--network", "hypercube:20", "--repeat", REPEAT)
    huge = bench.best("permute", "--network", "hypercube:26")
    slowdown = small["hops_per_second"] / huge["hops_per_second"]
    bench.row("time per hop, hypercube:26 against 2^20 nodes", slowdown, "times", at_most=1.5)
