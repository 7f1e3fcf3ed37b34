"""What four ranks of one host take together, against one rank: proportional set sizes."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import Bench

CASES = [
    "permute --network hypercube:23",
    "permute --network hypercube:22 --traffic file:traffic.csv",
    "permute --network hypercube:20 --fail-cables 1%",
    "permute --network hypercube:21 --method one-sided",
    "permute --network star:10",
    "permute --network otis:32 --repeat 2",
    "permute --network ccc:8:radix=4 --repeat 2 --method hypercycles",
    "permute --network torus:64x64x64 --traffic halo",
    "permute --network hypercube:17 --method tailored",
    "circuit --network hypercube:21:doubled",
    "circuit --network hypercube:20:doubled --fail-cables 0.1%",
    "capacity --network multiring:1M --distances hyperbolic --simulate --cycles 20",
    "broadcast --network graph:edges.csv",
    "permute --network hypercube:18 --schedule table.csv",
    "permute --network hypercube:18 --schedule paths.h5",
    "permute --network star:10 --schedule trees.h5",
    "route --network torus:64x64x64 --fail-cables 1% --traffic shift:1",
    "route --network ccc:9 --routing learned --traffic shift:1",
    "route --network torus:16x16x16 --traffic file:packets.csv",
    "barrier --network mesh:8x8 --barriers 2000 --episodes 1000 --work 2",
    "broadcast --network star:10",
    "allgather --network mesh:64x64",
    "allreduce --network hypercube:19 --checkpoint saved --pause-at 10",
    "fanout --network hypercube:20 --checkpoint saved --pause-at 500",
    "fanout --network multiring:1M --checkpoint saved --pause-at 500",
    "fanout --network hypercube:16 --fail-cables 1%@1",
    "fanout --network hypercube:16 --fail-cables 5@1",
    "fanout --network torus:24x25x26 --fail-cables 1%@1",
]

FILES = [
    "info --network torus:64x64x64 --edges edges.csv",
    "schedule --network hypercube:18 --output table.csv",
    "schedule --network hypercube:18 --method tailored --output paths.h5",
    "schedule --network star:10 --output trees.h5",
]


def _proportional_bytes(folder: Path, program: Path) -> int:
    """The sum over the processes that run the program in the folder."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder and (process / "exe").readlink() == program:
                words = (process / "smaps_rollup").read_text().split()
                total += 1024 * int(words[words.index("Pss:") + 1])
        except (OSError, ValueError):  # it has ended, or is another user's
            continue
    return total


def peak_bytes(bench: Bench, command: str, ranks: int) -> int:
    peak = 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(bench.once, *command.split(), ranks=ranks)
        while not running.done():
            peak = max(peak, _proportional_bytes(bench.folder, bench.arguments.takt.resolve()))
            time.sleep(0.01)
        running.result()
    shutil.rmtree(bench.folder / "saved", ignore_errors=True)
    return peak


def run(bench: Bench) -> None:
    destinations = random.Random(1).sample(range(1 << 22), 1 << 22)
    (bench.folder / "traffic.csv").write_text("\n".join(map(str, destinations)))
    packets = (f"{i % 4096},{destinations[i] % 4096},{i // 500}\n" for i in range(1 << 21))
    (bench.folder / "packets.csv").write_text("source,destination,cycle\n" + "".join(packets))
    for command in FILES:
        bench.once(*command.split())
    idle = {n: peak_bytes(bench, "permute --network hypercube:8 --repeat 9000", n) for n in (1, 4)}
    for command in CASES:
        one, four = (peak_bytes(bench, command, ranks) - idle[ranks] for ranks in (1, 4))
        note = f"{four / 1e6:.0f} against {one / 1e6:.0f} MB"
        bench.row(f"`{command}`, four ranks", four / one, "times one", at_most=1.3, note=note)
