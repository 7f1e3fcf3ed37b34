"""The routers' kernels agree with a plain model and with each other, and may change at any time."""

import pytest
from router_reference import Routers
from traces import assert_same_data, link_rows, read, rows

DELAYS = ("--route-delay", "--vc-delay", "--switch-delay", "--link-delay", "--credit-delay")
KERNELS = ("listed", "sliced", "portable", "alternating")


def route(takt, kernel, words, **options):
    env = {"TAKT_ROUTER_KERNEL": kernel}
    if kernel == "portable":
        env = {"TAKT_ROUTER_KERNEL": "sliced", "TAKT_INSTRUCTIONS": "portable"}
    return takt("route", "--network", *words.split(), env=env, **options)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("network", "traffic", "vcs", "buffer", "delays"),
    [
        ("torus:5x5", "--load 0.5 --flits 3", 2, 4, (1, 1, 2, 1, 0)),
        ("torus:7x3", "--load 0.8 --traffic hotspot:3:20%", 4, 1, (0, 0, 1, 2, 1)),
        ("hypercube:4", "--load 0.9 --flits 5", 3, 7, (2, 0, 1, 3, 0)),
        ("mesh:3x2x3", "--load 0.6 --flits 2", 1, 2, (0, 2, 3, 1, 2)),
        ("mesh:4x3", "--load 0.9 --flits 2", 13, 1, (1, 1, 1, 2, 1)),
    ],
)
def test_every_kernel_matches_the_plain_model(takt, network, traffic, vcs, buffer, delays):
    words = f"{network} {traffic} --vcs {vcs} --buffer {buffer} --warmup 0 --cycles 25"
    words += "".join(f" {option} {delay}" for option, delay in zip(DELAYS, delays, strict=True))
    for kernel in KERNELS:
        route(takt, kernel, f"{words} --detail hops --trace {kernel}.h5")
        assert_same_data(takt.folder / "listed.h5", takt.folder / f"{kernel}.h5")
    trace = read(takt.folder / "listed.h5")
    packets = rows(trace, "packets", "source", "destination", "created", "flits")
    plain = Routers(network, packets, vcs, buffer, delays)
    assert link_rows(trace, "hops") == sorted(plain.hops)
    assert trace["packets/delivered"].tolist() == [plain.delivered[i] for i in range(len(packets))]
    assert trace["nodes/peak_buffer"].tolist() == [plain.peaks[i] for i in range(len(plain.peaks))]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "words",
    [
        "torus:11x9x7 --routing adaptive --flits 4",
        "dragonfly:2 --routing ugal --link-delay local=2,global=9 --flits 2",
        "fattree:3:radix=3 --injection-ports 2 --flits 6 --vcs 5",
        "mesh:15x9 --fail-cables 3 --flits 3 --buffer 3",
    ],
)
def test_kernels_may_change_on_any_rank_and_across_a_pause(takt, words):
    words += " --load 0.5 --warmup 10 --cycles 60 --detail hops"
    route(takt, "listed", f"{words} --trace whole.h5")
    words += " --trace parts.h5 --checkpoint saved"
    route(takt, "sliced", f"{words} --pause-at 45", status=75)
    route(takt, "alternating", words, ranks=2)
    assert_same_data(takt.folder / "whole.h5", takt.folder / "parts.h5")


@pytest.mark.sanitized
@pytest.mark.parametrize("flits", [1, 7])
def test_kernels_agree_on_cables_that_die_under_worms(takt, flits):
    words = f"torus:6x5 --load 0.6 --flits {flits} --buffer 3 --fail-cables 6@30 --warmup 0"
    words += " --cycles 120 --detail hops"
    listed = route(takt, "listed", f"{words} --trace listed.h5", status=1)
    sliced = route(takt, "sliced", f"{words} --trace sliced.h5", status=1, ranks=2)
    assert listed["lost"] > 20 and listed["errors"] == sliced["errors"]
    assert_same_data(takt.folder / "listed.h5", takt.folder / "sliced.h5")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("honeycomb:4 --vcs 1 --allow-deadlock --load 0.5 --flits 16 --buffer 2", 1),
        ("torus:4x4 --load 0.9 --injection-ports 2 --warmup 0 --cycles 200", 0),
        ("mesh:4x4 --load 0.7 --flits 8 --cycles 3000", 0),
        ("mesh:4x4 --load 0.6 --vcs 8 --cycles 3000", 0),
        ("torus:40x41 --load 0.005 --vcs 4 --routing adaptive --warmup 0 --cycles 300", 0),
        ("torus:4x4 --traffic file:long.csv", 0),
        ("hypercube:13 --vcs 2", 0),
        ("torus:27x27x27 --flits 3 --traffic shift:800", 0),
    ],
)
def test_kernels_agree_on_deadlocks_long_runs_idle_routers_long_packets_and_large_networks(
    takt, words, status
):
    lines = [f"{i % 16},{i * 7 % 13},{i * 9},{1 + i**2 % 700}\n" for i in range(60)]
    (takt.folder / "long.csv").write_text("source,destination,cycle,flits\n" + "".join(lines))
    for kernel in ("listed", "sliced"):
        route(takt, kernel, f"{words} --trace {kernel}.h5", status=status)
    assert_same_data(takt.folder / "listed.h5", takt.folder / "sliced.h5")
