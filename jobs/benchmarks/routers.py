"""The router model: flit-hops per second beside 0.1.0, BookSim 2 and CNSim; memory; two ranks."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import Bench, Summary
from benchmarks.fanout import OVER_TCP


@dataclass(frozen=True)
class Work:
    """A mesh or torus with equal sides, under dimension order."""

    family: str
    side: int
    dimensions: int
    flits: int = 1
    vcs: int = 2
    buffer: int = 8
    traffic: str = "uniform"

    @property
    def nodes(self) -> int:
        return int(self.side**self.dimensions)

    @property
    def network(self) -> str:
        if self.family == "hypercube":
            return f"hypercube:{self.dimensions}"
        return f"{self.family}:{'x'.join([str(self.side)] * self.dimensions)}"

    def words(self) -> list[object]:
        sizes = ["--flits", self.flits, "--vcs", self.vcs, "--buffer", self.buffer]
        return ["route", "--network", self.network, "--traffic", self.traffic, *sizes]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--booksim", type=Path, help="BookSim 2's program, to compare with")
    parser.add_argument("--cnsim", type=Path, help="CNSim's program, to compare with")


def last_figure(label: str, output: str) -> float:
    figures = re.findall(rf"{label}\s*([-+.\de]+)", output)
    if not figures:
        sys.exit(f"the peer printed no '{label}':\n{output[-2000:]}")
    return float(figures[-1])


def booksim(bench: Bench, work: Work, load: float, **settings: object) -> str:
    """What BookSim prints. Its router's defaults are Takt's; its hypercube is a mesh of side 2."""
    settings = {
        "topology": "torus" if work.family == "torus" else "mesh",
        "k": work.side,
        "n": work.dimensions,
        "routing_function": "dim_order",
        "use_noc_latency": 0,
        "num_vcs": work.vcs,
        "vc_buf_size": work.buffer,
        "packet_size": work.flits,
        "traffic": {"complement": "bitcomp"}.get(work.traffic, work.traffic),
        "injection_rate_uses_flits": 1,
        "injection_rate": f"{load:.6f}",
        **settings,
    }
    path = bench.folder / "booksim.cfg"
    path.write_text("".join(f"{name} = {value};\n" for name, value in settings.items()))
    command = [bench.arguments.booksim.resolve(), path]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def booksim_rate(bench: Bench, work: Work, load: float, cycles: int) -> float:
    """Over two periods and the draining. The time of a nearly empty run is taken off as set-up."""
    fixed = {"sim_type": "throughput", "warmup_periods": 1, "max_samples": 2}
    empty, full = (booksim(bench, work, load, sample_period=n, **fixed) for n in (1, cycles // 2))
    links = last_figure("Hops average =", full) - 1
    seconds = last_figure("Total run time", full) - last_figure("Total run time", empty)
    return load * work.nodes * cycles * links / seconds


def cnsim_rate(bench: Bench, work: Work, load: float, cycles: int) -> float:
    """With its quickest router. It raises the load step by step; only the first is waited for."""
    path = bench.folder / "cnsim.ini"
    path.write_text(
        f"[Network]\ntopology = SingleChipMesh\nscale = {work.side}\n"
        f"buffer_size = {work.buffer}\nvc_number = {work.vcs}\nrouter_stages = OneStage\n"
        f"[Workload]\ntraffic = uniform\npacket_length = {work.flits}\n"
        f"[Simulation]\ninjection_increment = {load}\nsimulation_time = {cycles}\n"
        "timeout_threshold = 1000000\nthreads = 1\n"
        "[Files]\noutput_file = cnsim.csv\nlog_file = cnsim.log\n"
    )
    command = [bench.arguments.cnsim.resolve(), path]
    output = ""
    with subprocess.Popen(command, cwd=bench.folder, stdout=subprocess.PIPE, text=True) as peer:
        for line in peer.stdout or ():
            output += line
            if "Internal Hops" in line:
                break
        peer.kill()
    hops = last_figure("Internal Hops:", output) * last_figure("Injected:", output)
    return hops * work.flits / last_figure("Time elapsed:", output)


def takt(bench: Bench, work: Work, load: float, cycles: int, ranks: int = 1) -> Summary:
    return bench.best(*work.words(), "--load", load, "--warmup", 0, "--cycles", cycles, ranks=ranks)


def race(bench: Bench, work: Work, load: float, cycles: int, peer: str, target: float) -> Summary:
    run = takt(bench, work, load, cycles)
    rate = run["flit_hops"] / run["seconds"]
    name = f"route, {work.network}, load {load}, {work.flits}-flit packets"
    bench.row(name, rate / 1e6, "million flit-hops/s")
    if getattr(bench.arguments, peer.lower()):
        if peer == "BookSim":
            theirs = booksim_rate(bench, work, load, cycles // 4)
        else:
            tries = range(1 if work.nodes > 1 << 14 else bench.arguments.tries)
            theirs = max(cnsim_rate(bench, work, load, cycles) for _ in tries)
        note = f"{theirs / 1e6:.3g} million flit-hops/s"
        bench.row(f"the same against {peer}", rate / theirs, "times", at_least=target, note=note)
    return run


def _against_the_base(bench: Bench) -> None:
    for words, target in (
        ("torus:16x16x16 --load 0.07 --cycles 2000", 1.8),
        ("torus:16x16x16 --load 0.12 --flits 4 --cycles 2000", 2.5),
        ("torus:16x16x16 --load 0.12 --flits 16 --cycles 2000", 3.5),
        ("torus:40x40x40 --load 0.04 --flits 4 --cycles 600", 2),
        ("torus:16x16x16 --load 0.07 --routing adaptive --cycles 2000", 2),
        ("torus:16x16x16 --load 0.0005 --cycles 50000", 1),
        ("torus:100x100x100 --load 0.0001 --cycles 300", 1),
        ("torus:16x16x16 --load 0.05 --flits 4 --fail-cables 1%@100 --cycles 1500", 1),
        ("mesh:4x4 --load 0.05 --cycles 300000", 1),
    ):
        command = ["route", "--network", *words.split(), "--warmup", 0]
        bench.gain(f"route, {words}", *command, at_least=target)
    batch = ["route", "--network", "hypercube:20"]
    bench.gain("route, a batch on hypercube:20", *batch, at_least=3)
    bench.row("its memory", bench.once(*batch)["peak_rss_bytes"] / 1e9, "GB")
    bench.gain("its saving in memory", *batch, at_least=2, by="peak_rss_bytes")


def _over_tcp(bench: Bench, network: str, cycles: int) -> None:
    words = f"{network} --load 0.1 --flits 4 --link-delay 20 --buffer 64 --cycles {cycles}"
    speedup = bench.speedup("route", "--network", *words.split(), launcher=OVER_TCP)
    bench.row(f"route, {words}, two ranks over TCP against one", speedup, "times", at_least=1.2)


def run(bench: Bench) -> None:
    _against_the_base(bench)
    _over_tcp(bench, "mesh:16x16", 100000)
    _over_tcp(bench, "mesh:32x32", 20000)
    race(bench, Work("torus", 16, 3), 0.07, 2000, "BookSim", 300)
    race(bench, Work("torus", 16, 3, flits=4), 0.12, 2000, "BookSim", 500)
    race(bench, Work("torus", 16, 3, flits=16), 0.12, 2000, "BookSim", 650)
    race(bench, Work("mesh", 64, 2), 0.02, 2000, "CNSim", 10)
    race(bench, Work("mesh", 64, 2, flits=4), 0.02, 2000, "CNSim", 5)
    large = Work("mesh", 256, 2, flits=4)
    one = race(bench, large, 0.004, 1500, "CNSim", 5)
    per_node = one["peak_rss_bytes"] / large.nodes / 1024
    bench.row(f"memory, {large.network}", per_node, "KiB per node", at_most=1.5)
    two = takt(bench, large, 0.004, 1500, ranks=2)
    speedup = one["seconds"] / two["seconds"]
    bench.row(f"{large.network}, two ranks against one", speedup, "times", at_least=1.7)
    million = Work("torus", 100, 3)
    huge = takt(bench, million, 0.002, 250)
    note = f"{huge['flit_hops'] / huge['seconds'] / 1e6:.3g} million flit-hops/s"
    bench.row(
        f"memory, {million.network}", huge["peak_rss_bytes"] / 1e9, "GB", at_most=2.5, note=note
    )
    for size in (10, 105):
        words = ("route", "--network", f"honeycomb:{size}", "--flits", 4)
        batch = bench.best(*words, "--traffic", "shift:1000" if size > 100 else "random")
        rate = batch["flit_hops"] / batch["seconds"] / 1e6
        bench.row(f"route, a batch on honeycomb:{size}", rate, "million flit-hops/s")
