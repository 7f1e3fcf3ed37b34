"""Schedules whose slots follow a colouring of the permutation."""

import subprocess
from pathlib import Path

import pytest
import traces

PAIRED = ("--network", "ccc:4:steps=2", "--method", "hypercycles")
OTIS = ("--network", "otis:6", "--method", "hypercycles")


@pytest.mark.parametrize(
    ("network", "podlazovs"),
    [("otis:16", 153), ("ccc:6:radix=4:steps=2", 82), ("ccc:8:radix=4:steps=2,-2", 348)],
)
def test_the_default_is_as_short_as_podlazovs(takt, network, podlazovs):
    proof = takt("verify", "--network", network)
    assert proof["conflict_free"] and proof["cycles"] <= podlazovs


@pytest.mark.sanitized
@pytest.mark.parametrize("words", [PAIRED, OTIS])
def test_a_timed_run_resumes_on_other_ranks(takt, words):
    run = ["permute", *words, "--repeat", 3, "--message-bytes", 64, "--crossbar"]
    whole = takt(*run)
    assert whole["delivered"] == whole["packets"] and whole["conflicts"] == 0
    run += ["--checkpoint", "saved", "--trace", "run.h5", "--detail", "hops"]
    takt.run(*run, "--pause-at", whole["cycles"] + 5, status=75)
    resumed = takt(*run, ranks=2)
    assert all(resumed[key] == whole[key] for key in ("digest", "completion_ns", "crossbar_depth"))
    subprocess.run(["takt-analyze", "check", takt.folder / "run.h5"], check=True)


@pytest.mark.sanitized
def test_part_of_a_permutation_crowds_one_torus(takt):
    rows = "".join(f"{node},{21 * 36 + 35 - node}\n" for node in range(36))
    (takt.folder / "torus.csv").write_text("source,destination\n" + rows)
    assert takt("permute", *OTIS, "--traffic", "file:torus.csv")["delivered"] == 36


@pytest.mark.sanitized
def test_paired_trees_are_stored_and_read(takt):
    takt("schedule", *PAIRED, "--output", "paired.h5")
    stored = (*PAIRED[:2], "--schedule", "paired.h5")
    assert takt("verify", *stored)["conflict_free"]
    assert takt("permute", *stored)["digest"] == takt("permute", *PAIRED)["digest"]
    assert "two-sided" in takt.refuses("permute", *stored, "--per-node", 2)


@pytest.mark.parametrize("obstacle", [("--per-node", 2), ("--fail-link", "0:0")])
def test_the_default_gives_way_to_fixed_slots(takt, obstacle):
    run = takt("permute", "--network", "otis:9", *obstacle)
    assert run["method"] == "best" and run["delivered"] == run["packets"]
    assert "cannot go with" in takt.refuses("permute", *OTIS, *obstacle)


def test_a_timed_run_keeps_the_fixed_slots_that_hide_latency(takt):
    run = ("permute", "--network", "otis:9", "--message-bytes", 8)
    default, coloured = takt(*run), takt(*run, "--method", "hypercycles")
    assert coloured["cycles"] < default["cycles"]
    assert default["completion_ns"] < coloured["completion_ns"] / 2


def test_a_dry_run_without_a_search_allows_for_the_colouring(takt):
    forecast = takt("permute", "--network", "ccc:8:radix=4", "--dry-run")
    assert forecast["estimated"] and forecast["method"] == "hypercycles"


@pytest.mark.parametrize(("network", "cause"), [("ccc:5", "levels"), ("otis:33", "the limit")])
def test_other_networks_are_refused(takt, network, cause):
    assert cause in takt.refuses("schedule", "--network", network, "--method", "hypercycles")


def test_a_checkpoint_keeps_its_fixed_slots(takt):
    archive = Path(__file__).parent / "formats" / "version-2-otis.tar.xz"
    subprocess.run(["tar", "-xf", archive], cwd=takt.folder, check=True)
    run = takt("permute", "--network", "otis:9", "--checkpoint", "otis")
    assert run["digest"] == traces.read(takt.folder / "otis.h5")["attrs"]["digest"]
