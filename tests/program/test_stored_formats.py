"""Files that a release stored must open in every later one. Never rebuild an archive that has been
released: for a new format version, run this file to add another beside it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import traces

ARCHIVES = Path(__file__).parent / "formats"
RUNS = {
    "permute": "permute --network torus:4x5 --repeat 2 --fail-link 0:0@2 --detail hops",
    "fanout": "fanout --network multiring:11 --fail-link 0:0@2 --detail hops",
    "route": "route --network mesh:3x3 --load 0.2 --flits 2 --warmup 10 --cycles 100",
    "barrier": "barrier --network mesh:3x3",
    "broadcast": "broadcast --network honeycomb:2",
    "capacity": "capacity --network multiring:8 --simulate --cycles 300",
    # One for each planner, whose changes would otherwise strand checkpoints unnoticed.
    "turns": "permute --network hypercube:11 --detail summary",
    "stairs": "permute --network torus:8x8x8 --detail summary",
    "diagonal": "permute --network torus:12x12x12:oneway --method detours --detail summary",
    "cayley": "permute --network star:5 --detail summary",
    "otis": "permute --network otis:3 --detail summary",
    "dodge": "permute --network hypercube:5 --mirror --crossbar --fail-link 0:0",
    "circuit": "circuit --network hypercube:5:doubled",
    "timetable": "alltoall --network pancake:4",
    "single-port": "alltoall --network torus:3x4 --single-port",
}
SINCE_VERSION_2 = {
    "timed": "permute --network torus:4x5 --message-bytes 256",
    "tailored": "permute --network mesh:4x4 --method tailored --per-node 2",
    "repaired": "permute --network torus:4x4x4 --fail-cables 3 --fail-node 5",
    "repaired-alltoall": "alltoall --network torus:2x2x4:twisted --fail-cables 2",
    "dragonfly": "route --network dragonfly:2 --routing adaptive --link-delay global=5 --flits 4",
    "allreduce": "allreduce --network torus:4x4 --message-bytes 64K",
    "replay": "replay --network torus:3x3 --workload halo --iterations 2",
}
SCHEDULES_SINCE_VERSION_2 = {
    "tailored-schedule.h5": "--network mesh:4x4 --traffic transpose",
    "repaired-schedule.h5": "--network torus:4x5 --fail-cables 2",
}


# A checkpoint names its files by absolute paths, and this one is the same in any folder.
FILE = "/proc/self/cwd/input"
ON_GRAPH = f"route --network graph:{FILE} --flits 2"
OF_PACKETS = f"route --network mesh:2x2 --traffic file:{FILE}"
VERSION_1_INPUTS = {
    "repeated": (ON_GRAPH, "0 1\n0 1\n1 2\n2 3\n3 2\n3 2\n3 0\n"),
    "ports": (ON_GRAPH, "source,port,destination\n0,1,1\n1,0,2\n2,1,3\n3,0,0\n"),
    "latency": (ON_GRAPH, "# directed\nsource,target,latency,node\n0,1,50,7\n1,2,9,7\n2,3,5,7\n"),
    "counts": (ON_GRAPH, "4 3\n0 1\n1 2\n2 3\n"),
    "first-edge": (ON_GRAPH, "0,1\n0,2\n1,2\n2,3\n"),
    "unnamed": (OF_PACKETS, "0,1,2\n0,3,5,2\n2,1,0,4\n"),
    "aliases": (OF_PACKETS, "src,dst,time,size,bytes,rate\n0,3,4,2,64,1\n2,1,0,5,32,1\n"),
    "headed": (OF_PACKETS, "0,1\n0,3\n1,2\n2,1\n3,0\n"),
    "dropped": (OF_PACKETS, "0,1\n2.0,1.0\n3.0,0.0\n"),
    "partial": (f"permute --network hypercube:4 --traffic file:{FILE}", "0,1\n2,3\n5,10\n"),
    "faults": (f"permute --network torus:4x5 --faults {FILE}", "0,1\n2,3\n"),
    "timed-permute": ("permute --network torus:4x5 --message-bytes 256 --hop-latency 7", ""),
    "timed-fanout": ("fanout --network torus:4x5 --message-bytes 1000", ""),
    "timed-broadcast": ("broadcast --network torus:4x4 --message-bytes 1M", ""),
    "timed-route": ("route --network mesh:3x3 --message-bytes 100 --routing valiant", ""),
}


def assert_resumes(takt, name, words):
    takt(*words.split(), "--checkpoint", name, "--trace", "resumed.h5", status=(0, 1))
    then, now = (traces.read(takt.folder / path) for path in (f"{name}.h5", "resumed.h5"))
    assert now["attrs"]["digest"] == then["attrs"]["digest"]
    for column in then.keys() - {"attrs"}:
        if not column.startswith("ranks/"):
            np.testing.assert_array_equal(now[column], then[column], err_msg=column)


@pytest.fixture(params=sorted(ARCHIVES.glob("version-?.tar.xz")), ids=lambda path: path.name)
def stored(request, takt):
    subprocess.run(["tar", "-xf", request.param], cwd=takt.folder, check=True)


@pytest.mark.parametrize("name", RUNS)
def test_checkpoints_resume_to_the_stored_trace(takt, stored, name):
    assert_resumes(takt, name, RUNS[name])


def test_what_version_2_added_resumes_and_verifies(takt):
    subprocess.run(["tar", "-xf", ARCHIVES / "version-2.tar.xz"], cwd=takt.folder, check=True)
    for name, words in SINCE_VERSION_2.items():
        assert_resumes(takt, name, f"{words} --overwrite")
    for name, words in SCHEDULES_SINCE_VERSION_2.items():
        assert takt("verify", *words.split(), "--schedule", name)["conflict_free"]


def test_a_collective_whose_detours_did_not_overlap_resumes_so(takt):
    archive = ARCHIVES / "version-2-stretched.tar.xz"
    subprocess.run(["tar", "-xf", archive], cwd=takt.folder, check=True)
    words = "allgather --network torus:26x26x26 --fail-cables 3 --checkpoint stretched"
    run = takt(*words.split())
    assert (run["cycles"], run["digest"], run["wrong_results"]) == (8790, "4323fbb07568ee70", 0)


def test_a_route_of_version_1_resumes_with_the_window_that_it_saved(takt):
    subprocess.run(["tar", "-xf", ARCHIVES / "version-1.tar.xz"], cwd=takt.folder, check=True)
    words = RUNS["route"].split(" --warmup")[0].split()
    run = takt(*words, "--checkpoint", "route", "--trace", "resumed.h5")
    assert (run["warmup"], run["measured_cycles"]) == (10, 100)
    assert run["digest"] == traces.read(takt.folder / "route.h5")["attrs"]["digest"]


def test_a_busy_route_of_version_1_resumes_with_its_message_bytes(takt):
    subprocess.run(["tar", "-xf", ARCHIVES / "version-1-route.tar.xz"], cwd=takt.folder, check=True)
    words = "route --network torus:3x4 --message-bytes 200 --traffic uniform --load 0.5 --warmup 20"
    words += " --cycles 100 --fail-link 1:0@55 --detail hops --checkpoint route --trace resumed.h5"
    run = takt(*words.split(), status=1, ranks=2)
    then, now = (traces.read(takt.folder / path) for path in ("route.h5", "resumed.h5"))
    assert run["digest"] == then["attrs"]["digest"] and run["network_latency_mean"] is None
    assert run["latency_mean"] == then["attrs"]["latency_mean"]
    for column in then.keys() - {"attrs"}:
        if not column.startswith("ranks/"):
            np.testing.assert_array_equal(now[column], then[column], err_msg=column)


@pytest.mark.parametrize(
    ("name", "same_rows"),
    [
        *((name, None) for name in VERSION_1_INPUTS),
        ("partial", "% id,source,destination\n7,0,1\n8,2,3\n9,5,10\n"),
    ],
)
def test_version_1_resumes_on_its_own_files_with_its_own_results(takt, name, same_rows):
    archive = ARCHIVES / "version-1-inputs.tar.xz"
    subprocess.run(["tar", "-xf", archive, f"./{name}"], cwd=takt.folder, check=True)
    for path in (takt.folder / name).iterdir():
        path.rename(takt.folder / path.name)
    if same_rows:
        (takt.folder / "input").write_text(same_rows)
    words = [*VERSION_1_INPUTS[name][0].split(), "--checkpoint", "saved"]
    takt(*words, "--pause-at", 2, status=75)  # saved again, it is still a run of version 1
    now, then = takt(*words, status=(0, 1)), json.loads((takt.folder / "summary.json").read_text())
    costs = {"seconds", "setup_seconds", "hops_per_second", "peak_rss_bytes"}
    for key in then.keys() - costs - {"warning", "flits"}:  # those two only repeat the input
        assert now[key] == then[key], key


@pytest.mark.parametrize("name", ["permute", "fanout"])
def test_traces_replay(takt, stored, name):
    done = subprocess.run(["takt-analyze", "check", takt.folder / f"{name}.h5"], check=False)
    assert done.returncode == min(traces.read(takt.folder / f"{name}.h5")["attrs"]["lost"], 1)


@pytest.mark.parametrize("name", ["schedule.h5", "schedule.csv"])
def test_schedules_verify(takt, stored, name):
    assert takt("verify", "--network", "torus:4x5", "--schedule", name)["conflict_free"]


def make_archive(program, version):
    with tempfile.TemporaryDirectory() as folder:
        jobs = [f"schedule --network torus:4x5 --output schedule.{end}" for end in ("h5", "csv")]
        for name, words in SCHEDULES_SINCE_VERSION_2.items():
            method = "tailored" if "--traffic" in words else "best"
            jobs.append(f"schedule {words} --method {method} --output {name}")
        for name, run in (RUNS | SINCE_VERSION_2).items():
            jobs += [
                f"{run} --trace {name}.h5",
                f"{run} --trace x.h5 --checkpoint {name} --pause-at 3",
            ]
        for job in jobs:
            done = subprocess.run([program, *job.split()], cwd=folder, check=False)
            assert done.returncode in ((75,) if "--pause-at" in job else (0, 1))
        shutil.make_archive(ARCHIVES / f"version-{version}", "xztar", folder)


def make_archive_of_inputs(program):
    with tempfile.TemporaryDirectory() as top:
        for name, (words, text) in VERSION_1_INPUTS.items():
            folder = Path(top, name)
            folder.mkdir()
            (folder / "input").write_text(text)
            run = [program, *words.split(), "--json"]
            whole = subprocess.run(run, cwd=folder, check=False, stdout=subprocess.PIPE)
            (folder / "summary.json").write_bytes(whole.stdout)
            run += ["--checkpoint", "saved", "--pause-at", "1"]
            assert subprocess.run(run, cwd=folder, check=False).returncode == 75
        shutil.make_archive(ARCHIVES / "version-1-inputs", "xztar", top)


if __name__ == "__main__":
    make_archive(os.path.abspath(sys.argv[1]), int(sys.argv[2]))
