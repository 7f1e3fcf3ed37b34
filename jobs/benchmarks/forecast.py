"""A dry run's memory and time beside the measured ones, and how long it takes on huge networks."""

from benchmarks import Bench

TRACE = "--trace run.h5 --overwrite"

MEASURED = [
    "permute --network multiring:5000011",
    "permute --network pancake:10",
    "permute --network torus:90x110x130 --method one-sided",
    f"permute --network hypercube:21:doubled {TRACE}",
    "permute --network hypercube:20 --mirror --crossbar",
    "permute --network hypercube:22 --fail-cables 1%",
    "circuit --network hypercube:21:doubled",
    "circuit --network hypercube:18:doubled --fail-cables 1%",
    "allreduce --network mesh:40x40 --algorithm swing",
    "allgather --network mesh:45x45 --algorithm halving-doubling",
    "fanout --network hypercube:15 --fail-cables 1%",
    "alltoall --network butterfly:10",
    "broadcast --network torus:1500x1700",
    "broadcast --network hypercube:22",
    "broadcast --network ccc:18",
    "barrier --network mesh:900x1100 --barriers 32",
    "route --network torus:40x40x40",
    "route --network mesh:200x200 --load 0.005 --cycles 1000",
    "route --network star:9",
    "route --network hcn:6 --fail-cables 1%",
    "capacity --network multiring:8K:steps=1,3:opposite --simulate --cycles 20000",
]

TIMED = [
    "fanout --network hypercube:15",
    "fanout --network multiring:32768",
    "fanout --network torus:24x24x24",
    "fanout --network hypercube:14 --fail-cables 1%@1",
    "fanout --network star:7",
    "permute --network hypercube:23",
    "permute --network torus:100x100x100",
    "route --network torus:16x16x16 --load 0.07 --cycles 2000",
    "route --network dragonfly:4 --load 0.2 --cycles 5000",
    "route --network torus:40x40x40 --flits 4",
    "route --network hypercube:18",
    "broadcast --network hypercube:21",
    "barrier --network mesh:500x500 --barriers 32",
    "allgather --network hypercube:14",
]

HUGE = [
    "permute --network hypercube:30",
    "permute --network star:11",
    "permute --network hypercube:28 --fail-cables 1%",
    "circuit --network hypercube:28:doubled",
    "fanout --network star:11",
    "alltoall --network hypercube:28",
    "broadcast --network pancake:12",
    "broadcast --network honeycomb:10000 --method paper",
    "barrier --network mesh:30000x30000",
    "route --network star:11",
    "route --network torus:200x200 --fail-cables 1%",
    "capacity --network multiring:8M:steps=1,3:opposite --simulate --assignment optimal",
]


def run(bench: Bench) -> None:
    for case in MEASURED:
        for ranks in (1, 2):
            peak = bench.once(*case.split(), ranks=ranks)["peak_rss_bytes"]
            dry = bench.once(*case.split(), "--dry-run", "--ranks", ranks)
            forecast = dry["memory_bytes_per_rank"]
            note = f"{forecast / 2**20:.0f} against {peak / 2**20:.0f} MiB"
            error = 100 * abs(forecast - peak) / peak
            bench.row(f"`{case}` on {ranks}", error, "% off", at_most=25, note=note)
    for case in TIMED:
        forecast = bench.best(*case.split(), "--dry-run", by="estimated_seconds")
        ratio = forecast["estimated_seconds"] / bench.best(*case.split())["seconds"]
        bench.row(f"`{case}`, forecast time", ratio, "of the measured", at_least=0.4, at_most=2.5)
    for case in HUGE:
        dry = bench.best(*case.split(), "--dry-run", "--ranks", 1000, by="wall_seconds")
        bench.row(f"`{case} --dry-run`", dry["wall_seconds"], "s", at_most=2)
