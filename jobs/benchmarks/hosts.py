"""The forecast of a fan-out's time: its efficiency on a cluster, and its error on two pretended
hosts with a slow cable between them."""

import shutil
import statistics
from pathlib import Path

from benchmarks import Bench

LARGE = ["hypercube:18", "multiring:262144", "torus:64x64x64"]
TWO_HOSTS = Path(__file__).resolve().parents[2] / "tests" / "with-two-hosts"
# Each dry run times this machine anew, so a single ratio of two can be a tenth off.
PAIRS = 9
DELAYS_MS = [1, 4]
# One has many small messages and the other few large ones. They give latency and bandwidth.
CALIBRATION = ["torus:120 --partition nodes", "hypercube:11 --partition nodes"]
CASES = [
    "hypercube:10 --partition nodes",
    "multiring:1500 --partition nodes",
    "torus:12x12x12 --partition nodes",
    "hypercube:15",
    "multiring:32768",
    "torus:24x24x24",
]


def _forecast(bench: Bench, case: str, ranks: int, hosts: int, *options: object) -> float:
    words = ["fanout", "--network", *case.split(), "--dry-run", "--ranks", ranks, "--hosts", hosts]
    return float(bench.best(*words, *options, by="estimated_seconds")["estimated_seconds"])


def _on_two(bench: Bench, case: str, latency: float, seconds_per_gigabyte: float) -> float:
    link = ["--host-latency", latency * 1e9, "--host-bandwidth", 1 / seconds_per_gigabyte]
    return _forecast(bench, case, 2, 2, *link)


def _compare(bench: Bench, delay: int) -> None:
    launcher = ["env", f"DELAY_MS={delay}", str(TWO_HOSTS), "mpirun", "-n", "2", "--map-by", "node"]
    launcher += ["--bind-to", "none"]  # both would take the first core of their host
    runs = {
        case: bench.best("fanout", "--network", *case.split(), launcher=launcher)
        for case in CALIBRATION + CASES
    }
    measured = {case: run["seconds"] + run["setup_seconds"] for case, run in runs.items()}
    # A forecast is linear in both figures, and at such sizes the rest does not count.
    (a, b), (c, d) = (
        (_on_two(bench, case, 1e3, 1e-6) / 1e3, _on_two(bench, case, 0, 1e6) / 1e6)
        for case in CALIBRATION
    )
    first, second = (measured[case] for case in CALIBRATION)
    fit = [max(x / (a * d - b * c), 1e-6) for x in (first * d - b * second, a * second - first * c)]
    note = f"{1e3 / fit[1]:.0f} MB/s"
    bench.row(f"a cable with {delay} ms added: latency", fit[0] * 1e3, "ms", note=note)
    for case in CASES:
        error = 100 * (_on_two(bench, case, *fit) / measured[case] - 1)
        bench.row(f"forecast of `{case}` on it", error, "% off", note=f"{measured[case]:.2f} s")


def run(bench: Bench) -> None:
    for network in LARGE:
        efficiency = statistics.median(
            _forecast(bench, network, 1, 1) / _forecast(bench, network, 1024, 32) / 1024
            for _ in range(PAIRS)
        )
        work = f"fanout, {network}, forecast efficiency of 1,024 ranks on 32 hosts, with set-up"
        bench.row(work, 100 * efficiency, "%", at_least=60)
    if not shutil.which("wirefilter"):
        print("| the forecast's error | needs vde-switch and vde-wirefilter | |")
        return
    for delay in DELAYS_MS:
        _compare(bench, delay)
