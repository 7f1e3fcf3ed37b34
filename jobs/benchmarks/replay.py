"""`replay`: its times beside LogGOPSim's, the effect of the flit's size, and its speed."""

import argparse
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import Bench

Block = Callable[[int, int, int], Iterator[str]]

RANKS = 1024
# Ten times the packet-hops per second that htsim and ASTRA-sim's congestion-aware model reached on
# the machine for which the targets were set, in millions.
HOP_RATE = 9
RING_SECONDS = 2.3  # of txt2bin and LogGOPSim together there, on a ring allreduce of 218 MB
LATENCY, OVERHEAD, ENDS = 2500, 1500, 3 * 32
FUGAKU = Path(__file__).resolve().parents[1] / "machines" / "fugaku.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--loggopsim", type=Path, help="the folder of LogGOPSim and txt2bin")


def alltoall(rank: int, ranks: int, size: int) -> Iterator[str]:
    for step in range(1, ranks):
        yield f"send {size}b to {(rank + step) % ranks} tag 0"
        yield f"recv {size}b from {(rank - step) % ranks} tag 0"


def rounds(rank: int, ranks: int, size: int, distances: list[int]) -> Iterator[str]:
    for step, distance in enumerate(distances):
        yield f"l{2 * step}: send {size}b to {(rank + distance) % ranks} tag {step} cpu 0"
        yield f"l{2 * step + 1}: recv {size}b from {(rank - distance) % ranks} tag {step}"
        if step:
            yield f"l{2 * step} requires l{2 * step - 1}"


def ring(rank: int, ranks: int, size: int) -> Iterator[str]:
    return rounds(rank, ranks, size, [1] * (2 * ranks - 2))


def dissemination(rank: int, ranks: int, size: int) -> Iterator[str]:
    return rounds(rank, ranks, size, [1 << bit for bit in range((ranks - 1).bit_length())])


def tree(rank: int, ranks: int, size: int) -> Iterator[str]:
    yield f"l0: recv {size}b from {(rank - 1) // 2} tag 0" if rank else "l0: calc 5000"
    for child in range(2 * rank + 1, min(2 * rank + 3, ranks)):
        yield f"l{child}: send {size}b to {child} tag 0"
        yield f"l{child} requires l0"


def gather(rank: int, ranks: int, size: int) -> Iterator[str]:
    if rank:
        yield f"send {size}b to 0 tag 0"
    else:
        yield from (f"recv {size}b from {source} tag 0" for source in range(1, ranks))


def pipeline(rank: int, ranks: int, size: int) -> Iterator[str]:
    """A broadcast along a line, in as many segments as there are ranks."""
    for segment in range(ranks):
        if rank:
            yield f"r{segment}: recv {size}b from {rank - 1} tag {segment}"
        if rank + 1 < ranks:
            yield f"s{segment}: send {size}b to {rank + 1} tag {segment}"
        if 0 < rank < ranks - 1:
            yield f"s{segment} requires r{segment}"


def closed_forms(ranks: int, size: int) -> dict[Block, float]:
    """In LogGP, where a cpu pays only its overheads, and so works while bytes flow."""
    alone, others = 2 * OVERHEAD + LATENCY + ENDS + size, ranks - 1
    return {
        dissemination: others.bit_length() * alone,
        ring: 2 * others * alone,
        gather: alone + (others - 1) * max(OVERHEAD, size),
        alltoall: max(2 * others * OVERHEAD, alone + (others - 1) * size),
        pipeline: others * (alone + max(2 * OVERHEAD, size)),
    }


def write(bench: Bench, block: Block, ranks: int, size: int) -> Path:
    path = bench.folder / "workload.goal"
    with path.open("w") as file:
        file.write(f"num_ranks {ranks}\n")
        for rank in range(ranks):
            file.write(f"\nrank {rank} {{\n" + "\n".join(block(rank, ranks, size)) + "\n}\n")
    return path


def loggopsim(bench: Bench, path: Path) -> tuple[float, float]:
    """The simulated ns, and the seconds that both programs took."""
    folder, binary = bench.arguments.loggopsim.resolve(), path.with_suffix(".bin")
    model = f"-b -L {LATENCY + ENDS} -o {OVERHEAD} -g 0 -G 1".split()
    started = time.perf_counter()
    subprocess.run([folder / "txt2bin", "-i", path, "-o", binary], capture_output=True, check=True)
    output = subprocess.check_output([folder / "LogGOPSim", "-f", binary, *model], text=True)
    seconds = time.perf_counter() - started
    return float(re.findall(r"Maximum finishing time at host \d+: (\d+)", output)[0]), seconds


def differ(bench: Bench, work: str, ours: float, other: float, note: str) -> None:
    bench.row(work, 100 * abs(ours / other - 1), "%", at_most=5, note=note)


def without_contention(bench: Bench) -> None:
    """Every pair of ranks has a link of its own."""
    edges = bench.folder / "complete.txt"
    edges.write_text("".join(f"{a} {b}\n" for a in range(32) for b in range(a)))
    links = ["--link-bandwidth", 1, "--hop-latency", LATENCY, "--header-bytes", 0]
    for block in (tree, dissemination, ring, gather, alltoall, pipeline):
        for size in (8, 1 << 10, 32 << 10, 1 << 20):
            path, work = write(bench, block, 32, size), f"{block.__name__}, {size:,} bytes"
            words = ["--workload", path, "--network", f"graph:{edges}", "--overhead", OVERHEAD]
            run = bench.once("replay", *words, *links)
            ours, note = run["completion_ns"], f"flits of {run['flit_bytes']:,} bytes"
            closed = closed_forms(32, size).get(block)
            if closed:
                differ(bench, f"{work}: off the closed form", ours, closed, note)
            if not bench.arguments.loggopsim:
                continue
            theirs = loggopsim(bench, path)[0]
            if closed and theirs > 1.02 * closed:
                bench.row(
                    f"{work}: LogGOPSim over the closed form", 100 * (theirs / closed - 1), "%"
                )
            else:
                differ(bench, f"{work}: off LogGOPSim", ours, theirs, note)


def flit_sizes(bench: Bench) -> None:
    """Under contention a run depends on its seed, so this compares means."""
    for block, size, network in (
        (None, 0, "torus:8x8x4"),
        (alltoall, 1024, "torus:8x8x4"),
        (alltoall, 1024, "fattree:2:radix=16"),
        (tree, 1 << 20, "torus:16x16"),
    ):
        workload = write(bench, block, 256, size) if block else "halo"
        words = ["replay", "--workload", workload, "--network", network]
        chosen, fine = (
            [bench.once(*words, *flit, "--seed", seed) for seed in range(4)]
            for flit in ((), ("--flit-bytes", 32))
        )
        ours, other = (sum(run["completion_ns"] for run in runs) for runs in (chosen, fine))
        work = f"{block.__name__ if block else 'halo'} on {network}: off flits of 32 bytes"
        differ(bench, work, ours, other, f"flits of {chosen[0]['flit_bytes']:,} bytes")


def speed(bench: Bench) -> None:
    path = write(bench, alltoall, RANKS, 1024)
    for network in ("torus:16x8x8", "torus:32x32", "fattree:2:radix=32"):
        run = bench.best("replay", "--workload", path, "--network", network)
        work = f"all-to-all of 1 KiB on {network}"
        bench.row(work, run["hops_per_second"] / 1e6, "million packet-hops/s", at_least=HOP_RATE)
        bench.row(f"{work}: memory", run["peak_rss_bytes"] / 1e6, "MB", at_most=500)
    for size in (64, 1024, 1 << 16):
        path = write(bench, ring, RANKS, size)
        words = ["--workload", path, "--network", f"torus:{RANKS}"]
        seconds = bench.best("replay", *words, by="wall_seconds")["wall_seconds"]
        work = f"ring allreduce in {size:,} bytes, a file of {path.stat().st_size / 1e6:.0f} MB"
        bench.row(work, seconds, "s", at_most=RING_SECONDS)
        if bench.arguments.loggopsim:
            ratio = seconds / loggopsim(bench, path)[1]
            bench.row(work, ratio, "times as long as txt2bin and LogGOPSim", at_most=1)
    run = bench.once("replay", "--config", FUGAKU, "--workload", "halo", ranks=2)
    bench.row("ten halo exchanges on Fugaku, two ranks", run["wall_seconds"], "s", at_most=120)


def run(bench: Bench) -> None:
    without_contention(bench)
    flit_sizes(bench)
    speed(bench)
