"""Dragonflies, fat trees and anynet files: latency and speed beside BookSim 2, and memory."""

from benchmarks import Bench, Summary
from benchmarks.agreement import compare
from benchmarks.routers import Work, booksim, last_figure

WARMUP, CYCLES = 2000, 6000
PERIODS = {"sample_period": WARMUP, "warmup_periods": 1, "max_samples": 1 + CYCLES // WARMUP}
Settings = dict[str, object]


def dragonfly(terminals: int) -> tuple[list[object], Settings]:
    """BookSim's has links of 10 and 100 cycles built in."""
    words: list[object] = [f"dragonfly:{terminals}", "--link-delay", "local=10,global=100"]
    return words, {"topology": "dragonflynew", "k": terminals, "n": 1, "routing_function": "min"}


def fat_tree(levels: int, radix: int) -> tuple[list[object], Settings]:
    settings = {"topology": "fattree", "k": radix, "n": levels, "routing_function": "nca"}
    return [f"fattree:{levels}:radix={radix}"], settings


def star_of_stars(bench: Bench) -> tuple[list[object], Settings]:
    """A tree, so that both simulators take the same paths, with unequal links and terminals."""
    lines, terminal = [], 0
    for router in range(13):
        words = [f"node {terminal + i}" for i in range(1 + router % 3)]
        terminal += len(words)
        near = [far for far in range(13) if (max(far, router) - 1) // 3 == min(far, router)]
        words += [f"router {far} {1 + max(far, router) % 4}" for far in near]
        lines.append(f"router {router} {' '.join(words)}\n")
    return anynet(bench, "stars", lines)


def petersen(bench: Bench) -> tuple[list[object], Settings]:
    """It has loops, and yet only one shortest path between any two routers."""
    lines = []
    for router in range(10):
        ring, step = router // 5 * 5, 1 + router // 5
        near = [ring + (router + step) % 5, ring + (router - step) % 5, (router + 5) % 10]
        links = " ".join(f"router {far} 6" for far in near)
        lines.append(f"router {router} node {2 * router} node {2 * router + 1} {links}\n")
    return anynet(bench, "petersen", lines)


def hyperx(bench: Bench, side: int, terminals: int) -> tuple[list[object], Settings]:
    """Each router is linked to all others of its row and of its column."""
    lines = []
    for router in range(side * side):
        row, column = divmod(router, side)
        near = {*range(row * side, (row + 1) * side), *range(column, side * side, side)} - {router}
        words = [f"node {router * terminals + i}" for i in range(terminals)]
        words += [f"router {far} 5" for far in sorted(near)]
        lines.append(f"router {router} {' '.join(words)}\n")
    return anynet(bench, f"hyperx-{side}x{side}", lines)


def anynet(bench: Bench, name: str, lines: list[str]) -> tuple[list[object], Settings]:
    path = bench.folder / f"{name}.anynet"
    path.write_text("".join(lines))
    return [f"anynet:{path}"], {
        "topology": "anynet",
        "network_file": path,
        "routing_function": "min",
    }


def takt(bench: Bench, words: list[object], work: Work, load: float) -> Summary:
    sizes = ["--flits", work.flits, "--vcs", work.vcs, "--buffer", work.buffer]
    window = ["--warmup", WARMUP, "--cycles", CYCLES]
    return bench.best("route", "--network", *words, *sizes, "--load", load, *window)


def name_of(bench: Bench, words: list[object], load: float) -> str:
    return f"{str(words[0]).replace(f'{bench.folder}/', '')} at {load}"


def race(bench: Bench, network: tuple[list[object], Settings], work: Work, load: float) -> None:
    """In cycles a second. BookSim's set-up, the time of a nearly empty run, is taken off."""
    words, settings = network
    ours = takt(bench, words, work, load)
    fixed = {"sim_type": "throughput", "warmup_periods": 1, "max_samples": 2, **settings}
    periods = (1, 2_000_000 // ours["nodes"])
    empty, full = (booksim(bench, work, load, sample_period=n, **fixed) for n in periods)
    cycles = last_figure("Time taken is", full)
    seconds = last_figure("Total run time", full) - last_figure("Total run time", empty)
    speed = ours["cycles"] / ours["seconds"] / (cycles / seconds)
    work_done = f"{name_of(bench, words, load)}, {ours['nodes']:,} terminals"
    note = f"{ours['flit_hops'] / ours['seconds'] / 1e6:.3g} million flit-hops/s"
    bench.row(work_done, speed, "times BookSim", at_least=100, note=note)


def run(bench: Bench) -> None:
    deep, shallow = Work("", 0, 0, buffer=256), Work("", 0, 0, flits=4)
    cases = [
        (dragonfly(2), deep, (0.02, 0.15, 0.25)),
        (dragonfly(4), deep, (0.2,)),
        (fat_tree(3, 4), shallow, (0.02, 0.25, 0.4)),
        (fat_tree(3, 8), shallow, (0.3,)),
        (star_of_stars(bench), shallow, (0.02, 0.06, 0.1)),
        (petersen(bench), Work("", 0, 0, flits=4, vcs=4), (0.1, 0.2)),
    ]
    for (words, settings), work, loads in cases if bench.arguments.booksim else ():
        for load in loads:
            ours = takt(bench, words, work, load)["latency_mean"]
            output = booksim(bench, work, load, latency_thres="2000.0", **PERIODS, **settings)
            theirs = last_figure("Packet latency average =", output)
            compare(bench, f"{name_of(bench, words, load)}: latency", ours, theirs, 5)
    races = [
        (dragonfly(4), deep, 0.2),
        (dragonfly(6), deep, 0.2),
        (fat_tree(3, 8), shallow, 0.3),
        (fat_tree(4, 8), shallow, 0.3),
        (hyperx(bench, 12, 4), Work("", 0, 0, flits=4, vcs=4), 0.2),
        (hyperx(bench, 20, 10), Work("", 0, 0, flits=4, vcs=4), 0.2),
    ]
    for network, work, load in races if bench.arguments.booksim else ():
        race(bench, network, work, load)
    million = bench.once("route", "--network", "dragonfly:23", "--traffic", "random")
    work_done = f"{million['nodes']:,} terminals of a dragonfly, one packet each"
    bench.row(work_done, million["peak_rss_bytes"] / 1e9, "GB", at_most=4)
