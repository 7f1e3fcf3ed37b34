"""The wave model: hops per second against memcpy, with faults, and two ranks against one."""

from benchmarks import Bench, Summary

TARGETS = {
    "hypercube:16": 2.0,
    "hypercube:18": 2.0,
    "multiring:65536": 2.0,
    "multiring:262144": 2.0,
    "torus:16x16x16x16": 1.3,
    "torus:24x25x26": 1.3,
    "hypercube:10:radix=3": 1.3,
    "hypercube:6:radix=5": 1.3,
    "hypercube:7:radix=5": 1.3,
    "hypercube:4:radix=13": 1.3,
    "hypercube:3:radix=25": 1.3,
    "hypercube:5:radix=10": 1.3,
    "torus:20x20x40:twisted": 1.3,
    "multiring:59049:radix=3": 1.3,
    "multiring:30000": 1.3,
}
FAULTY = [
    "hypercube:16",
    "multiring:65536",
    "torus:24x25x26",
    "hypercube:4:radix=13",
    "multiring:30000",
    "torus:20x20x40:twisted",
]
PAIRED = [
    "hypercube:16",
    "multiring:65536",
    "torus:16x16x16x16",
    "hypercube:16 --fail-cables 1%@1",
]
SHUFFLED = ["ccc:11", "folded:15", "star:7"]  # some of their ports are no rotation
APART = ["hypercube:15", "torus:24x24x24"]
OVER_TCP = ["env", "TAKT_SHARED_MEMORY=0", "mpirun", "-n", "2"]
OVER_TCP += ["--mca", "pml", "ob1", "--mca", "btl", "tcp,self"]


def _over_tcp(bench: Bench, network: str) -> None:
    words = ["fanout", "--network", network]
    speedup = bench.speedup(*words, launcher=OVER_TCP)
    bench.row(f"fanout, {network}, two ranks over TCP against one", speedup, "times", at_least=1.7)
    plan = bench.once(*words, "--partition", "nodes", "--dry-run", "--ranks", 2)
    work = f"fanout, {network}, --partition nodes, cycles per message"
    bench.row(work, plan["cycles"] / plan["messages_per_rank"], "", at_least=32)


def _with_faults(bench: Bench, network: str, healthy: Summary) -> None:
    words = ["fanout", "--network", network, "--fail-cables"]
    dying, known = bench.best(*words, "1%@1"), bench.best(*words, "1%")
    for run, fate in ((dying, "dying in cycle 1"), (known, "known to be cut")):
        share = run["hops_per_second"] / healthy["hops_per_second"]
        work = f"fanout, {network}, 1% of cables {fate}"
        bench.row(work, share, "of the healthy rate", at_least=0.5)
    stretch = known["cycles"] / healthy["cycles"]
    bench.row(f"fanout, {network}, cycles round those cables", stretch, "times", at_most=4)


def _shuffled(bench: Bench, network: str) -> None:
    words = ["fanout", "--network", network]
    rate = bench.best(*words)["hops_per_second"]
    work = f"fanout, {network}"
    bench.row(work, rate / bench.memcpy_rate, "R", note=f"{rate / 1e9:.1f} billion hops/s")
    dying = bench.best(*words, "--fail-cables", "1%@1")["hops_per_second"]
    bench.row(f"{work}, 1% of cables dying", dying / rate, "of the healthy rate", at_least=0.5)
    speedup = bench.speedup(*words, ranks=2)
    bench.row(f"{work}, two ranks of a host against one", speedup, "times", at_least=1)


def run(bench: Bench) -> None:
    for network in SHUFFLED:
        _shuffled(bench, network)
    alone = {}
    for network, target in TARGETS.items():
        alone[network] = bench.best("fanout", "--network", network)
        rate = alone[network]["hops_per_second"]
        note = f"{rate / 1e9:.1f} billion hops/s, {alone[network]['seconds']:.1f} s"
        bench.row(f"fanout, {network}", rate / bench.memcpy_rate, "R", at_least=target, note=note)
    for network in FAULTY:
        _with_faults(bench, network, alone[network])
    for network in PAIRED:
        speedup = bench.speedup("fanout", "--network", *network.split(), ranks=2)
        bench.row(
            f"fanout, {network}, two ranks of a host against one", speedup, "times", at_least=1.6
        )
    for network in APART:
        _over_tcp(bench, network)
